// The history chart's response to pointers and keys.
import { button, drawnBox, freshContext, h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { addTooltip, hideTooltip } from "../lib/tooltip.js";
import { drawHistory, drawOverview, frameOf } from "./drawing.js";
import { commitScale } from "./scales.js";

const HEIGHT = 400;
const OVERVIEW_HEIGHT = 40;
const LEAST_DRAG = 6;
const FEWEST_COMMITS = 3;
const MARKS = [
  ["bad", "▲", "regressed"],
  ["good", "▼", "improved"],
  ["bad", "▬", "failed"],
  ["warn", "╎", "not comparable"],
];

export class Chart {
  /**
   * @param {import("./drawing.js").Scene} scene
   * @param {import("./scales.js").Window} whole
   * @param {(commit: number) => import("../lib/tooltip.js").Tip} tipAt
   * @param {() => void} moved Called when the window or the selection has changed.
   */
  constructor(scene, whole, tipAt, moved) {
    this.scene = scene;
    this.whole = whole;
    this.moved = moved;
    this.frame = frameOf(scene, 600, HEIGHT);
    const label = "History. Arrows select a commit, plus and minus zoom, and 0 shows all.";
    this.canvas = h("canvas", { tabindex: 0, role: "img", "aria-label": label });
    this.small = h("canvas", { "aria-hidden": "true" });
    this.band = h("div", { class: "band", hidden: true });
    this.extent = h("output");
    this.box = drawnBox(HEIGHT, () => this.draw());
    this.box.append(this.canvas, this.band);
    this.overview = h(
      "div",
      { class: "drawn overview", "--height": `${OVERVIEW_HEIGHT}px` },
      this.small,
    );
    const zooms = [
      button("−", () => this.zoom(2), { "aria-label": "Zoom out" }),
      button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
      button("All", () => this.show(whole.first, whole.last)),
    ];
    const marks = MARKS.map(([tone, sign, meaning]) =>
      h("span", {}, h("b", { class: tone }, sign), ` ${meaning}`),
    );
    const hint = h("p", {}, h("span", {}, "Drag to zoom; click a commit."), marks);
    const footer = h("footer", {}, hint, h("div", {}, this.extent, zooms));
    this.element = h("div", { class: "timeline history" }, this.box, this.overview, footer);
    addTooltip(this.canvas, (x) =>
      x < this.frame.left || !this.band.hidden ? null : tipAt(this.nearest(x)),
    );
    this.followPointer();
    this.followOverview();
    this.canvas.addEventListener("keydown", (event) => this.press(event));
  }

  draw() {
    const { scene, whole } = this;
    const width = this.box.clientWidth;
    const [shown, all] = [scene.window, whole].map(({ first, last }) => last - first + 1);
    this.extent.textContent = `${shown < all ? `${shown} of ` : ""}${plural(all, "commit")}`;
    this.element.classList.toggle("higher", scene.lines[0]?.better === "higher");
    this.overview.hidden = shown === all;
    if (!width) return;
    this.frame = frameOf(scene, width, HEIGHT);
    drawHistory(freshContext(this.canvas, width, HEIGHT), scene, this.frame);
    if (shown === all) return;
    const context = freshContext(this.small, width, OVERVIEW_HEIGHT);
    drawOverview(context, scene, whole, [this.frame.left, this.frame.right], OVERVIEW_HEIGHT);
  }

  /** The commits that have something to show, in order. */
  measured() {
    const { lines, failures } = this.scene;
    const points = lines.flatMap(({ stretches }) => stretches.flatMap((stretch) => stretch.points));
    const found = new Set([
      ...points.map(({ commit }) => commit),
      ...failures.flatMap(({ commits }) => commits),
    ]);
    return [...found].sort((a, b) => a - b);
  }

  /** @param {number} x */
  nearest(x) {
    const { first, last } = this.scene.window;
    const away = (/** @type {number} */ commit) => Math.abs(this.frame.x.place(commit) - x);
    const inView = this.measured().filter((commit) => commit >= first && commit <= last);
    return inView.reduce((a, b) => (away(a) < away(b) ? a : b), inView[0] ?? this.frame.x.at(x));
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const { whole } = this;
    const span = Math.min(
      Math.max(Math.round(to - from), FEWEST_COMMITS - 1),
      whole.last - whole.first,
    );
    const first = Math.min(Math.max(Math.round(from), whole.first), whole.last - span);
    this.scene.window = { first, last: first + span };
    this.draw();
    this.moved();
  }

  /**
   * @param {number} factor
   * @param {number} [pivot] By default the selected commit, or else the middle.
   */
  zoom(factor, pivot = this.scene.selected) {
    const { first, last } = this.scene.window;
    const about = pivot >= first && pivot <= last ? pivot : (first + last) / 2;
    const grow = factor > 1 ? 0.5 : 0;
    this.show(about - (about - first) * factor - grow, about + (last - about) * factor + grow);
  }

  /** @param {number} commit */
  select(commit) {
    const { first, last } = this.scene.window;
    const shift = commit < first ? commit - first : commit > last ? commit - last : 0;
    this.scene.selected = commit;
    this.show(first + shift, last + shift);
  }

  followPointer() {
    const { canvas, band } = this;
    let start = NaN;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      start = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", ({ offsetX }) => {
      band.hidden = !(Math.abs(offsetX - start) >= LEAST_DRAG);
      band.style.left = `${Math.min(start, offsetX)}px`;
      band.style.width = `${Math.abs(offsetX - start)}px`;
    });
    canvas.addEventListener("pointerup", ({ offsetX }) => {
      const { at } = this.frame.x;
      if (!band.hidden) this.show(at(Math.min(start, offsetX)), at(Math.max(start, offsetX)));
      else if (!Number.isNaN(start)) this.select(this.nearest(offsetX));
      hideTooltip();
    });
    canvas.addEventListener("lostpointercapture", () => {
      start = NaN;
      band.hidden = true;
    });
    canvas.addEventListener("dblclick", () => this.show(this.whole.first, this.whole.last));
    canvas.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.frame.x.at(event.offsetX));
      },
      { passive: false },
    );
  }

  followOverview() {
    /** @param {PointerEvent} event */
    const centre = ({ offsetX, buttons }) => {
      const { first, last } = this.scene.window;
      const middle = commitScale(this.whole, [this.frame.left, this.frame.right]).at(offsetX);
      if (buttons) this.show(middle - (last - first) / 2, middle + (last - first) / 2);
    };
    this.small.addEventListener("pointerdown", centre);
    this.small.addEventListener("pointermove", centre);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { selected } = this.scene;
    const measured = this.measured();
    const earlier = measured.filter((commit) => !(commit >= selected)).pop();
    const later = measured.find((commit) => !(commit <= selected));
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.select(earlier ?? selected),
      ArrowRight: () => this.select(later ?? selected),
      "+": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(this.whole.first, this.whole.last),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
