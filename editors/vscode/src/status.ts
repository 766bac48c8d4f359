import * as vscode from "vscode";
import type { Models } from "./models";
import type { ModelChecks } from "./protocol";
import type { Server } from "./server";
import { Tally } from "./tally";

interface Status {
  text: string;
  tooltip: string;
  command: string | vscode.Command;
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
      : summarise(models.of(document.uri.toString()));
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

/** It has a tick only if every check has a fresh answer, and none is bad. */
function summarise(models: ModelChecks[]): Status {
  const checks = models.flatMap((model) => model.checks);
  const tally = new Tally(checks);
  const problem = models.find((model) => model.problem)?.problem;
  const remedy = models.find((model) => model.remedy)?.remedy;
  const background = tally.count("violated", "error", "crashed") > 0 ? "error" : tally.count("unknown") > 0 ? "warning" : undefined;
  const status = (icon: string, tooltip: string, command: Status["command"], words = tally.toString()): Status => ({
    // A file's name must not become an icon.
    text: `$(${icon}) Surely: ${words.replaceAll("$(", "\\$(")}`,
    tooltip,
    command,
    background,
  });

  if (problem) {
    const violated = tally.count("violated");
    const words = violated > 0 ? `${violated} violated, ${problem}` : problem;
    const shown = remedy ? status("edit", remedy.title, remedy, words) : status("error", "Show the problems", "workbench.actions.view.problems", words);
    return { ...shown, background: violated > 0 ? "error" : undefined };
  }
  if (tally.count("queued", "running") > 0) return status("sync~spin", "Stop the checks", "surely.stopChecks");
  if (remedy) return status("edit", remedy.title, remedy);
  if (background) return status(background, "Show the results", "surely.open.results");
  if (tally.stale > 0) return status("history", "Run the checks", "surely.runChecks");
  if (checks.length === 0 || tally.count("idle", "cancelled") > 0) return status("play", "Run the checks", "surely.runChecks");
  if (checks.some((check) => check.partial)) return status("graph-line", "Run the sweep", "surely.open.experiment");
  return status("pass", "Show the results", "surely.open.results");
}
