// Selection and keys for every view. In an editor it also passes on what the user does, and swaps in new drawings.
"use strict";

/** @typedef {HTMLElement | SVGElement} Item */

const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : undefined;
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const RESIZE_DELAY_MS = 150;

/** @type {string[]} */
let litParts = [];
/** The markup that each child of `main` was made from. @type {WeakMap<Element, string>} */
const origins = new WeakMap();

/** @param {string} selector @param {ParentNode} within */
function all(selector, within = main) {
  return /** @type {Item[]} */ ([...within.querySelectorAll(selector)]);
}

/** @param {Event} event @param {string} selector */
function targeted(event, selector) {
  return /** @type {Item | null} */ (event.target instanceof Element ? event.target.closest(selector) : null);
}

/** @param {string[]} parts */
function light(parts) {
  litParts = parts;
  const wanted = new Set(parts);
  for (const part of all("[data-part]")) part.classList.toggle("lit", wanted.has(part.dataset.part ?? ""));
}

/** Makes the item the current one of its group. @param {Item} item */
function select(item) {
  const group = item.closest("[data-keys]") ?? main;
  for (const other of all("[data-item][tabindex='0'], .picked", group)) {
    other.tabIndex = -1;
    other.classList.remove("picked");
    other.removeAttribute("aria-current");
  }
  item.tabIndex = 0;
  item.classList.add("picked");
  item.setAttribute("aria-current", "true");
  const { x, lit } = item.dataset;
  if (x) runOf(item).querySelector(".cursor")?.setAttribute("transform", `translate(${x})`);
  if (lit === undefined) return;
  light(lit.split(" "));
  editor?.postMessage({ kind: "light", parts: litParts });
}

/** The element that holds a timeline and its table. @param {Element} element */
function runOf(element) {
  return element.closest("[data-run]") ?? main;
}

/** Shows the item's places in the text, and with `focus` goes there. @param {Item} item @param {boolean} focus */
function reveal(item, focus) {
  /** @type {number[][]} */
  const places = JSON.parse(item.dataset.at ?? "[]");
  if (editor) {
    if (!main.classList.contains("outdated")) editor.postMessage({ kind: "reveal", places, focus: focus && places.length > 0 });
    return;
  }
  for (const line of all(".listing .marked")) line.classList.remove("marked");
  for (const [file = 0, first = 0, , last = 0] of places) {
    const listing = all(".listing", item.closest("article") ?? main)[file];
    const lines = listing ? all("li", listing).slice(first, last + 1) : [];
    for (const line of lines) line.classList.add("marked");
    if (focus) lines[0]?.scrollIntoView({ block: "center" });
    else scrollWithin(lines[0]);
  }
}

/** Scrolls the element's own box to it, and leaves the page where it is. @param {Element | undefined} element */
function scrollWithin(element) {
  const box = element?.closest(".scroll");
  if (!element || !box) return;
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 2;
}

/** @param {Item} item @param {boolean} jump */
function pick(item, jump) {
  select(item);
  item.focus({ preventScroll: true });
  if (item.matches("tr")) scrollWithin(item);
  else item.scrollIntoView({ block: "nearest" });
  reveal(item, jump);
}

/** @param {SVGSVGElement} timeline @param {MouseEvent} click */
function pickNearestStep(timeline, click) {
  const { x } = new DOMPoint(click.clientX, click.clientY).matrixTransform(timeline.getScreenCTM()?.inverse());
  const distance = (/** @type {Item} */ step) => Math.abs(Number(step.dataset.x) - x);
  const steps = all("[data-x]", runOf(timeline));
  pick(steps.reduce((best, step) => (distance(step) <= distance(best) ? step : best)), false);
}

/** @param {string} [press] */
function submit(press) {
  const inputs = /** @type {HTMLInputElement[]} */ (all("[name]"));
  const fields = Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
  const step = main.querySelector("[data-step].picked")?.getAttribute("data-step");
  editor?.postMessage({ kind: "submit", fields: step ? { ...fields, step } : fields, press });
}

/**
 * Gives each group of items its one stop in the tab order. The first run is prepared last, so it lights the diagram.
 * @param {Element} fresh @param {string} [step]
 */
function prepare(fresh, step) {
  for (const group of fresh.matches("[data-keys]") ? [fresh] : all("[data-keys]", fresh).reverse()) {
    const items = all("[data-item]", group);
    const start = items.find(({ dataset }) => (step && dataset.step === step) || "start" in dataset);
    if (start) select(start);
    else if (items[0]) items[0].tabIndex = 0;
    scrollWithin(start);
  }
}

