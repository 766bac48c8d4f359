// Expectations, the ends of a range, and families of checks.

import assert from "node:assert/strict";
import { LENS, STATUS, TEXT, tour } from "./tour.mjs";

const files = {
  "ramp.sure": [
    "model hybrid;",
    "const TOP = 5;",
    "clock x;",
    "automaton Ramp {",
    "  initial mode up { invariant x <= TOP; when x >= TOP goto rest; }",
    "  mode rest { flow x' == 0; }",
    "}",
    "check height: range(x when x > 1);",
    "check sloppy: always x < 4 expect violated;",
  ].join("\n"),
  "wear.sure": [
    "model ctmc;",
    "var broken: 0..3 = 0;",
    "automaton Parts { when broken < 3 rate 0.1 * (3 - broken) do broken := broken + 1; }",
    "check curve[k in 1..3, t in 1..20]: probability(eventually broken >= k within t);",
    "check spare[k in 1..4]: never broken > k;",
  ].join("\n"),
  "many.sure": ["model dtmc;", "var n: 0..9 = 0;", "automaton Count { when n < 9 do n := n + 1; }", "check below[k in 9..3008]: never n > k;"].join("\n"),
};

const { editor, step, run, shows, counts, lineOf } = tour("checks", files, { user: { "security.workspace.trust.enabled": false, "surely.timeout": 600 } });
const lens = (title) => editor.page.locator(LENS, { hasText: title }).first().click();
const row = (text) => editor.page.locator(".test-explorer .monaco-list-row", { hasText: text });
const TICK = `${STATUS}:has-text("Surely:") .codicon-pass`;

step("an expected violation has a tick, and a code action writes an expectation", async () => {
  await editor.open("ramp.sure");
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
  await shows(STATUS, /Surely: 1 as expected, 1 answered/);
  await counts(TICK, 1);
  await counts(".squiggly-error", 0);
  await editor.goTo(lineOf("ramp.sure", "height"), 8);
  await editor.codeAction("Add `expect (1, 5]`");
  await editor.save();
  await shows(STATUS, /Surely: 2 as expected/);
});

step("a missed expectation is an error that says what was expected", async () => {
  await editor.replaceLine(lineOf("ramp.sure", "TOP ="), "const TOP = 6;");
  await editor.save();
  await shows(STATUS, /Surely: 1 not as expected, 1 as expected/);
  await shows(TEXT, /\(1, 6\], but \(1, 5\] was expected/);
  await counts(TICK, 0);
});

step("the trace view shows a run to each end of a range", async () => {
  await lens("Show trace");
  const view = await editor.view("#end");
  await shows("main", /attains the high end, 6/, view);
  await view.locator("#end").selectOption("low");
  await shows("main", /approaches the low end, 1, and gets to 1\.01/, view);
  await editor.closeView("Trace");
});

step("a family has one hint, and opens as curves", async () => {
  await editor.open("wear.sure");
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
  await shows(TEXT, /60 values, between/);
  await shows(TEXT, /2 hold, 2 violated: spare\[1\], spare\[2\]/);
  await lens("Show curve");
  const view = await editor.view(".family .curves");
  await counts(".curves circle", 60, view);
  assert.equal(await view.locator("#family").inputValue(), "curve");
  await view.locator("#family").selectOption("spare");
  await counts(".members button", 2, view);
  await view.locator(".members button").last().click();
  await shows("h2", /^spare\[2\]$/, await editor.view(".timelines"));
  await editor.closeView("Trace");
  await editor.closeView("Results");
});

step("the Testing view has the members under their family", async () => {
  await editor.command("Testing: Focus on Test Explorer View");
  await row("wear.sure").locator(".monaco-tl-twistie").click();
  await row("2 violated, 2 hold").last().locator(".monaco-tl-twistie").click();
  await row("spare[2]").locator(".codicon-testing-failed-icon").waitFor();
  await row("spare[3]").locator(".codicon-testing-passed-icon").waitFor();
});

step("a family of thousands is checked on save", async () => {
  await editor.open("many.sure");
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
  await shows(STATUS, /Surely: 3000 hold/);
  await shows(TEXT, /3000 hold/);
});

run();
