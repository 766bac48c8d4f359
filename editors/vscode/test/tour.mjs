// Steps that share one editor.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, suite, test } from "node:test";
import { Workbench, eventually, pathArguments } from "./workbench.mjs";

export const [binary] = pathArguments("BINARY");
export const TEXT = ".editor-instance .view-line";
export const STATUS = ".statusbar-item";
export const LENS = ".codelens-decoration a";
export const TOAST = ".notification-list-item-message";

/** Call `run` after the last step. */
export function tour(title, files, settings) {
  const editor = new Workbench();
  const steps = [];
  const shows = (selector, pattern, within) => eventually(async () => assert.match(await editor.text(selector, within), pattern));
  const lineOf = (name, text) => files[name].split("\n").findIndex((line) => line.includes(text)) + 1;

  /** Each step builds on the last, so after one failure the rest are skipped. */
  const run = () =>
    suite(title, () => {
      let failed = false;
      before(() => editor.start(binary, files, settings));
      after(() => editor.stop());
      for (const [name, body] of steps) {
        test(name, async (context) => {
          if (failed) return context.skip("An earlier step failed.");
          try {
            await body();
          } catch (error) {
            failed = true;
            await editor.page?.screenshot({ path: "failure.png" });
            throw error;
          }
        });
      }
    });

  return {
    editor,
    run,
    shows,
    lineOf,
    step: (name, body) => steps.push([name, body]),
    counts: (selector, count, within = editor.page) => eventually(async () => assert.equal(await within.locator(selector).count(), count)),
    cursorIsAt: (name, text) => shows(".active-line-number", new RegExp(`^${lineOf(name, text)}$`)),
    onDisk: (name) => path.join(editor.folder, name),
  };
}
