// A workspace of models: tabs that close, reloads, typing, and a status that tells the truth.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { LENS, STATUS, TEXT, TOAST, tour } from "./tour.mjs";
import { eventually, example } from "./workbench.mjs";

const chain = (odds) => `dtmc\nmodule m\n  s : [0..2];\n  [] s=0 -> ${odds}:(s'=1) + 1-${odds}:(s'=2);\nendmodule\n`;
const files = {
  "tank.sure": await example("tank"),
  "link.prism": [
    "dtmc",
    "const int TRIES;",
    "const double LOSS;",
    "module link",
    "  s : [0..2];",
    "  n : [0..TRIES];",
    "  [] s=0 & n<TRIES -> LOSS:(n'=n+1) + 1-LOSS:(s'=1);",
    "  [] s=0 & n=TRIES -> (s'=2);",
    "  [] s>0 -> (s'=s);",
    "endmodule",
  ].join("\n"),
  "link.props": '"sent": P=? [ F s=1 ];\n',
  "poll.1.prism": chain(0.25),
  "poll.2.prism": chain(0.75),
  "poll.props": '"served": P=? [ F s=1 ];\n',
  "slow.sure": [
    "model dtmc;",
    "const HEADS = 0.5;",
    "const PRECISION = 0.000002;",
    "automaton Coin { initial mode air { choose { HEADS: goto heads; 1 - HEADS: goto tails; } } mode heads { skip; } mode tails { skip; } }",
    "check endless: probability(eventually Coin in heads) with { engine: sample, epsilon: PRECISION };",
    "check lands: reachable Coin in tails;",
  ].join("\n"),
  "odds.sure": [
    "model dtmc;",
    "const HEADS = 0.87;",
    "automaton Coin { initial mode air { choose { HEADS: goto heads; 1 - HEADS: goto tails; } } mode heads { skip; } mode tails { skip; } }",
    "check odds: probability(eventually Coin in heads);",
    "check never_tails: never Coin in tails;",
  ].join("\n"),
  "new.pm": "",
  "new.props": "",
  "torn.prism": "dtmc modul",
  "torn.props": "P=? [ F true ];\n",
};

const { editor, step, run, shows, counts, lineOf, onDisk } = tour("workspace", files, {
  // On a busy machine, a small check may take longer than the default.
  user: { "surely.timeout": 600, "surely.quickCheckTime": 20_000 },
});
const lens = (title) => editor.page.locator(LENS, { hasText: title }).first().click();
const TICK = `${STATUS}:has-text("Surely:") .codicon-pass`;
const row = (text) => editor.page.locator(".test-explorer .monaco-list-row", { hasText: text });

step("after a reload a model has its verdicts, and in an untrusted workspace no view runs anything", async () => {
  await editor.open("tank.sure");
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
  await shows(STATUS, /Surely: 1 violated, 2 hold, 1 answered/);
  await editor.command("Surely: Show Reachable Set");
  await editor.view(".plane");
  await editor.reload();
  await shows(TEXT, /check below_brim.*violated/);
  const reach = await editor.view("#warning:visible");
  await shows("#warning", /Restricted Mode runs nothing/, reach);
  await counts(".plane", 0, reach);
  await editor.trust();
  await editor.view(".plane");
  await editor.command("View: Close All Editor Groups");
});

step("open constants are asked for in place and stored, and the diagram needs none", async () => {
  await editor.preview("link.prism");
  await shows(STATUS, /Surely: TRIES and LOSS have no value/);
  await editor.command("Surely: Show Diagram");
  const diagram = await editor.view(".diagrams");
  await counts(".mode", 3, diagram);
  await shows(".open-constants", /TRIES.*LOSS|LOSS.*TRIES/, diagram);
  await editor.closeView("Diagram");

  await lens("Set TRIES and LOSS");
  await editor.answer("Value of TRIES", "2");
  await editor.answer("Value of LOSS", "0.1");
  await shows(TEXT, /const int TRIES;\s*TRIES = 2 in surely\.toml/);
  await shows(STATUS, /Surely: 1 answered/);
  assert.match(await readFile(onDisk("surely.toml"), "utf8"), /constants = \{ LOSS = 0\.1, TRIES = 2 \}/);
});

