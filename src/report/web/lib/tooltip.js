// The page's one tooltip. It is a live region, so that what keys select is also read aloud.
import { byId, h } from "./dom.js";

/** @typedef {{ title: string, rows: [string, string][] }} Tip */

const GAP = 14;

/**
 * @param {Tip} tip
 * @param {number} x In the viewport.
 * @param {number} y
 */
export function showTooltip({ title, rows }, x, y) {
  const tooltip = byId("tooltip");
  const pairs = rows.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  tooltip.replaceChildren(h("strong", {}, title), h("dl", {}, pairs));
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = x + GAP + width < document.documentElement.clientWidth ? x + GAP : x - GAP - width;
  const top = y + GAP + height < innerHeight ? y + GAP : y - GAP - height;
  tooltip.style.translate = `${Math.max(left, 4)}px ${Math.max(top, 4)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * @param {HTMLElement} element
 * @param {(x: number, y: number) => Tip | null} tipAt Gets a place within the element.
 */
export function addTooltip(element, tipAt) {
  element.addEventListener("pointermove", (event) => {
    const box = element.getBoundingClientRect();
    const tip = tipAt(event.clientX - box.left, event.clientY - box.top);
    if (tip) showTooltip(tip, event.clientX, event.clientY);
    else hideTooltip();
  });
  element.addEventListener("pointerleave", hideTooltip);
  element.addEventListener("blur", hideTooltip);
}
