// Rows of bars over time, which the pointer or the keys zoom, move and choose from.
import { button, drawnBox, h } from "./dom.js";
import { TimeWindow } from "./time-window.js";
import { Painter, ROW, RULER, firstAfter, momentText } from "./timeline-drawing.js";
import { addTooltip, hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {import("./timeline-drawing.js").Bar} Bar */

const KEYS = "Keys: + and − zoom, ← and → move, N and P step through bars, ↑ and ↓ change row, "
  + "Enter opens, 0 shows all.";
const LABEL = `Timeline. ${KEYS}`;
const REACH = 3; // pixels by which the pointer may miss a bar

/** @template {Bar} T */
class Timeline {
  /**
   * @param {import("./timeline-drawing.js").Row<T>[]} rows
   * @param {(bar: T) => import("./tooltip.js").Tip} describe
   * @param {(bar: T) => string | null} linkOf
   */
  constructor(rows, describe, linkOf) {
    this.rows = rows;
    this.describe = describe;
    this.linkOf = linkOf;
    const end = Math.max(...rows.map(({ bars }) => bars.reduce((e, b) => Math.max(e, b.end), 0)));
    this.view = new TimeWindow(end, () => this.drawSoon());
    this.size = { width: 0, height: RULER + rows.length * ROW, gutter: 0 };
    this.range = h("output", { "aria-label": "Time in view" });
    this.canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": LABEL });
    /** @type {{ row: number, index: number } | null} */
    this.chosen = null;
    this.frame = 0;
  }

  /** @param {number} width */
  resize(width) {
    const longest = Math.max(...this.rows.map(({ label }) => label.length));
    this.size = { ...this.size, width, gutter: Math.min(longest * 6.4 + 12, width / 4) };
    this.draw();
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { chosen, view: { start, length } } = this;
    const painter = new Painter(this.canvas, this.view, this.size);
    painter.ruler();
    this.rows.forEach((row, index) => painter.row(row, index));
    if (chosen) painter.outline(this.rows[chosen.row].bars[chosen.index], chosen.row);
    const ends = [start, start + length].map((at) => momentText(at, length / 100, start + length));
    this.range.value = ends.join(" to ");
  }

  /** @param {number} pixels */
  shareOf(pixels) {
    return pixels / (this.size.width - this.size.gutter);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  barAt(x, y) {
    const bars = this.rows[Math.floor((y - RULER) / ROW)]?.bars ?? [];
    const moment = this.view.start + this.shareOf(x - this.size.gutter) * this.view.length;
    const reach = this.shareOf(REACH) * this.view.length;
    const next = firstAfter(bars, moment);
    if (x < this.size.gutter - REACH) return null;
    if (bars[next - 1]?.end + reach >= moment) return bars[next - 1];
    return bars[next]?.start - reach <= moment ? bars[next] : null;
  }

  /** @param {T} bar Follows its link or, if it has none, fills the view with it. */
  open(bar) {
    const link = this.linkOf(bar);
    const length = bar.end - bar.start;
    if (link) location.hash = link;
    else this.view.show(bar.start - length * 0.05, length * 1.1);
  }

  /**
   * @param {number} rows
   * @param {number} bars
   */
  step(rows, bars) {
    const { view, chosen, size } = this;
    const row = chosen ? Math.min(Math.max(chosen.row + rows, 0), this.rows.length - 1) : 0;
    const all = this.rows[row].bars;
    const moment = chosen ? this.rows[chosen.row].bars[chosen.index].start : view.start;
    const wanted = chosen?.row === row ? chosen.index + bars : firstAfter(all, moment) - 1;
    const index = Math.min(Math.max(wanted, 0), all.length - 1);
    const bar = all[index];
    this.chosen = { row, index };
    const isSeen = view.shareOf(bar.end) > 0 && view.shareOf(bar.start) < 1;
    view.show(isSeen ? view.start : bar.start - view.length / 4, view.length);
    const box = this.canvas.getBoundingClientRect();
    const x = size.gutter + Math.max(view.shareOf(bar.start), 0) * (size.width - size.gutter);
    showTooltip(this.describe(bar), box.left + x, box.top + RULER + (row + 0.6) * ROW);
  }

  listenToKeys() {
    const { view } = this;
    const actions = new Map(Object.entries({
      "+": () => view.zoom(2),
      "=": () => view.zoom(2),
      "-": () => view.zoom(0.5),
      "0": () => view.showAll(),
      arrowleft: () => view.pan(-0.2),
      arrowright: () => view.pan(0.2),
      arrowup: () => this.step(-1, 0),
      arrowdown: () => this.step(1, 0),
      n: () => this.step(0, 1),
      p: () => this.step(0, -1),
      enter: () => this.chosen && this.open(this.rows[this.chosen.row].bars[this.chosen.index]),
      escape: () => {
        this.chosen = null;
        this.drawSoon();
      },
    }));
    this.canvas.addEventListener("keydown", (event) => {
      const action = actions.get(event.key.toLowerCase());
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      hideTooltip();
      action();
    });
  }

  listenToPointer() {
    const { canvas, view } = this;
    let pressedAt = 0;
    let lastX = 0;
    let isDragging = false;
    canvas.addEventListener("pointerdown", (event) => {
      pressedAt = lastX = event.clientX;
      isDragging = false;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      isDragging = isDragging || Math.abs(event.clientX - pressedAt) > REACH;
      view.pan(this.shareOf(lastX - event.clientX));
      lastX = event.clientX;
    });
    canvas.addEventListener("click", (event) => {
      const bar = this.barAt(event.offsetX, event.offsetY);
      if (bar && !isDragging) this.open(bar);
    });
    addTooltip(canvas, (x, y) => {
      const bar = this.barAt(x, y);
      canvas.classList.toggle("on-bar", Boolean(bar));
      return bar && this.describe(bar);
    });
  }

  // A plain wheel is left to scroll the page. A pinch arrives as a wheel with Ctrl.
  listenToWheel() {
    this.canvas.addEventListener("wheel", (event) => {
      const zooms = event.ctrlKey || event.metaKey;
      if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      const pivot = Math.max(this.shareOf(event.offsetX - this.size.gutter), 0);
      if (zooms) this.view.zoom(2 ** Math.min(Math.max(-event.deltaY / 50, -1), 1), pivot);
      else this.view.pan(this.shareOf(event.deltaX));
    }, { passive: false });
  }
}

/**
 * @template {Bar} T
 * @param {import("./timeline-drawing.js").Row<T>[]} rows None may be empty.
 * @param {(bar: T) => import("./tooltip.js").Tip} describe
 * @param {(bar: T) => string | null} linkOf
 */
export function timeline(rows, describe, linkOf) {
  const chart = new Timeline(rows, describe, linkOf);
  chart.listenToKeys();
  chart.listenToPointer();
  chart.listenToWheel();
  const box = drawnBox(chart.size.height, (_, width) => chart.resize(width));
  box.append(chart.canvas);
  const controls = [
    chart.range,
    button("−", () => chart.view.zoom(0.5), { "aria-label": "Zoom out" }),
    button("+", () => chart.view.zoom(2), { "aria-label": "Zoom in" }),
    button("All", () => chart.view.showAll()),
  ];
  const hints = [
    h("span", { class: "for-pointer" }, "Drag to move, Ctrl and scroll to zoom, click to open."),
    h("span", { class: "for-keys" }, KEYS),
  ];
  const footer = h("footer", {}, h("p", {}, hints), h("div", {}, controls));
  return h("div", { class: "timeline" }, box, footer);
}