step("a click on the property file closes the model's tab, and its numbers stay", async () => {
  await editor.preview("link.props");
  await counts(".tab", 1);
  await shows(TEXT, /"sent".*0\.99/);
});

step("a property file that fits several models offers a pick, and goes with the last one opened", async () => {
  await editor.preview("poll.props");
  await shows(STATUS, /Surely: poll\.props fits several models/);
  await shows(LENS, /Check with poll\.1\.prism\nCheck with poll\.2\.prism/);
  await lens("Check with poll.2.prism");
  await shows(TEXT, /"served".*0\.75/);
  assert.match(await readFile(onDisk("surely.toml"), "utf8"), /files = \["poll\.2\.prism", "poll\.props"\]/);
  await editor.preview("poll.1.prism");
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
  await shows(STATUS, /Surely: 1 answered/);
  await editor.preview("poll.props");
  await shows(TEXT, /0\.25 \(1\/4\) \(poll\.1\.prism\)/);
});

step("a companion says that its model has errors, and so does a command, in plain words", async () => {
  await editor.preview("torn.props");
  await shows(STATUS, /Surely: torn\.prism has errors/);
  await editor.command("Surely: Run Checks");
  await shows(TOAST, /^Nothing was done: torn\.prism has errors\.$/);
  await editor.command("Surely: Save Report…");
  await shows(TOAST, /There is no report while torn\.prism has errors/);
  assert.doesNotMatch(await editor.text(TOAST), /Request|Code|-32\d\d\d/);
  await editor.command("Notifications: Clear All Notifications");
});

step("a new model and its property file are recognised as they are typed", async () => {
  await editor.open("new.pm");
  await editor.replaceLine(1, chain(0.125));
  await shows(STATUS, /^\s*PRISM\s*$/m);
  await editor.save();
  await editor.open("new.props");
  await editor.replaceLine(1, "P=? [ F s=1 ]; P=? [ F t=1 ];");
  await shows(TEXT, /cannot run: .*`t`/);
  await editor.replaceLine(1, "P=? [ F s=1 ];");
  await editor.save();
  await shows(TEXT, /0\.125/);
});

step("surely.toml shows its errors at their place, and completes its keys", async () => {
  await editor.open("surely.toml");
  await editor.goTo(1);
  await editor.page.keyboard.insertText("[options]\nepsi\n");
  await counts(".editor-instance .squiggly-error", 1);
  await editor.goTo(2, 5);
  await eventually(async () => {
    await editor.page.keyboard.press("Control+Space");
    await editor.page.locator(".suggest-widget .monaco-list-row.focused", { hasText: "epsilon" }).waitFor({ timeout: 5000 });
  });
  await editor.page.keyboard.press("Enter");
  await editor.page.keyboard.insertText("7");
  await editor.page.keyboard.press("Escape");
  await eventually(async () => {
    await editor.command("Go to Next Problem (Error, Warning, Info)");
    assert.match(await editor.text(".marker-widget"), /`epsilon` must lie between 0 and 1/);
  });
  await editor.command("File: Revert File");
  await editor.command("View: Close All Editor Groups");
});

step("a quick check answers as you type, and the hint says what the edit did", async () => {
  await editor.open("odds.sure");
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
  await shows(STATUS, /Surely: 1 violated, 1 answered/);
  await editor.replaceLine(lineOf("odds.sure", "const HEADS"), "const HEADS = 0.93;");
  await shows(TEXT, /check odds.*0\.93 .*\(was 0\.87\)/);
  await counts(".tab.dirty", 1);
});

step("with that turned off, a stale verdict has no tick and hides no violation", async () => {
  await editor.configure({ "surely.checkOnType": false });
  let steps = 1;
  await eventually(async () => {
    await editor.replaceLine(lineOf("odds.sure", "check odds"), `check odds: probability(eventually Coin in heads within ${++steps});`);
    await editor.page.waitForTimeout(2000);
    assert.match(await editor.text(STATUS), /Surely: 1 violated, 1 stale/);
  });
  await counts(".editor-instance .codicon-testing-passed-icon", 0);
  await counts(".editor-instance .codicon-testing-failed-icon", 1);
  await editor.command("File: Revert File");
  await editor.command("View: Close All Editor Groups");
});

