// Pans and zooms the diagrams, and keeps their lit parts in view.
"use strict";

{
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  /** At less, a label would be smaller than 9.5 px. */
  const LEAST_LEGIBLE = 0.87;
  const [LEAST_ZOOM, MOST_ZOOM, ZOOM_STEP] = [0.3, 3, 1.25];
  const WHEEL_PIXELS_FOR_A_STEP = 100;
  /** A pointer that moves by fewer pixels clicks. */
  const LEAST_DRAG = 4;
  const MARGIN = 16;

  /**
   * By the name of the automaton, so that it outlasts a drawing. With no zoom, the diagram fits as far as it stays legible.
   * @type {Map<string, { zoom?: number, left?: number, top?: number }>}
   */
  const cameras = new Map();

  /** @param {Element} viewport */
  const pictureIn = (viewport) => /** @type {SVGSVGElement} */ (viewport.firstElementChild);

  /** @param {Element} viewport */
  const cameraOf = (viewport) => {
    const name = pictureIn(viewport).ariaLabel ?? "";
    const camera = cameras.get(name) ?? {};
    cameras.set(name, camera);
    return camera;
  };

  /** @param {Element} viewport */
  const zoomOf = (viewport) => pictureIn(viewport).width.baseVal.value / pictureIn(viewport).viewBox.baseVal.width;

  /** @param {Element} viewport */
  const fitting = (viewport) => Math.min(1, (viewport.clientWidth - 1) / pictureIn(viewport).viewBox.baseVal.width);

  /** @param {Element} viewport @param {number} zoom */
  const scale = (viewport, zoom) => {
    const picture = pictureIn(viewport);
    picture.setAttribute("width", String(picture.viewBox.baseVal.width * zoom));
    picture.setAttribute("height", String(picture.viewBox.baseVal.height * zoom));
    picture.classList.toggle("overview", zoom < LEAST_LEGIBLE);
    picture.style.setProperty("--zoom", String(zoom));
  };

  /** Keeps the point of the window where it is. @param {Element} viewport @param {number} wanted @param {DOMPoint} point */
  const zoomAt = (viewport, wanted, point) => {
    const placing = () => pictureIn(viewport).getScreenCTM() ?? undefined;
    const anchor = point.matrixTransform(placing()?.inverse());
    scale(viewport, (cameraOf(viewport).zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, wanted))));
    const moved = anchor.matrixTransform(placing());
    viewport.scrollBy(moved.x - point.x, moved.y - point.y);
  };

  /** Scrolls the box, and no other, as little as it takes. @param {Element} box @param {Element} part */
  const bringIn = (box, part) => {
    const [inner, { left, top }] = [part.getBoundingClientRect(), box.getBoundingClientRect()];
    const shift = (/** @type {number} */ start, /** @type {number} */ size, /** @type {number} */ room) =>
      Math.min(start - MARGIN, Math.max(0, start + size + MARGIN - room));
    box.scrollBy(shift(inner.left - left, inner.width, box.clientWidth), shift(inner.top - top, inner.height, box.clientHeight));
  };

  const arrange = () => {
    const viewports = [...main.querySelectorAll(".viewport")];
    // A figure is as wide as its diagram, so the room is measured with all at their real size.
    const places = viewports.map((viewport) => ({ ...cameraOf(viewport) }));
    viewports.forEach((viewport, index) => scale(viewport, places[index]?.zoom ?? 1));
    viewports.forEach((viewport, index) => {
      const { zoom, left, top } = places[index] ?? {};
      scale(viewport, zoom ?? Math.max(LEAST_LEGIBLE, fitting(viewport)));
      const first = viewport.querySelector(".mode");
      if (left !== undefined) viewport.scrollTo(left, top ?? 0);
      else if (first) bringIn(viewport, first);
    });
  };

  main.addEventListener("drawn", arrange);
  window.addEventListener("resize", arrange);

  main.addEventListener("lit", () => {
    for (const box of main.querySelectorAll(".viewport, .commands")) {
      // Where not all fits, the box that the step leads to matters most.
      for (const part of [...box.querySelectorAll(".edge.lit"), ...box.querySelectorAll(".mode.lit")]) bringIn(box, part);
    }
    const figure = main.querySelector(".edge.lit")?.closest("figure");
    const part = figure?.querySelector(".mode.lit") ?? figure?.querySelector(".edge.lit");
    const aside = part?.closest("aside");
    if (part && aside) bringIn(aside, part);
    else part?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });

  /** @param {Event} event */
  const viewportOf = (event) => (event.target instanceof Element ? event.target.closest(".viewport") : null);

  main.addEventListener("scroll", (event) => {
    const viewport = viewportOf(event);
    if (viewport) Object.assign(cameraOf(viewport), { left: viewport.scrollLeft, top: viewport.scrollTop });
  }, { capture: true });

  /** @param {Event} event @param {string | null | undefined} how */
  const zoomFigure = (event, how) => {
    const viewport = event.target instanceof Element ? event.target.closest("figure")?.querySelector(".viewport") : null;
    if (!viewport || !how) return;
    const { left, top, width, height } = viewport.getBoundingClientRect();
    const wanted = how === "fit" ? fitting(viewport) : zoomOf(viewport) * (how === "in" ? ZOOM_STEP : 1 / ZOOM_STEP);
    zoomAt(viewport, wanted, new DOMPoint(left + width / 2, top + height / 2));
  };

  main.addEventListener("click", (event) => {
    if (event.target instanceof Element) zoomFigure(event, event.target.getAttribute("data-zoom"));
  });

  main.addEventListener("keydown", (event) => {
    /** @type {Record<string, string>} */
    const keys = { "+": "in", "=": "in", "-": "out", 0: "fit" };
    if (!event.ctrlKey && !event.metaKey && !(event.target instanceof HTMLSelectElement)) zoomFigure(event, keys[event.key]);
  });

  // A pinch on a touchpad comes as a wheel with Ctrl.
  main.addEventListener("wheel", (event) => {
    const viewport = viewportOf(event);
    if (!viewport || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    const factor = ZOOM_STEP ** (-event.deltaY / WHEEL_PIXELS_FOR_A_STEP);
    zoomAt(viewport, zoomOf(viewport) * factor, new DOMPoint(event.clientX, event.clientY));
  }, { passive: false });

  // A finger pans by itself.
  main.addEventListener("pointerdown", (down) => {
    const viewport = viewportOf(down);
    const isOnScrollbar = down.target === viewport && viewport && (down.offsetX >= viewport.clientWidth || down.offsetY >= viewport.clientHeight);
    if (!viewport || down.button !== 0 || down.pointerType === "touch" || isOnScrollbar) return;
    const [left, top, drag] = [viewport.scrollLeft, viewport.scrollTop, new AbortController()];
    window.addEventListener("pointermove", ({ clientX, clientY }) => {
      const [across, downwards] = [clientX - down.clientX, clientY - down.clientY];
      if (Math.hypot(across, downwards) >= LEAST_DRAG && !viewport.classList.contains("panning")) {
        viewport.classList.add("panning");
        // The click that ends a drag then goes to the viewport, and picks nothing.
        viewport.setPointerCapture(down.pointerId);
      }
      if (viewport.classList.contains("panning")) viewport.scrollTo(left - across, top - downwards);
    }, drag);
    const end = () => {
      drag.abort();
      viewport.classList.remove("panning");
    };
    for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, end, drag);
  });
}
