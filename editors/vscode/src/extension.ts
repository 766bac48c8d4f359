import * as vscode from "vscode";
import { askConstants } from "./constants";
import { newModel, saveAs } from "./files";
import { configName, isModel, modelRecogniser, workspaceHasModels } from "./languages";
import { Models } from "./models";
import { report, viewNames } from "./protocol";
import { Server, messageOf, plain } from "./server";
import { statusBar } from "./status";
import { Testing } from "./testing";
import { Views } from "./views";

/** A file that is being typed shows its language here. */
const FIRST_LINES = new vscode.Range(0, 0, 200, 0);

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context));
  const models = new Models(server);
  const views = new Views(server, models, vscode.Uri.joinPath(context.extensionUri, "media", "icon.png"));
  const testing = new Testing(server, models);

  const recognise = modelRecogniser();
  const tellFocus = async () => {
    const document = models.current();
    if (document) await server.focus(document.uri.toString());
  };
  const opened = (document: vscode.TextDocument) => {
    if (isModel(document) || document.uri.path.endsWith(`/${configName}`)) void server.client().then(tellFocus);
    else recognise(document);
  };
  const modelCommand = (name: string, action: (uri: string) => Promise<void>) =>
    vscode.commands.registerCommand(name, async (clicked?: unknown) => {
      const uri = clicked instanceof vscode.Uri ? clicked : models.current()?.uri;
      if (uri) await action(uri.toString()).catch((error: unknown) => void vscode.window.showWarningMessage(plain(messageOf(error))));
      else if (await vscode.window.showInformationMessage("Open a model first.", "New Model")) await newModel(context);
    });

  context.subscriptions.push(
    server,
    models,
    views,
    testing,
    server.onAskConstants((question) => askConstants(server, question)),
    statusBar(server, models),
    vscode.commands.registerCommand("surely.newModel", () => newModel(context)),
    vscode.commands.registerCommand("surely.restart", () => server.restart()),
    vscode.commands.registerCommand("surely.runWorkspace", () => testing.start()),
    vscode.commands.registerCommand("surely.stopWorkspace", () => server.execute("surely.stopAll", null)),
    modelCommand("surely.runChecks", (uri) => server.execute("surely.run", { uri })),
    modelCommand("surely.stopChecks", (uri) => server.execute("surely.stop", { uri })),
    modelCommand("surely.saveReport", async (uri) => {
      const progress = { location: vscode.ProgressLocation.Window, title: "Making the report" };
      const page = await vscode.window.withProgress(progress, async () => (await server.client())?.sendRequest(report, { uri }));
      if (page) await saveAs(server, page, uri);
    }),
    ...viewNames.map((view) => modelCommand(`surely.open.${view}`, (uri) => views.open({ view, uri, fields: {} }))),
    vscode.workspace.onDidOpenTextDocument(opened),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      recognise(document, FIRST_LINES);
    }),
    vscode.window.onDidChangeActiveTextEditor(tellFocus),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("surely.path")) await server.restart();
      else if (change.affectsConfiguration("surely")) await server.settingsChanged();
    }),
  );
  vscode.workspace.textDocuments.forEach(opened);
  void workspaceHasModels().then((found) => (found ? server.client() : undefined));
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