/** Replaces only the children of `main` that differ, so the others keep their focus, scroll and input. @param {string} body */
function draw(body) {
  const template = document.createElement("template");
  template.innerHTML = body;
  const focused = document.activeElement;
  const hadFocus = main.contains(focused);
  const toggles = () => /** @type {HTMLInputElement[]} */ (all("[data-toggle]"));
  const switched = new Map(toggles().map((toggle) => [toggle.dataset.toggle, toggle.checked]));

  const lastStep = () => all("[data-step]").at(-1)?.dataset.step;
  const [endedAt, picked] = [lastStep(), all("[data-step].picked")[0]?.dataset.step];

  const old = new Set(main.children);
  const children = [...template.content.children].map((child) => {
    const markup = child.outerHTML;
    const same = [...old].find((candidate) => origins.get(candidate) === markup);
    if (same) old.delete(same);
    else origins.set(child, markup);
    return same ?? child;
  });
  const fresh = children.filter((child) => child.parentElement !== main);
  for (const child of old) child.remove();
  children.forEach((child, index) => main.children[index] === child || main.insertBefore(child, main.children[index] ?? null));

  for (const toggle of toggles()) toggle.checked = switched.get(toggle.dataset.toggle) ?? toggle.checked;
  light(litParts);
  for (const step of all("[data-x].picked")) select(step);
  // A run that is only drawn anew, as at another width, keeps its picked step.
  for (const child of fresh) prepare(child, lastStep() === endedAt ? picked : undefined);
  if (document.hasFocus() && !main.contains(document.activeElement)) {
    const again = hadFocus && focused?.id ? all(`#${CSS.escape(focused.id)}:enabled`) : [];
    [...again, ...all("[data-first]"), ...all("[data-enter]"), ...all("[data-item][tabindex='0']"), ...all(":enabled")][0]?.focus({ preventScroll: true });
  }
}

main.addEventListener("click", (event) => {
  const [button, item, timeline] = ["[data-press]", "[data-item]", ".timeline"].map((kind) => targeted(event, kind));
  if (button) submit(button.dataset.press);
  else if (item) pick(item, item.closest("[data-keys='jump']") !== null);
  else if (timeline instanceof SVGSVGElement) pickNearestStep(timeline, event);
});

/** Shows alone the area or curve whose name in the legend has the pointer or the focus. @param {Event} event */
function isolate(event) {
  const entry = targeted(event, ".legend li");
  const name = event.type.endsWith("out") ? undefined : entry?.textContent;
  const figure = entry?.closest("figure");
  for (const area of figure ? all(".area, .series", figure) : []) {
    area.classList.toggle("aside", name !== undefined && area.dataset.name !== name);
  }
}

for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) main.addEventListener(type, isolate);

main.addEventListener("change", (event) => {
  if (targeted(event, "select")) submit();
});

main.addEventListener("keydown", (event) => {
  const [field, item] = [targeted(event, "[data-enter]"), targeted(event, "[data-item]")];
  if (field && event.key === "Enter") submit(field.dataset.enter);
  if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
  const items = all("[data-item]", item.closest("[data-keys]") ?? main);
  /** @type {Record<string, number>} */
  const strides = {
    ArrowUp: -1,
    ArrowLeft: -1,
    ArrowDown: 1,
    ArrowRight: 1,
    PageUp: -10,
    PageDown: 10,
    Home: -Infinity,
    End: Infinity,
    Enter: 0,
  };
  const stride = strides[event.key];
  if (stride === undefined) return;
  event.preventDefault();
  pick(items[Math.max(0, Math.min(items.length - 1, items.indexOf(item) + stride))] ?? item, stride === 0);
});

if (editor) {
  const warning = /** @type {HTMLElement} */ (document.getElementById("warning"));
  window.addEventListener("message", ({ data }) => {
    if (data.kind === "light") light(data.parts);
    if (data.kind === "remember") editor.setState(data.state);
    if (data.kind === "clear") main.replaceChildren();
    if (data.kind === "busy") document.body.classList.add("busy");
    if (data.kind !== "draw") return;
    document.body.classList.remove("busy");
    warning.textContent = data.warning ?? "";
    warning.hidden = !data.warning;
    main.classList.toggle("outdated", typeof data.body !== "string");
    if (typeof data.body === "string") draw(data.body);
  });

  // Pictures are drawn at their real size, so that their text has the size of the page's.
  const MARGINS_AND_SCROLLBAR = 48;
  const sendWidth = () => editor.postMessage({ kind: "resize", width: Math.max(0, window.innerWidth - MARGINS_AND_SCROLLBAR) });
  let resizing = 0;
  window.addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(sendWidth, RESIZE_DELAY_MS);
  });
  sendWidth();
} else {
  prepare(main);
}
