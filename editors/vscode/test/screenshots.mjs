// Takes each view in real VS Code, in a light and a dark theme.
//
//   npm run screenshots -- BINARY FOLDER

import { mkdir } from "node:fs/promises";
import path from "node:path";
import { Workbench, example, pathArguments } from "./workbench.mjs";

const [binary, folder] = pathArguments("BINARY", "FOLDER");
const editor = new Workbench();
/** The one that is in use comes last. */
const themes = ["Dark", "Light"];

async function take(name) {
  await editor.page.mouse.move(0, 0);
  for (const theme of themes.reverse()) {
    await editor.theme(`${theme} Modern`);
    await editor.page.waitForTimeout(1500);
    await editor.page.screenshot({ path: path.join(folder, `${name}-${theme.toLowerCase()}.png`) });
  }
}

const WEAR = `model ctmc;

const PARTS = 3;
var broken: 0..PARTS = 0;

automaton Wear {
  when broken < PARTS
    rate 0.1 * (PARTS - broken)
    do broken := broken + 1;
}

check curve[k in 1..PARTS, t in 1..20]:
  probability(eventually broken >= k within t);
`;

async function check(name) {
  await editor.command("View: Close All Editor Groups");
  await editor.open(name);
  await editor.page.locator(".statusbar-item", { hasText: "Surely: not checked" }).waitFor();
  await editor.save();
  await editor.page.locator(".statusbar-item", { hasText: /Surely: .*(violated|hold|answered)/ }).waitFor();
  // VS Code drops its pending request for lenses when the text loses the focus.
  await editor.page.waitForTimeout(1500);
}

async function tour() {
  await check("tank.sure");
  await editor.command("Surely: Show Trace");
  const trace = await editor.view(".steps");
  await take("editor");

  await editor.command("Surely: Show Diagram");
  await editor.view(".diagrams");
  await trace.locator("tr[data-step='2']").click();
  await take("trace");

  await editor.closeView("Diagram");
  await editor.closeView("Trace");
  await editor.command("Surely: Show Reachable Set");
  await editor.view(".plane");
  await take("reach");

  await check("fischer.sure");
  await editor.command("Surely: Simulate");
  const simulator = await editor.view(".choices");
  await simulator.getByText("20 steps").click();
  await simulator.locator("tr[data-step='20']").waitFor();
  await take("simulator");

  await check("fischer_timing.sure");
  await editor.command("Surely: Show Results");
  await editor.view(".plane");
  await take("results");

  await check("wear.sure");
  await editor.page.locator(".codelens-decoration a", { hasText: "Show curve" }).click();
  await editor.view(".family .curves");
  await take("family");

  await check("retry.sure");
  await editor.command("Surely: Show Diagram");
  await editor.view(".diagrams");
  await take("diagram");

  await editor.closeView("Diagram");
  await editor.command("Surely: Run an Experiment");
  const experiment = await editor.view("#values");
  await experiment.getByLabel("Check").selectOption("reliable");
  await experiment.getByLabel("Values").fill("TRIES=1:8, LOSS=0.2,0.4,0.6");
  await experiment.getByText("Run", { exact: true }).click();
  await experiment.getByText("24 of 24").waitFor();
  await take("experiment");

  await editor.command("View: Close All Editor Groups");
  await editor.open("fischer.sure");
  const lines = (await example("fischer")).split("\n");
  await editor.replaceLine(lines.indexOf("const WAIT = 2.1;") + 1, "const WAIT = 2;");
  await editor.page.locator(".statusbar-item", { hasText: "violated" }).waitFor();
  await editor.page.locator(".codelens-decoration a", { hasText: "Show trace" }).waitFor();
  await editor.command("Surely: Show Trace");
  await editor.view(".steps");
  await editor.command("Testing: Focus on Test Explorer View");
  await take("workspace");
}

try {
  await mkdir(folder, { recursive: true });
  const models = ["tank", "retry", "fischer", "fischer_timing"].map(async (name) => [`${name}.sure`, await example(name)]);
  const user = { "security.workspace.trust.enabled": false, "workbench.activityBar.location": "hidden", "editor.fontSize": 13, "editor.lightbulb.enabled": "off", "surely.quickCheckTime": 2000 };
  const screen = { viewport: { width: 1360, height: 870 }, deviceScaleFactor: 1.25 };
  await editor.start(binary, { ...Object.fromEntries(await Promise.all(models)), "wear.sure": WEAR }, { user, screen });
  await editor.command("View: Close Primary Side Bar");
  await tour();
} finally {
  await editor.stop();
}
