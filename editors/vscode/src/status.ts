import * as vscode from "vscode";
import type { Models } from "./models";
import type { CheckState, ModelChecks } from "./protocol";
import type { Server } from "./server";

interface Status {
  text: string;
  tooltip: string;
  command: string;
  background?: "error" | "warning";
}

/** Sums up the checks of the current model in the status bar. */
export function statusBar(server: Server, models: Models): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("checks", vscode.StatusBarAlignment.Left);
  item.name = "Surely";
  const refresh = () => {
    const document = models.current();
    if (!document || !vscode.window.visibleTextEditors.some((editor) => editor.document === document)) {
      item.hide();
      return;
    }
    const status: Status = server.failure
      ? { text: "$(error) Surely: not running", tooltip: server.failure, command: "surely.restart", background: "error" }
      : summarise(models.checksOf(document.uri.toString()));
    item.text = status.text;
    item.tooltip = status.tooltip;
    item.command = status.command;
    item.backgroundColor = status.background && new vscode.ThemeColor(`statusBarItem.${status.background}Background`);
    item.show();
  };
  refresh();
  const events = [models.onChanged, server.onStopped, vscode.window.onDidChangeActiveTextEditor];
  return vscode.Disposable.from(item, ...events.map((event) => event(refresh)));
}

function summarise(model: ModelChecks | undefined): Status {
  const checks = model?.checks ?? [];
  const count = (...states: CheckState[]) => checks.filter((check) => states.includes(check.state)).length;
  const run = { tooltip: "Run the checks", command: "surely.runChecks" };
  if (model?.broken) {
    return { text: "$(error) Surely: errors", tooltip: "Show the problems", command: "workbench.actions.view.problems" };
  }
  if (count("queued", "running") > 0) {
    const activity = count("running") > 0 ? "running" : "waiting";
    const text = `$(sync~spin) Surely: ${count("queued", "running")} ${activity}`;
    return { text, tooltip: "Stop the checks", command: "surely.stopChecks" };
  }
  if (checks.length === 0) return { ...run, text: "Surely: no checks" };
  if (checks.some((check) => check.stale)) return { ...run, text: "$(history) Surely: stale" };
  if (count("idle", "cancelled") === checks.length) return { ...run, text: "$(play) Surely: not checked" };

  const tally = Object.entries({
    violated: count("violated"),
    failed: count("error", "crashed"),
    unknown: count("unknown"),
    [count("holds") === 1 ? "holds" : "hold"]: count("holds"),
    answered: count("value"),
    "not checked": count("idle", "cancelled"),
  });
  const text = tally.flatMap(([word, number]) => (number > 0 ? `${number} ${word}` : [])).join(", ");
  const background = count("violated", "error", "crashed") > 0 ? "error" : count("unknown") > 0 ? "warning" : undefined;
  return {
    text: `$(${background ?? "pass"}) Surely: ${text}`,
    tooltip: "Show the results",
    command: "surely.open.results",
    background,
  };
}
