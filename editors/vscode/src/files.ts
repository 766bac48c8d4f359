import * as path from "node:path";
import * as vscode from "vscode";
import { vetExport, type Download } from "./protocol";
import { messageOf, plain, type Server } from "./server";

/** Opens a copy of an example that the user picks, not yet saved anywhere. */
export async function newModel(context: vscode.ExtensionContext): Promise<void> {
  const folder = vscode.Uri.joinPath(context.extensionUri, "dist", "examples");
  const examples = (await vscode.workspace.fs.readDirectory(folder)).map(async ([name]) => {
    const content = new TextDecoder().decode(await vscode.workspace.fs.readFile(vscode.Uri.joinPath(folder, name)));
    return {
      label: path.parse(name).name,
      description: /^model (\w+);/m.exec(content)?.[1],
      detail: /^\/\/+ (.*)/m.exec(content)?.[1],
      content,
    };
  });
  const picked = await vscode.window.showQuickPick(Promise.all(examples), {
    title: "New Model",
    placeHolder: "Pick an example to start from",
    matchOnDescription: true,
    matchOnDetail: true,
  });
  if (!picked) return;
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "sure", content: picked.content }));
}

/** Asks where to put a file, and suggests the folder of the model. */
export async function saveAs(server: Server, { name, text }: Download, beside: string): Promise<void> {
  const model = vscode.Uri.parse(beside);
  const folder = model.scheme === "file" ? vscode.Uri.joinPath(model, "..") : vscode.workspace.workspaceFolders?.[0]?.uri;
  const target = await vscode.window.showSaveDialog({ defaultUri: folder && vscode.Uri.joinPath(folder, name) });
  if (!target) return;
  // A full disk must not cost the file that is there.
  const draft = target.with({ path: `${target.path}.${process.pid}.tmp` });
  try {
    const client = await server.client();
    if (!client) throw new Error("The server is not running.");
    await client.sendRequest(vetExport, { uri: target.toString() });
    await vscode.workspace.fs.writeFile(draft, new TextEncoder().encode(text));
    await vscode.workspace.fs.rename(draft, target, { overwrite: true });
  } catch (error) {
    void vscode.window.showErrorMessage(plain(`Could not write ${target.fsPath}: ${messageOf(error)}`));
    await Promise.allSettled([vscode.workspace.fs.delete(draft)]);
  }
}
