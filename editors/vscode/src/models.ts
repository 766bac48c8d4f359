import * as vscode from "vscode";
import { isModel } from "./languages";
import type { ModelChecks } from "./protocol";
import type { Server } from "./server";

/** The last word of the server on each model, and which model the user is working on. */
export class Models implements vscode.Disposable {
  private readonly known = new Set<string>();
  /** Those with an open file. */
  private readonly shown = new Map<string, ModelChecks>();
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
        for (const uri of this.known) this.update({ uri, files: [], checks: [], problem: null, remedy: null });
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

  /** The models that an open file is, or is a companion of. */
  of(uri: string): ModelChecks[] {
    return [...this.shown.values()].filter(({ files }) => files.includes(uri));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private update(sent: ModelChecks): void {
    const checks = sent.checks.map((check) => ({ ...check, uri: canonical(check.uri) }));
    const model = { ...sent, uri: canonical(sent.uri), files: sent.files.map(canonical), checks };
    this.known.add(model.uri);
    if (model.files.length > 0) this.shown.set(model.uri, model);
    else this.shown.delete(model.uri);
    this.changed.fire(model);
  }
}

/** The server and VS Code escape different characters of a path. */
export function canonical(uri: string): string {
  return vscode.Uri.parse(uri).toString();
}
