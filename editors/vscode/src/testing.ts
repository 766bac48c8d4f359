import * as vscode from "vscode";
import type { Models } from "./models";
import { discover, isBusy, type Check, type ModelChecks } from "./protocol";
import type { Server } from "./server";
import { Tally } from "./tally";

/** Verdicts that come this close together share a run. */
const LINGER_MS = 200;

interface Test {
  item: vscode.TestItem;
  check: Check;
  isRecorded: boolean;
  family: Family | undefined;
}

/** It stands for its members in the gutter, where they would share one line. */
interface Family {
  item: vscode.TestItem;
  members: Test[];
}

interface Suite {
  item: vscode.TestItem;
  problem: string | null;
  /** By the file and the id of each check. */
  tests: Map<string, Test>;
  families: Map<string, Family>;
}

/** Mirrors the workspace's checks in the Testing view. Runs follow the server, so a save shows there like a click on Run. */
export class Testing implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("surely", "Surely");
  /** By model. */
  private readonly suites = new Map<string, Suite>();
  /** The models with a check under way, and the requests that have not been answered. */
  private readonly pending = new Set<string | vscode.TestRunRequest>();
  private readonly subscription: vscode.Disposable;
  private run: vscode.TestRun | undefined;
  private ending: NodeJS.Timeout | undefined;
  private made = 0;

  constructor(
    private readonly server: Server,
    models: Models,
  ) {
    this.controller.createRunProfile("Check", vscode.TestRunProfileKind.Run, (request) => this.start(request), true);
    this.controller.refreshHandler = async () => {
      await (await server.client())?.sendRequest(discover);
    };
    this.subscription = models.onChanged((model) => {
      this.mirror(model);
    });
  }

  dispose(): void {
    clearTimeout(this.ending);
    this.subscription.dispose();
    this.controller.dispose();
  }

  /** With nothing included, it runs every check of the workspace. */
  async start(request = new vscode.TestRunRequest()): Promise<void> {
    const [include, exclude] = [request.include && new Set(request.include), new Set(request.exclude)];
    const isWanted = (...items: vscode.TestItem[]) =>
      items.some((item) => include?.has(item) ?? true) && !items.some((item) => exclude.has(item));
    const wanted = (suite: Suite) => [...suite.tests.values()].filter(({ item, family }) => isWanted(suite.item, family?.item ?? item, item));
    const isWhole = (suite: Suite) => isWanted(suite.item) && wanted(suite).length === suite.tests.size;
    const uris = [...this.suites].flatMap(([uri, suite]) => (isWhole(suite) ? uri : []));

    this.pending.add(request);
    for (const [model, suite] of this.suites) {
      const tests = new Set(isWhole(suite) ? [] : wanted(suite));
      const whole = new Set([...suite.families.values()].filter(({ members }) => members.every((test) => tests.has(test))));
      for (const test of tests) {
        const { check, family } = test;
        const isWithAll = family && whole.has(family);
        if (isWithAll && test !== family.members[0]) continue;
        await this.server.execute("surely.run", { uri: check.uri, check: (isWithAll && check.family) || check.id, model });
      }
    }
    if (!include && exclude.size === 0) await this.server.execute("surely.runAll", {});
    else if (uris.length > 0) await this.server.execute("surely.runAll", { uris });
    // What cannot run has not changed, and still fails this run.
    for (const suite of this.suites.values()) {
      if (suite.problem && isWhole(suite)) this.currentRun().errored(suite.item, []);
      for (const test of wanted(suite)) if (test.check.state === "error" && !test.check.stale) record(this.currentRun(), test);
    }
    this.pending.delete(request);
    this.endSoon();
  }

  private mirror({ uri, checks, problem }: ModelChecks): void {
    const before = this.suites.get(uri);
    if (checks.some(isBusy)) this.pending.add(uri);
    else this.pending.delete(uri);
    // An item keeps its last result for good, so one whose result no longer holds is replaced.
    const keeps = before && (problem !== null || before.problem === null);
    if (before && (!keeps || (checks.length === 0 && !problem))) {
      this.controller.items.delete(before.item.id);
      this.suites.delete(uri);
    }
    if (checks.length > 0 || problem) this.list(uri, checks, problem, keeps ? before : undefined);
    this.endSoon();
  }

  private list(uri: string, checks: Check[], problem: string | null, before: Suite | undefined): void {
    const file = vscode.Uri.parse(uri);
    const item = before?.item ?? this.newItem(vscode.workspace.asRelativePath(file), file);
    const suite: Suite = { item, problem, tests: new Map(), families: new Map() };
    suite.item.description = problem ?? new Tally(checks).toString();
    if (!before) this.controller.items.add(suite.item);
    const news: Test[] = [];
    const mayTick = allowsTicks(checks, problem);
    const families = [...new Set(checks.map((check) => check.family))];
    const unfinished = new Set(families.filter((id) => id !== null && !allowsTicks(checks.filter((check) => check.family === id), null)));
    for (const check of checks) {
      const key = `${check.uri} ${check.id}`;
      const known = before?.tests.get(key);
      const isRecorded = hasResult(check) && (!passes(check) || (mayTick && !unfinished.has(check.family) && !check.partial));
      const keeps = known && (isRecorded || !known.isRecorded);
      const family = this.familyOf(check, suite, before);
      const test = { item: keeps ? known.item : this.newItem(check.name, vscode.Uri.parse(check.uri)), check, isRecorded, family };
      const { start, end } = check.range;
      if (!family?.members.length) (family ?? test).item.range = new vscode.Range(start.line, start.character, end.line, end.character);
      family?.members.push(test);
      test.item.description = check.stale ? `stale: ${check.summary}` : check.summary;
      suite.tests.set(key, test);
      if (isRecorded && !(known?.isRecorded && isSameResult(known.check, check))) news.push(test);
    }
    for (const { item, members } of suite.families.values()) {
      item.description = new Tally(members.map(({ check }) => check)).toString();
      item.children.replace(members.map((test) => test.item));
    }
    suite.item.children.replace([...new Set([...suite.tests.values()].map((test) => (test.family ?? test).item))]);
    this.suites.set(uri, suite);
    for (const test of news) record(this.currentRun(), test);
  }

  private familyOf(check: Check, suite: Suite, before: Suite | undefined): Family | undefined {
    if (check.family === null) return undefined;
    const key = `${check.uri} ${check.family}`;
    let family = suite.families.get(key);
    if (!family) {
      family = { item: before?.families.get(key)?.item ?? this.newItem(check.family, vscode.Uri.parse(check.uri)), members: [] };
      suite.families.set(key, family);
    }
    return family;
  }

  private newItem(label: string, uri: vscode.Uri): vscode.TestItem {
    return this.controller.createTestItem(String(++this.made), label, uri);
  }

  private currentRun(): vscode.TestRun {
    if (!this.run) {
      const [preserveFocus, persist] = [true, false];
      this.run = this.controller.createTestRun(new vscode.TestRunRequest([], [], undefined, false, preserveFocus), undefined, persist);
      this.run.token.onCancellationRequested(() => this.server.execute("surely.stopAll", null));
    }
    return this.run;
  }

  private endSoon(): void {
    clearTimeout(this.ending);
    if (this.pending.size > 0 || !this.run) return;
    this.ending = setTimeout(() => {
      if (this.pending.size > 0) return;
      this.run?.end();
      this.run = undefined;
    }, LINGER_MS);
  }
}

