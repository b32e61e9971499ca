// Where a history's commits and values lie on the chart.
import { change, tersely } from "../lib/format.js";
import { roundStep, ticksBetween } from "../lib/plot.js";
import { formatOf } from "./words.js";

/** @typedef {import("./history.js").Line} Line */
/** @typedef {{ first: number, last: number }} Window The commits in view. */

const TICK_SPACING = 44;
// Noisy values further than this from their level do not stretch the axis.
const DEVIATIONS_SHOWN = 8;

/**
 * @param {Line} line
 * @param {Window} window
 */
function levelsWithin(line, { first, last }) {
  return line.stretches.flatMap(({ levels }) =>
    levels.filter((level) => level.last >= first && level.first <= last),
  );
}

/**
 * @param {Line} line
 * @param {Window} window
 * @returns {number[]} Its least and greatest value, or nothing.
 */
function extentOf(line, window) {
  const levels = levelsWithin(line, window).map(({ value }) => value);
  const [floor, ceiling] = [Math.min(...levels), Math.max(...levels)];
  const values = line.stretches
    .flatMap(({ points, noise }) => {
      const reach = noise && levels.length ? Math.max(DEVIATIONS_SHOWN * noise, 0.05) : Infinity;
      const isNear = (/** @type {number} */ value) =>
        reach === Infinity ||
        (value >= floor - Math.abs(floor) * reach && value <= ceiling + Math.abs(ceiling) * reach);
      // The very last may be the start of a step.
      return points
        .filter(
          ({ commit, value }, i) =>
            commit >= window.first &&
            commit <= window.last &&
            (i === points.length - 1 || isNear(value)),
        )
        .map(({ value }) => value);
    })
    .concat(levels);
  return values.length
    ? [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))]
    : [];
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function logTicks(low, high, most) {
  const powers = ticksBetween(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)), 1);
  const found = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]].map((factors) =>
    powers
      .flatMap((power) => factors.map((factor) => factor * 10 ** power))
      .filter((tick) => tick >= low && tick <= high),
  );
  const ticks = found.find(({ length }) => length <= most) ?? found[3];
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / most) === 0);
}

/**
 * Suits lines that lie far apart.
 * @param {Line[]} lines
 * @param {Window} window
 */
export function needsLog(lines, window) {
  const ends = lines.flatMap((line) => extentOf(line, window));
  return Math.min(...ends) > 0 && Math.max(...ends) > 8 * Math.min(...ends);
}

/**
 * @param {Line[]} lines
 * @param {Window} window
 * @param {string} mode "Linear", "Log", or "Relative" to each line's first level in view.
 * @param {[number, number]} pixels
 */
export function valueScale(lines, window, mode, [bottom, top]) {
  const isRelative = mode === "Relative";
  const bases = new Map(
    lines.map((line) => [line, (isRelative && levelsWithin(line, window)[0]?.value) || 1]),
  );
  const ends = lines.flatMap((line) =>
    extentOf(line, window).map((end) => end / (bases.get(line) ?? 1)),
  );
  const [least, most] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [0, 1];
  const isLog = mode === "Log" && least > 0;
  const warp = isLog ? Math.log : (/** @type {number} */ value) => value;
  const narrowest = isLog ? 0.04 : 0.04 * Math.abs(most) || 1;
  const room = Math.max(
    (warp(most) - warp(least)) * 0.08,
    (narrowest - (warp(most) - warp(least))) / 2,
  );
  const from = isLog || least < 0 ? warp(least) - room : Math.max(least - room, 0);
  const to = warp(most) + room;
  const [low, high] = isLog ? [Math.exp(from), Math.exp(to)] : [from, to];
  const rows = (bottom - top) / TICK_SPACING;
  const origin = isRelative ? 1 : 0;
  // Labels have three digits.
  const finest = isRelative ? 0 : 10 ** (Math.floor(Math.log10(Math.max(high, -low))) - 2);
  const step = roundStep(Math.max((high - low) / (rows + 2), finest));
  const ticks =
    isLog && high > 5 * low
      ? logTicks(low, high, rows + 1)
      : ticksBetween(low - origin, high - origin, step).map((tick) => tick + origin);
  /** @param {number} value */
  const place = (value) =>
    bottom + ((warp(isLog ? Math.max(value, 0) : value) - from) / (to - from)) * (top - bottom);
  const format = tersely(
    isRelative ? (value) => change(value - 1) : formatOf(lines[0]?.unit ?? ""),
  );
  return {
    ticks: ends.length ? ticks.map((tick) => ({ y: place(tick), text: format(tick) })) : [],
    /**
     * @param {Line} line
     * @param {number} value
     */
    place: (line, value) => Math.min(Math.max(place(value / (bases.get(line) ?? 1)), top), bottom),
  };
}

/**
 * Each commit has a slot of the same width, and lies in its middle.
 * @param {Window} window
 * @param {[number, number]} pixels
 */
export function commitScale({ first, last }, [left, right]) {
  const slot = (right - left) / (last - first + 1);
  return {
    slot,
    place: (/** @type {number} */ commit) => left + (commit - first + 0.5) * slot,
    at: (/** @type {number} */ x) =>
      Math.min(Math.max(first + Math.floor((x - left) / slot), first), last),
  };
}
