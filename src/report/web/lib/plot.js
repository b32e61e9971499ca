// Scales, and the axes that SVG charts share.
import { svg } from "./dom.js";

/**
 * @typedef {object} Scale
 * @property {(value: number) => number} place
 * @property {number[]} ticks
 */

export const MARGIN = { left: 60, right: 16, top: 10, bottom: 24 };

/**
 * The least of 1, 2 or 5 times a power of ten that is no smaller.
 * @param {number} step
 */
export function roundStep(step) {
  const power = 10 ** Math.floor(Math.log10(step));
  return power * ([1, 2, 5].find((factor) => factor * power >= step) ?? 10);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} step
 */
export function ticksBetween(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/**
 * From zero.
 * @param {number} high
 * @param {[number, number]} pixels
 * @param {number} spacing The fewest pixels between ticks.
 * @param {boolean} toTick Whether it goes on to the next tick.
 * @returns {Scale}
 */
export function linearScale(high, [from, to], spacing, toTick = false) {
  const step = roundStep((high || 1) / Math.max(Math.abs(to - from) / spacing, 1));
  const end = toTick ? Math.ceil((high || 1) / step) * step : high || 1;
  return { place: (v) => from + (v / end) * (to - from), ticks: ticksBetween(0, end, step) };
}

/**
 * Over whole powers of ten.
 * @param {number} low
 * @param {number} high
 * @param {[number, number]} pixels
 * @param {number} spacing
 * @returns {Scale}
 */
export function logScale(low, high, [from, to], spacing) {
  const first = Math.floor(Math.log10(low));
  const last = Math.ceil(Math.log10(high));
  const step = Math.ceil(((last - first) * spacing) / Math.abs(to - from));
  return {
    place: (value) => from + ((Math.log10(value) - first) / (last - first)) * (to - from),
    ticks: ticksBetween(first, last, step).map((power) => 10 ** power),
  };
}

/**
 * @param {number} width
 * @param {number} height
 * @returns {{ across: [number, number], up: [number, number] }}
 */
export function plotArea(width, height) {
  const { left, right, top, bottom } = MARGIN;
  return { across: [left, width - right], up: [height - bottom, top] };
}

/**
 * An empty chart, with its grid and the labels of its ticks.
 * @param {{ width: number, height: number, label: string }} frame
 * @param {Scale & { format: import("./format.js").Format }} x
 * @param {Scale & { format: import("./format.js").Format }} y
 */
export function plot({ width, height, label }, x, y) {
  const { across, up } = plotArea(width, height);
  const rows = y.ticks.flatMap((tick) => {
    const at = y.place(tick);
    return [
      svg("path", { class: "grid", d: `M${across[0]} ${at}H${across[1]}` }),
      svg("text", { x: across[0] - 8, y: at + 4, "text-anchor": "end" }, y.format(tick)),
    ];
  });
  const marks = x.ticks.flatMap((tick) => {
    const at = x.place(tick);
    return [
      svg("path", { class: "grid", d: `M${at} ${up[0]}v4` }),
      svg("text", { x: at, y: height - 7, "text-anchor": "middle" }, x.format(tick)),
    ];
  });
  const attributes = { class: "plot", width, height, role: "img", "aria-label": label };
  return svg("svg", attributes, rows, marks);
}