step("a run outlives its tab, and once stopped gives no tick", async () => {
  await editor.open("slow.sure");
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
  await shows(STATUS, /Surely: 1 running, 1 holds/);
  await editor.command("View: Close All Editor Groups");
  await shows(STATUS, /Checking slow\.sure/);
  await editor.open("slow.sure");
  await shows(TEXT, /check endless.*running/);
  await lens("Stop");
  await shows(STATUS, /Surely: 1 stopped, 1 holds/);
  await counts(TICK, 0);
  await editor.replaceLine(lineOf("slow.sure", "const PRECISION"), "const PRECISION = 0.1;");
  await editor.save();
  await counts(TICK, 1);
  await editor.command("View: Close All Editor Groups");
});

step("a sweep and a simulation outlive their tabs, and views come back after a reload", async () => {
  await editor.preview("link.prism");
  await editor.command("Surely: Simulate");
  let simulator = await editor.view(".choices");
  await simulator.locator("#take-0").click();
  await counts("tr[data-step]", 2, simulator);
  await editor.closeView("Simulator");
  await editor.command("Surely: Run an Experiment");
  let experiment = await editor.view("#values");
  await experiment.getByLabel("Values").fill("LOSS=1e-4:x10:0.1");
  await experiment.getByText("Run", { exact: true }).click();
  await editor.page.locator(".tab", { hasText: /^link\.prism/ }).click({ button: "middle" });
  await shows("[role=status]", /4 of 4 settings$/, experiment);

  await editor.reload();
  experiment = await editor.view("#values");
  await counts("tbody tr", 4, experiment);
  assert.equal(await experiment.getByLabel("Values").inputValue(), "LOSS=1e-4:x10:0.1");
  await editor.command("View: Close All Editor Groups");
  await editor.open("link.prism");
  await shows(STATUS, /Surely: 1 answered/);
  await editor.command("Surely: Simulate");
  simulator = await editor.view(".choices");
  await counts("tr[data-step]", 2, simulator);
});

step("a view never shows one model's content under another's name", async () => {
  const simulator = await editor.view(".choices");
  await editor.command("View: Focus First Editor Group");
  await editor.open("torn.prism");
  await editor.command("Surely: Simulate");
  await shows(".tab", /Simulator: torn\.prism/);
  await shows("#warning", /has errors/, simulator);
  await counts("main > *", 0, simulator);
  await editor.command("View: Close All Editor Groups");
});

step("the Testing view lists every check of the workspace, and runs all", async () => {
  await editor.command("Testing: Focus on Test Explorer View");
  await shows(".test-explorer .monaco-list-row", /odds\.sure.*1 violated, 1 answered/);
  await shows(".test-explorer .monaco-list-row", /torn\.prism has errors/);
  await writeFile(onDisk("late.sure"), files["odds.sure"].replace("0.87", "1"));
  await shows(".test-explorer .monaco-list-row", /late\.sure.*not checked/);
  await editor.command("Test: Run All Tests");
  await row("late.sure").locator(".codicon-testing-passed-icon").waitFor();
  await row("tank.sure").locator(".codicon-testing-failed-icon").waitFor();
  await row("torn.prism").locator(".codicon-testing-error-icon").waitFor();
  await counts(".tab", 0);
});

step("there a model has no tick beside a stale verdict, or for the first setting of a sweep", async () => {
  const ticks = '.test-explorer .monaco-list-row:has-text("late.sure") .codicon-testing-passed-icon';
  await editor.open("late.sure");
  await editor.replaceLine(lineOf("odds.sure", "check odds"), "check odds: probability(eventually Coin in tails);");
  await shows(".test-explorer .monaco-list-row", /late\.sure.*1 stale, 1 holds/);
  await counts(ticks, 0);
  await editor.save();
  await counts(ticks, 1);
  const config = await readFile(onDisk("surely.toml"), "utf8");
  await writeFile(onDisk("surely.toml"), `${config}\n[[model]]\nfiles = ["late.sure"]\nsweep = { HEADS = "1,0.5" }\n`);
  await shows(STATUS, /Surely: stale/);
  await editor.save();
  await shows(STATUS, /Surely: 1 holds, 1 answered \(first setting only\)/);
  await counts(TICK, 0);
  await counts(ticks, 0);
});

run();
