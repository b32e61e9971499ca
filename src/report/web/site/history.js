// A benchmark's history, from the file that site/history_data.c wrote.
import { h } from "../lib/dom.js";
import { data } from "./data.js";

/**
 * @typedef {object} PackedStretch Its figures are in multiples of `quantum`.
 * @property {?string} boundary Why it cannot be compared with the one before.
 * @property {string} origin
 * @property {number} noise
 * @property {boolean} judgesAll Even commits of other branches.
 * @property {number[]} runs Pairs of a first commit and a count.
 * @property {number} quantum
 * @property {number[]} rises From each value to the next, starting at 0.
 * @property {number[]} margins
 * @property {number[]} levels Triples of a first commit, a last one and a value.
 *
 * @typedef {{ case: number, target: number, value: string, unit: string, better: string }} Subject
 * @typedef {Subject & { stretches: ReturnType<typeof unpack>[] }} Line
 * @typedef {{ commit: number, value: number, margin: number }} Point
 *
 * @typedef {object} Failure
 * @property {number} case
 * @property {number} target
 * @property {boolean} timedOut
 * @property {?string} reason
 * @property {number[]} commits
 *
 * @typedef {Subject & { stretches: PackedStretch[] }} PackedLine
 * @typedef {{ stamp: string, lines: PackedLine[], failures: Failure[] }} History
 */

/** @param {PackedStretch} packed */
function unpack({ runs, rises, margins, levels, quantum, ...rest }) {
  /** @type {Point[]} */
  const points = [];
  for (let run = 0, sum = 0; run < runs.length; run += 2) {
    for (let commit = runs[run]; commit < runs[run] + runs[run + 1]; commit++) {
      sum += rises[points.length];
      points.push({ commit, value: sum * quantum, margin: margins[points.length] * quantum });
    }
  }
  const pieces = Array.from({ length: levels.length / 3 }, (_, i) => ({
    first: levels[3 * i],
    last: levels[3 * i + 1],
    value: levels[3 * i + 2] * quantum,
  }));
  return { ...rest, points, levels: pieces };
}

/**
 * @param {PackedLine} line
 * @returns {Line}
 */
export function unpackLine(line) {
  return { ...line, stretches: line.stretches.map(unpack) };
}

/**
 * The line's result at a commit: the later one, where it was measured in two settings.
 * @param {Line} line
 * @param {number} commit
 */
export function resultAt(line, commit) {
  const found = line.stretches.flatMap((stretch) =>
    stretch.points.filter((point) => point.commit === commit).map((point) => ({ stretch, point })),
  );
  return found.pop();
}

/**
 * @param {import("./data.js").Benchmark} benchmark
 * @returns {Promise<History>}
 */
export function loadHistory({ file }) {
  return new Promise((resolve, reject) => {
    const script = h("script", { src: `${file}?${data.stamp}` });
    script.addEventListener("history", (event) => {
      const history = /** @type {CustomEvent<History>} */ (event).detail;
      if (history.stamp === data.stamp) resolve(history);
      else reject(new Error("The site has been published again. Reload the page."));
    });
    for (const ending of ["load", "error"]) {
      script.addEventListener(ending, () => {
        script.remove();
        reject(new Error(`${file} is missing or damaged. It belongs beside this page.`));
      });
    }
    document.head.append(script);
  });
}
