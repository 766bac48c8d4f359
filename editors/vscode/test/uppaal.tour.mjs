// An UPPAAL model, with its own queries and a query file.

import { readFile } from "node:fs/promises";
import { LENS, STATUS, TEXT, tour } from "./tour.mjs";

const files = {
  "bus.xml": await readFile(new URL("../../../examples/uppaal/bus.xml", import.meta.url), "utf8"),
  "bus.q": "// The queue can fill.\nA[] Arbiter.length < N\nPr[<=100](<> Sensor(0).Sending)\n",
};

const { editor, step, run, shows, counts, lineOf, cursorIsAt } = tour("uppaal", files, { user: { "surely.checkOnType": false } });

step("an XML file is known by its root, and a save shows a verdict at each of its queries", async () => {
  await editor.open("bus.xml");
  await shows(STATUS, /UPPAAL/);
  await shows(STATUS, /Surely: 1 failed, 6 not checked/);
  await editor.save();
  await editor.goTo(lineOf("bus.xml", "not deadlock"));
  await shows(TEXT, /not\sdeadlock.*holds/);
  await shows(TEXT, /Sensor\(0\)\.Sending.*holds/);
  await shows(TEXT, /sup\{.*8/);
});

step("a name in a query leads to its declaration", async () => {
  await editor.open("bus.q");
  await editor.goTo(2, 15);
  await editor.page.keyboard.press("F12");
  await cursorIsAt("bus.xml", "int[0, N] length");
});

step("the diagram has the file's layout and labels, and leads to the text", async () => {
  await editor.command("Surely: Show Diagram");
  const diagram = await editor.view(".diagrams");
  await counts(".sketch", 4, diagram);
  await shows(".sketch .mark", /^C$/, diagram);
  await diagram.locator(".sketch text", { hasText: "grant[id]?" }).first().click();
  await shows(TEXT, /grant\[id\]\?/);
});

step("a query file has its own verdicts, and a trace lights the diagram", async () => {
  await editor.open("bus.q");
  await shows(TEXT, /length\s<\sN.*violated/);
  await counts(".editor-instance .squiggly-error", 2);
  await editor.page.locator(LENS, { hasText: "Show trace" }).first().click();
  const trace = await editor.view(".steps");
  await shows("tr.picked", /request/, trace);
  await editor.command("Surely: Show Diagram");
  await shows(".edge.lit .effect", /append\(s\)/, await editor.view(".diagrams"));
});

run();
