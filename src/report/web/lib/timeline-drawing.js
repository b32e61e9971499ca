// Painting a timeline. The work is bounded by the bars in view, and the painting by the pixels.
import { freshContext, h, themed } from "./dom.js";
import { roundStep, ticksBetween } from "./plot.js";

/** @typedef {import("./time-window.js").TimeWindow} TimeWindow */

/**
 * @typedef {object} Bar
 * @property {number} start
 * @property {number} end
 * @property {string} label
 * @property {string} color A CSS variable's name, without its dashes.
 * @property {boolean} isEstimate It is hatched.
 */

/**
 * @template {Bar} T
 * @typedef {object} Row
 * @property {string} label
 * @property {T[]} bars In order of start.
 * @property {boolean} [startsPart] A line sets it off from the row above.
 */

export const RULER = 24;
export const ROW = 28;
const BAR = 22;

/**
 * The index of the first bar that starts after a moment.
 * @param {Bar[]} bars
 * @param {number} moment
 */
export function firstAfter(bars, moment) {
  let low = 0;
  for (let high = bars.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (bars[middle].start <= moment) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * With as many decimals as tell neighbouring ticks apart.
 * @param {number} ns
 * @param {number} step
 * @param {number} largest
 */
export function momentText(ns, step, largest) {
  const power = Math.min(Math.max(Math.floor(Math.log10(largest) / 3), 0), 3);
  const decimals = Math.max(3 * power - Math.floor(Math.log10(step) + 1e-9), 0);
  return `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {CanvasRenderingContext2D} context */
function hatching(context) {
  const tile = h("canvas", { width: 6, height: 6 });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.strokeStyle = "#ffffff80";
  pen.lineWidth = 1.5;
  pen.stroke(new Path2D("M-1 7L7-1M-1 1L1-1M5 7L7 5"));
  return context.createPattern(tile, "repeat") ?? "transparent";
}

export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {TimeWindow} view
   * @param {{ width: number, height: number, gutter: number }} size
   */
  constructor(canvas, view, size) {
    this.context = freshContext(canvas, size.width, size.height);
    this.view = view;
    this.size = size;
    this.hatching = hatching(this.context);
    /** @type {Map<string, string>} */
    this.colors = new Map();
  }

  /** @param {string} name */
  use(name) {
    const color = this.colors.get(name) ?? themed(name);
    this.colors.set(name, color);
    this.context.fillStyle = color;
  }

  /** @param {number} moment */
  place(moment) {
    const { width, gutter } = this.size;
    return gutter + Math.min(Math.max(this.view.shareOf(moment), 0), 1) * (width - gutter);
  }

  ruler() {
    const { context, view, size } = this;
    const end = view.start + view.length;
    const step = roundStep((view.length * 100) / Math.max(size.width - size.gutter, 100));
    for (const tick of ticksBetween(view.start, end, step)) {
      const x = Math.round(this.place(tick));
      const text = momentText(tick, step, end);
      this.use("rule");
      context.fillRect(x, 4, 1, size.height);
      this.use("muted");
      if (x + 5 + context.measureText(text).width < size.width) context.fillText(text, x + 5, 11);
    }
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   */
  fitText(text, x, y, room) {
    let shown = text.slice(0, room / 4);
    const excess = this.context.measureText(shown).width / room;
    if (excess > 1 || shown !== text) {
      shown = `${shown.slice(0, Math.max(shown.length / Math.max(excess, 1) - 2, 0))}…`;
    }
    if (shown.length > 3 || shown === text) this.context.fillText(shown, x, y, room);
  }

  /**
   * @param {Bar} bar
   * @param {number} left
   * @param {number} width
   * @param {number} top
   */
  bar(bar, left, width, top) {
    this.use(bar.color);
    this.context.fillRect(left, top, width, BAR);
    if (bar.isEstimate) {
      this.context.fillStyle = this.hatching;
      this.context.fillRect(left, top, width, BAR);
    }
    if (width < 30) return;
    this.use("on-bar");
    this.fitText(bar.label, left + 5, top + BAR / 2 + 0.5, width - 10);
  }

  /**
   * Of the bars that are narrower than a pixel, each pixel shows its longest.
   * @param {Row<Bar>} row
   * @param {number} index
   */
  row({ label, bars, startsPart }, index) {
    const top = RULER + index * ROW + (ROW - BAR) / 2;
    const end = firstAfter(bars, this.view.start + this.view.length);
    /** @type {Bar[]} */
    const slivers = [];
    this.use("muted");
    if (startsPart) this.context.fillRect(0, RULER + index * ROW - 1, this.size.width, 1);
    this.fitText(label, 0, top + BAR / 2, this.size.gutter - 6);
    for (let i = Math.max(firstAfter(bars, this.view.start) - 1, 0); i < end; i++) {
      const bar = bars[i];
      if (bar.end < this.view.start) continue;
      const left = this.place(bar.start);
      const width = this.place(bar.end) - left;
      const rival = slivers[Math.floor(left)];
      if (width >= 1) this.bar(bar, left, width > 4 ? width - 1 : width, top);
      else if (!rival || bar.end - bar.start > rival.end - rival.start) {
        slivers[Math.floor(left)] = bar;
      }
    }
    slivers.forEach((bar, pixel) => this.bar(bar, pixel, 1, top));
  }

  /**
   * @param {Bar} bar
   * @param {number} index Of its row.
   */
  outline(bar, index) {
    const left = this.place(bar.start);
    this.context.strokeStyle = themed("text");
    this.context.lineWidth = 2;
    this.context.strokeRect(left - 1, RULER + index * ROW + 2, this.place(bar.end) - left + 1, 24);
  }
}
