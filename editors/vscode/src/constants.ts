import * as vscode from "vscode";
import type { ConstantsQuestion } from "./protocol";
import { plain, type Server } from "./server";

/** Asks for one value after another, and has the server store them. Escape stores none. */
export async function askConstants(server: Server, { uri, constants }: ConstantsQuestion): Promise<void> {
  const values: [string, string][] = [];
  for (const [position, { name, declaration, value }] of constants.entries()) {
    const answer = await vscode.window.showInputBox({
      title: constants.length > 1 ? `Value of ${name} (${position + 1} of ${constants.length})` : `Value of ${name}`,
      prompt: plain(`${declaration}. The value is stored in surely.toml. A range such as 2:10 makes a sweep.`),
      value: value ?? "",
      ignoreFocusOut: true,
    });
    if (answer === undefined) return;
    if (answer.trim()) values.push([name, answer]);
  }
  if (values.length > 0) await server.execute("surely.setConstants", { uri, values: Object.fromEntries(values) });
}
