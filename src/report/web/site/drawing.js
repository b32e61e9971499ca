// Paints a history: axes, releases, lines, changes and failures.
import { themed } from "../lib/dom.js";
import { commits } from "./data.js";
import { commitScale, valueScale } from "./scales.js";
import { colorOf, day, short, toneOf } from "./words.js";

/** @typedef {import("./history.js").Line} Line */
/** @typedef {CanvasRenderingContext2D} Context */

/**
 * @typedef {object} Scene
 * @property {Line[]} lines
 * @property {import("./data.js").Change[]} changes
 * @property {import("./history.js").Failure[]} failures
 * @property {import("./scales.js").Window} window
 * @property {string} mode Of the value scale.
 * @property {number} selected A commit, or NaN.
 */

/** @typedef {ReturnType<typeof frameOf>} Frame */

const TONES = { bad: "bad", good: "good", warn: "warn", plain: "old" };

/**
 * @param {Scene} scene
 * @param {number} width
 * @param {number} height
 */
export function frameOf({ lines, window, mode }, width, height) {
  const [left, right, top, bottom] = [58, width - 4, 22, height - 38];
  const y = valueScale(lines, window, mode, [bottom, top]);
  return { left, right, top, bottom, x: commitScale(window, [left, right]), y };
}

/**
 * @param {Context} context
 * @param {string} color
 * @param {number[]} ends
 * @param {number[]} dashes
 */
function rule(context, color, [x1, y1, x2, y2], dashes = []) {
  const crisp = (/** @type {number} */ at) => Math.round(at) + 0.5;
  context.strokeStyle = themed(color);
  context.lineWidth = 1;
  context.setLineDash(dashes);
  context.beginPath();
  context.moveTo(crisp(x1), crisp(y1));
  context.lineTo(crisp(x2), crisp(y2));
  context.stroke();
  context.setLineDash([]);
}

/**
 * @param {Context} context
 * @param {Scene} scene
 * @param {Frame} frame
 */
function drawAxes(context, { window }, { left, right, bottom, x, y }) {
  context.fillStyle = themed("muted");
  context.textAlign = "right";
  for (const tick of y.ticks) {
    rule(context, "rule", [left, tick.y, right, tick.y]);
    context.fillText(tick.text, left - 8, tick.y, left - 8);
  }
  rule(context, "old", [left, bottom, right, bottom]);
  context.textAlign = "center";
  const stride = Math.ceil(104 / x.slot);
  let said = "";
  for (
    let commit = window.first + Math.floor(stride / 2);
    commit <= window.last;
    commit += stride
  ) {
    const [at, date] = [x.place(commit), day(commits[commit].date)];
    if (at > right - 34) break;
    rule(context, "old", [at, bottom, at, bottom + 4]);
    context.fillText(short(commits[commit].hash), at, bottom + 14);
    if (date !== said) context.fillText((said = date), at, bottom + 29);
  }
}

/**
 * Where labels crowd, the later release keeps its own.
 * @param {Context} context
 * @param {Scene} scene
 * @param {Frame} frame
 */
function drawReleases(context, { window }, { left, right, top, bottom, x }) {
  context.fillStyle = themed("text");
  context.textAlign = "left";
  for (let commit = window.last, free = right + 12; commit >= window.first; commit--) {
    const { release } = commits[commit];
    if (!release) continue;
    const at = x.place(commit);
    const width = Math.min(context.measureText(release).width, 120);
    const start = Math.max(Math.min(at - width / 2, right - width), left);
    const fits = start + width + 10 <= free;
    rule(context, "old", [at, top - 5, at, fits ? bottom : top], [2, 3]);
    if (fits) context.fillText(release, (free = start), top - 13, width);
  }
}

/**
 * @param {Context} context
 * @param {Line} line
 * @param {Line["stretches"][0]} stretch
 * @param {Pick<Frame, "x" | "y">} frame
 */
function drawLevels(context, line, { levels }, { x, y }) {
  context.beginPath();
  levels.forEach(({ first, last, value }, i) => {
    const at = y.place(line, value);
    context.lineTo(x.place(i ? first - 0.5 : first), at);
    context.lineTo(x.place(i + 1 < levels.length ? levels[i + 1].first - 0.5 : last), at);
  });
  context.stroke();
}

/**
 * Points on other branches are hollow. Outliers lie on the edge of the chart.
 * @param {Context} context
 * @param {Line} line
 * @param {Line["stretches"][0]} stretch
 * @param {Scene} scene
 * @param {Frame} frame
 */
