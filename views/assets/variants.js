// Shows the drawing that suits the room and the chosen scales, of those that a page carries for one picture.
"use strict";

{
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  /** A picture may shrink to this share of its size before a narrower one takes its place. */
  const LEAST_SHARE = 0.88;

  /** @param {Element} box */
  const choose = (box) => {
    const [shown, spares] = [box.firstElementChild, box.querySelector("template")?.content];
    if (!shown || !spares) return;
    const inputs = shown.getAttribute("data-setting") ? box.closest("section")?.querySelectorAll("select[data-redraw]") : [];
    const setting = [...(inputs ?? [])].map((input) => /** @type {HTMLSelectElement} */ (input).value).join(" ");
    const width = (/** @type {Element} */ variant) => Number(variant.getAttribute("data-width"));
    const variants = [shown, ...spares.children].filter((variant) => variant.getAttribute("data-setting") === setting);
    variants.sort((one, other) => width(other) - width(one));
    const best = variants.find((variant) => width(variant) * LEAST_SHARE <= box.clientWidth) ?? variants.at(-1);
    if (!best || best === shown) return;
    spares.append(shown);
    box.prepend(best);
    main.dispatchEvent(new Event("swapped"));
  };

  const chooseAll = () => main.querySelectorAll(".variants").forEach(choose);
  main.addEventListener("change", chooseAll);
  main.addEventListener("drawn", chooseAll);
  window.addEventListener("resize", chooseAll);
}
