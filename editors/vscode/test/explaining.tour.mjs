// Fixes for mistakes, explanations of verdicts, and pictures.

import assert from "node:assert/strict";
import { LENS, STATUS, TEXT, TOAST, tour } from "./tour.mjs";
import { eventually } from "./workbench.mjs";

const files = {
  "heater.sure": [
    "model hybrid;",
    "const LIMIT = 8;",
    "automaton Heater {",
    "  clock x;",
    "  initial mode warm { invariant x <= LIMIT;",
    "    when x => 5 goto off;",
    "  }",
    "  mode off { flow x' == 0; }",
    "}",
    "check safe: always Heater.x <= 8.5;",
    "check short: always Heater.x <= 6;",
    "check long: reachable Heater.x >= 7;",
  ].join("\n"),
  "timing.sure": "model hybrid;\nparam TO in [0, 200];\nparam D in [0, 100];\ncheck late: synthesize always 19999 * TO > 20001 * D + 400061;",
  "line.sure": [
    "model hybrid;",
    "action request, grant;",
    "automaton Client {",
    "  clock t;",
    "  var served: 0..20 = 0;",
    "  initial mode idle { invariant t <= 1; on request when t == 1 goto waiting; }",
    "  mode waiting { on grant do served := min(served + 1, 20), t := 0 goto idle; }",
    "}",
    "automaton Blinker { clock b; initial mode lit { invariant b <= 0.25; when b == 0.25 goto dark; } mode dark {} }",
    "automaton Server {",
    "  clock u;",
    "  initial mode free { on request do u := 0 goto busy; }",
    "  mode busy { invariant u <= 0.5; on grant when u == 0.5 goto free; }",
    "}",
    "check few: never Client.served == 12;",
  ].join("\n"),
  "rare.sure": [
    "model dtmc;",
    "const P = 0.001;",
    "automaton A { var n: 0..5 = 0; initial mode go { when n < 5 choose { P: do n := n + 1; 1 - P: goto safe; } } mode safe { skip; } }",
    "check lost: probability(eventually A.n == 5);",
  ].join("\n"),
  "choice.prism": [
    "mdp",
    "module station",
    "  s : [0..3];",
    "  [send] s=0 -> 0.25:(s'=1) + 0.75:(s'=2);",
    "  [wait] s=0 -> 0.5:(s'=2) + 0.5:(s'=3);",
    "  [] s=1 -> (s'=0);",
    "  [] s=2 -> (s'=0);",
    "  [] s=3 -> (s'=s);",
    "endmodule",
  ].join("\n"),
};

const { editor, step, run, shows, counts, lineOf } = tour("explaining", files, {
  user: { "surely.timeout": 600, "security.workspace.trust.enabled": false },
});
const visible = (selector) => `${selector}:visible`;

async function check(name) {
  await editor.command("View: Close All Editor Groups");
  await editor.open(name);
  await shows(STATUS, /Surely: not checked/);
  await editor.save();
}

step("a slip is one error, whose fix keeps the intent", async () => {
  await editor.open("heater.sure");
  await counts(".editor-instance .squiggly-error", 1);
  await editor.goTo(lineOf("heater.sure", "=>"), "    when x =".length);
  await editor.codeAction(">=");
  await shows(TEXT, /when x >= 5 goto off;/);
  await editor.replaceLine(lineOf("heater.sure", "=>"), "when x >= 5 -> off;");
  await counts(".editor-instance .squiggly-error", 1);
  await editor.codeAction("goto");
  await shows(TEXT, /when x >= 5 goto off;/);
});

step("completion after goto lists the modes alone", async () => {
  await editor.replaceLine(lineOf("heater.sure", "=>"), "when x >= 5 goto ");
  // The editor may drop a request that comes hard on an edit, and then shows no list, not even an empty one.
  await eventually(async () => {
    await editor.page.keyboard.press("Control+Space");
    await editor.page.locator(".suggest-widget.visible").waitFor({ timeout: 10_000 });
  });
  await shows(".suggest-widget .monaco-list-row .label-name", /^warm\noff$/);
  await editor.page.keyboard.press("Escape");
  await editor.page.keyboard.insertText("off;");
});

step("a check that holds shows its margin, and an offer to mend says what it breaks", async () => {
  await editor.save();
  await shows(TEXT, /check safe.*holds, by 0\.5/);
  await shows(TEXT, /check short.*violated/);
  await editor.goTo(lineOf("heater.sure", "const LIMIT"), "const L".length);
  await editor.codeAction("Find the values of `LIMIT`");
  await shows(".notification-list-item .monaco-button", /Set `LIMIT` to 6, which mends `short` but breaks `long`/);
  await shows(TOAST, /stop time/);
  await editor.command("Notifications: Clear All Notifications");
});

step("a region is rounded inwards, and says so", async () => {
  await check("timing.sure");
  await shows(TEXT, /TO > 1\.0001 \* D \+ 20\.0041.*rounded inwards/);
});

step("a trace has a sequence chart, folds its cycles, and hides those that had no part", async () => {
  await check("line.sure");
  await editor.page.locator(LENS, { hasText: "Show trace" }).first().click();
  const trace = await editor.view(".steps");
  await shows("tr.fold", /repeat steps/, trace);
  await counts(visible("th.lifeline"), 3, trace);
  await eventually(async () => assert.ok((await trace.locator(visible("td.joins-right")).count()) > 0));
  await trace.getByLabel("Hide automata with no part").check();
  await shows(visible("th.lifeline"), /^Client\nServer$/, trace);
});

step("a sweep over a rare event has logarithmic axes", async () => {
  await check("rare.sure");
  await editor.command("Surely: Run an Experiment");
  const experiment = await editor.view("#values");
  await experiment.getByLabel("Values").fill("P=1e-5:x10:1e-2");
  await experiment.getByText("Run", { exact: true }).click();
  await shows("[role=status]", /4 of 4 settings$/, experiment);
  await shows(visible(".axes text"), /1e-5/, experiment);
  await shows(visible(".axes text"), /1e-20/, experiment);
});

step("a PRISM module is a state machine that zooms, and the simulator groups its branches by choice", async () => {
  await editor.command("View: Close All Editor Groups");
  await editor.open("choice.prism");
  await editor.command("Surely: Show Diagram");
  const diagram = await editor.view(".diagrams");
  await counts(".mode", 4, diagram);
  const width = async () => (await diagram.locator(".mode").first().boundingBox()).width;
  const before = await width();
  await diagram.getByLabel("Zoom in").click();
  await eventually(async () => assert.ok((await width()) > before));
  await editor.closeView("Diagram");

  await editor.command("Surely: Simulate");
  const simulator = await editor.view(".choices");
  await counts(".choice", 2, simulator);
  await simulator.locator("#take-0").dblclick();
  await counts("tr[data-step]", 2, simulator);
  await simulator.getByText("Back", { exact: true }).click();
  await counts("tr[data-step]", 1, simulator);
});

run();
