import * as path from "node:path";
import * as vscode from "vscode";
import type { Models } from "./models";
import { isBusy, type Check, type ModelChecks } from "./protocol";
import type { Server } from "./server";

/** Mirrors the checks in the Testing view. Runs follow the server, so a save shows there like a click on Run. */
export class Testing implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("surely", "Surely");
  /** What each item showed last. */
  private readonly shown = new WeakMap<vscode.TestItem, Check>();
  /** The unfinished run of each model. */
  private readonly runs = new Map<string, vscode.TestRun>();
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly server: Server,
    models: Models,
  ) {
    this.controller.createRunProfile("Check", vscode.TestRunProfileKind.Run, (request) => this.start(request), true);
    this.subscription = models.onChanged((model) => {
      this.mirror(model);
    });
  }

  dispose(): void {
    this.subscription.dispose();
    this.controller.dispose();
  }

  private async start({ include, exclude = [] }: vscode.TestRunRequest): Promise<void> {
    for (const item of include ?? itemsOf(this.controller.items)) {
      const uri = (item.parent ?? item).id;
      const checks = item.parent ? [item] : itemsOf(item.children);
      const wanted = checks.filter((check) => !exclude.includes(check) && !exclude.includes(item));
      if (wanted.length === item.children.size) await this.server.execute("surely.run", { uri });
      else for (const check of wanted) await this.runOne(this.shown.get(check));
    }
  }

  private async runOne(check: Check | undefined): Promise<void> {
    if (check) await this.server.execute("surely.run", { uri: check.uri, check: check.id });
  }

  private mirror(model: ModelChecks): void {
    const entries = this.list(model);
    const items = entries.map(([item]) => item);
    for (const [item, check] of entries) {
      const before = this.shown.get(item);
      this.shown.set(item, check);
      const same = before?.state === check.state && before.stale === check.stale;
      if (isBusy(check) ? same : same && before.summary === check.summary) continue;
      if (isBusy(check) || (check.state !== "idle" && !check.stale)) {
        record(this.runOf(model.uri, items), item, check);
      } else {
        this.controller.invalidateTestResults(item);
      }
    }
    if (!model.checks.some(isBusy)) {
      this.runs.get(model.uri)?.end();
      this.runs.delete(model.uri);
    }
  }

  /** Brings the model's items up to date, and pairs each with its check. */
  private list({ uri, checks }: ModelChecks): [vscode.TestItem, Check][] {
    if (checks.length === 0) {
      this.controller.items.delete(uri);
      return [];
    }
    const file = vscode.Uri.parse(uri);
    const parent = this.controller.items.get(uri) ?? this.controller.createTestItem(uri, path.basename(file.path), file);
    this.controller.items.add(parent);
    const entries = checks.map((check): [vscode.TestItem, Check] => {
      const id = `${check.uri} ${check.id}`;
      const item = parent.children.get(id) ?? this.controller.createTestItem(id, check.name, vscode.Uri.parse(check.uri));
      const { start, end } = check.range;
      item.range = new vscode.Range(start.line, start.character, end.line, end.character);
      item.description = check.stale ? `stale: ${check.summary}` : check.summary;
      return [item, check];
    });
    parent.children.replace(entries.map(([item]) => item));
    return entries;
  }

  private runOf(uri: string, items: vscode.TestItem[]): vscode.TestRun {
    let run = this.runs.get(uri);
    if (!run) {
      const preserveFocus = true;
      run = this.controller.createTestRun(new vscode.TestRunRequest(items, [], undefined, false, preserveFocus), undefined, false);
      run.token.onCancellationRequested(() => this.server.execute("surely.stop", { uri }));
      this.runs.set(uri, run);
    }
    return run;
  }
}

function itemsOf(collection: vscode.TestItemCollection): vscode.TestItem[] {
  return [...collection].map(([, item]) => item);
}

/** The reason goes to the run's output. As a test message, it would be drawn over the verdict's hint. */
function record(run: vscode.TestRun, item: vscode.TestItem, { name, state, summary, explanation, seconds }: Check): void {
  const milliseconds = seconds === null ? undefined : seconds * 1000;
  if (state !== "queued" && state !== "running") run.appendOutput(forTerminal(`${name}: ${explanation || summary}\n`), undefined, item);
  if (state === "queued") run.enqueued(item);
  else if (state === "running") run.started(item);
  else if (state === "cancelled") run.skipped(item);
  else if (state === "holds" || state === "value") run.passed(item, milliseconds);
  else if (state === "violated") run.failed(item, [], milliseconds);
  else run.errored(item, [], milliseconds);
}

function forTerminal(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => (control === "\n" ? "\r\n" : " "));
}