function hasResult({ state, stale }: Check): boolean {
  return state !== "idle" && !stale;
}

function passes({ state }: Check): boolean {
  return state === "holds" || state === "value";
}

/** VS Code gives a model the tick of any of its checks, unless another has a worse result. */
function allowsTicks(checks: Check[], problem: string | null): boolean {
  const hasWorse = checks.some((check) => hasResult(check) && !passes(check));
  return hasWorse || (!problem && checks.every((check) => hasResult(check) && !check.partial));
}

function isSameResult(before: Check, now: Check): boolean {
  return before.state === now.state && (isBusy(now) || (before.summary === now.summary && before.seconds === now.seconds));
}

/** The reason goes to the run's output. As a test message, it would be drawn over the verdict's hint. */
function record(run: vscode.TestRun, { item, check }: Test): void {
  const { name, state, summary, explanation, seconds } = check;
  const milliseconds = seconds === null ? undefined : seconds * 1000;
  if (state !== "queued" && state !== "running") run.appendOutput(forTerminal(`${name}: ${explanation || summary}\n`), undefined, item);
  if (state === "queued") run.enqueued(item);
  else if (state === "running") run.started(item);
  else if (passes(check)) run.passed(item, milliseconds);
  else if (state === "violated") run.failed(item, [], milliseconds);
  // Also one that was stopped: beside a skipped test, its model would get a tick.
  else run.errored(item, [], milliseconds);
}

function forTerminal(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => (control === "\n" ? "\r\n" : " "));
}
