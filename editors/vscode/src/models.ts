import * as vscode from "vscode";
import { isModel } from "./languages";
import type { ModelChecks } from "./protocol";
import type { Server } from "./server";

/** The last word of the server on each open model, and which model the user is working on. */
export class Models implements vscode.Disposable {
  private readonly known = new Map<string, ModelChecks>();
  private readonly changed = new vscode.EventEmitter<ModelChecks>();
  private readonly subscriptions: vscode.Disposable;
  private recent = vscode.window.activeTextEditor?.document;

  readonly onChanged = this.changed.event;

  constructor(server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      server.onChecks((model) => {
        this.update(model);
      }),
      server.onStopped(() => {
        for (const uri of this.known.keys()) this.update({ uri, checks: [], broken: false });
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor && isModel(editor.document)) this.recent = editor.document;
      }),
    );
  }

  /** The model file that was last in focus. It stays so while a view has the focus. */
  current(): vscode.TextDocument | undefined {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const candidates = [activeTextEditor?.document, this.recent, ...visibleTextEditors.map((editor) => editor.document)];
    return candidates.find((document) => document && !document.isClosed && isModel(document));
  }

  /** The checks of the model that a file is, or belongs to. */
  checksOf(uri: string): ModelChecks | undefined {
    return this.known.get(uri) ?? [...this.known.values()].find(({ checks }) => checks.some((check) => check.uri === uri));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private update({ uri, checks, broken }: ModelChecks): void {
    const model = { uri: canonical(uri), checks: checks.map((check) => ({ ...check, uri: canonical(check.uri) })), broken };
    if (checks.length > 0 || broken) this.known.set(model.uri, model);
    else this.known.delete(model.uri);
    this.changed.fire(model);
  }
}

/** The server and VS Code escape different characters of a path. */
export function canonical(uri: string): string {
  return vscode.Uri.parse(uri).toString();
}