function drawPoints(context, line, { points, noise, judgesAll }, { window }, { x, y }) {
  const radius = Math.min(Math.max(x.slot / 4, points.length < 30 ? 2.2 : 1.3), 3);
  context.lineWidth = 1;
  for (const { commit, value, margin } of points) {
    const isAside = commits[commit].offLine && !judgesAll;
    if (commit < window.first || commit > window.last) continue;
    const at = x.place(commit);
    if (margin && x.slot >= 5) {
      const [high, low] = [y.place(line, value + margin), y.place(line, value - margin)];
      context.globalAlpha = 0.22;
      context.fillRect(at - 1, high, 2, low - high);
    }
    context.globalAlpha = noise && x.slot < 12 ? 0.45 : 1;
    context.beginPath();
    context.arc(at, y.place(line, value), isAside ? 3 : radius, 0, 2 * Math.PI);
    if (isAside) context.stroke();
    else context.fill();
  }
  context.globalAlpha = 1;
}

/**
 * @param {Context} context
 * @param {import("./data.js").Change} change
 * @param {Line} line
 * @param {Frame} frame
 */
function drawChange(context, change, line, { x, y }) {
  const [old, fresh] = [y.place(line, change.before), y.place(line, change.after)];
  context.fillStyle = context.strokeStyle = themed(TONES[toneOf(change)]);
  if (change.kind === "drift") {
    context.lineWidth = 1.5;
    context.setLineDash([5, 4]);
    context.beginPath();
    context.moveTo(x.place(change.from), old);
    context.lineTo(x.place(change.to), fresh);
    context.stroke();
    context.setLineDash([]);
  }
  const at = x.place(change.at - (change.kind === "step" ? 0.5 : 0));
  const up = change.after > change.before ? -1 : 1;
  context.beginPath();
  context.moveTo(at, fresh + up * 12);
  context.lineTo(at - 5, fresh + up * 4);
  context.lineTo(at + 5, fresh + up * 4);
  context.fill();
}

/**
 * @param {Context} context
 * @param {Scene} scene
 * @param {Frame} frame
 */
function drawFailures(context, { failures }, { top, bottom, x }) {
  context.fillStyle = themed("bad");
  const failed = new Set(failures.flatMap((failure) => failure.commits));
  for (const first of failed) {
    if (failed.has(first - 1)) continue;
    let end = first;
    while (failed.has(end)) end++;
    const left = x.place(first - 0.5);
    const width = Math.max((end - first) * x.slot, 2);
    context.globalAlpha = 0.09;
    context.fillRect(left, top, width, bottom - top);
    context.globalAlpha = 1;
    context.fillRect(left, bottom - 4, width, 4);
  }
}

/**
 * @param {Context} context
 * @param {Scene} scene
 * @param {Frame} frame
 */
export function drawHistory(context, scene, frame) {
  const { left, right, top, bottom, x } = frame;
  drawAxes(context, scene, frame);
  drawReleases(context, scene, frame);
  context.save();
  context.beginPath();
  context.rect(left, 0, right - left, bottom + 4);
  context.clip();
  drawFailures(context, scene, frame);
  const starts = scene.lines.flatMap(({ stretches }) =>
    stretches.slice(1).map(({ points }) => points[0].commit),
  );
  for (const at of new Set(starts))
    rule(context, "warn", [x.place(at - 0.5), top, x.place(at - 0.5), bottom], [6, 4]);
  if (scene.selected >= 0)
    rule(context, "accent", [x.place(scene.selected), top, x.place(scene.selected), bottom]);
  scene.lines.forEach((line, i) => {
    context.fillStyle = context.strokeStyle = themed(colorOf(i));
    for (const stretch of line.stretches) {
      drawPoints(context, line, stretch, scene, frame);
      context.lineWidth = 1.75;
      drawLevels(context, line, stretch, frame);
    }
  });
  for (const change of scene.changes) {
    const line = scene.lines.find(
      (each) => each.case === change.case && each.target === change.target,
    );
    if (line && change.value) drawChange(context, change, line, frame);
  }
  context.restore();
}

/**
 * The whole history in small, with the part in view marked.
 * @param {Context} context
 * @param {Scene} scene
 * @param {import("./scales.js").Window} whole
 * @param {[number, number]} across
 * @param {number} height
 */
export function drawOverview(context, { lines, mode, window }, whole, across, height) {
  const x = commitScale(whole, across);
  const y = valueScale(lines, whole, mode, [height - 3, 3]);
  context.fillStyle = themed("page");
  context.fillRect(across[0], 0, across[1] - across[0], height);
  lines.forEach((line, i) => {
    context.strokeStyle = themed(colorOf(i));
    for (const stretch of line.stretches) drawLevels(context, line, stretch, { x, y });
  });
  const [left, right] = [x.place(window.first - 0.5), x.place(window.last + 0.5)];
  context.fillStyle = context.strokeStyle = themed("accent");
  context.strokeRect(Math.round(left) + 0.5, 0.5, Math.round(right - left), height - 1);
  context.globalAlpha = 0.1;
  context.fillRect(left, 0, right - left, height);
}
