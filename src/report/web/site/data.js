// What site/index_data.c wrote. Commits, targets, benchmarks and cases are named by their places.
import { pageData } from "../lib/shell.js";

/**
 * @typedef {object} Commit
 * @property {string} hash
 * @property {number} date In seconds.
 * @property {string} [subject]
 * @property {string} [release]
 * @property {string} [report] Of the release.
 * @property {boolean} [offLine] It belongs to another branch.
 * @property {number} [depth] Among all of the branch's commits, measured or not.
 * @property {boolean} [follows] The commit before it is its parent.
 *
 * @typedef {object} Trend
 * @property {number} target
 * @property {number | null} latest The geometric mean of the cases.
 * @property {number[]} points Pairs of a commit and the logarithm of an index.
 *
 * @typedef {object} Benchmark
 * @property {string} name
 * @property {string} file
 * @property {string} value The name of its main one.
 * @property {string} unit
 * @property {Trend[]} trends
 * @property {[string, string][][]} cases The parameters of each.
 *
 * @typedef {{ kernel: string, label: string, old: string, new: string, source: ?string }} Cause
 * @typedef {{ reason: ?string, report: ?string, causes: Cause[] }} Explanation
 * @typedef {[(number | null)[], string, string, Explanation?]} ChangeRow
 *
 * @typedef {object} Pull
 * @property {string} label
 * @property {string} commit
 * @property {?string} subject
 * @property {?string} verdict
 * @property {?string} report
 * @property {number} date
 *
 * @typedef {object} Data
 * @property {string} name
 * @property {string} stamp
 * @property {?string} branch Null where dates gave the order.
 * @property {?string} commitUrl
 * @property {string[]} warnings
 * @property {string[]} kinds
 * @property {string[]} states
 * @property {Commit[]} commits
 * @property {string[]} targets
 * @property {Benchmark[]} benchmarks
 * @property {{ from: ?number, to: number, drift: boolean, changes: ChangeRow[] }[]} ranges
 * @property {Pull[]} pulls
 */

export const data = /** @type {Data} */ (pageData());
export const commits = data.commits;

/** @param {ChangeRow} row */
function changeFrom([figures, value, unit, explanation]) {
  const [benchmark, number, target, kind, state, from, to, at, recoveredAt, before, after, now] =
    figures.map((figure) => figure ?? NaN);
  return {
    benchmark: data.benchmarks[benchmark],
    case: number,
    kind: data.kinds[kind],
    state: data.states[state],
    ...{ target, value, unit, from, to, at, recoveredAt, before, after, now, explanation },
    size: data.kinds[kind] === "failure" ? NaN : (after - before) / Math.abs(before),
  };
}

/** @typedef {ReturnType<typeof changeFrom>} Change `from` is NaN for what never worked. */
/** @typedef {{ from: number, to: number, drift: boolean, changes: Change[] }} Range */

/** @type {Range[]} */
export const ranges = data.ranges.map((range) => ({
  ...range,
  from: range.from ?? NaN,
  changes: range.changes.map(changeFrom),
}));

/** @type {Map<Benchmark, Change[]>} The latest first. */
const byBenchmark = new Map(data.benchmarks.map((benchmark) => [benchmark, []]));
for (const range of ranges) {
  for (const change of range.changes) byBenchmark.get(change.benchmark)?.push(change);
}

/** @param {Benchmark} benchmark */
export function changesOf(benchmark) {
  return byBenchmark.get(benchmark) ?? [];
}

/** @param {Change} change */
export function stands(change) {
  return change.state === "regressed";
}

/**
 * How far a change goes, alike in both directions.
 * @param {Change} change
 */
export function weightOf(change) {
  const weight = Math.abs(Math.log(1 + change.size));
  return Number.isNaN(weight) ? Infinity : weight;
}

/**
 * NaN for one that was not measured.
 * @param {?string} start Of its hash.
 */
export function commitNamed(start) {
  const place = start ? commits.findIndex(({ hash }) => hash.startsWith(start)) : -1;
  return place < 0 ? NaN : place;
}

/**
 * How many commits a range holds, measured or not; NaN where that is not known.
 * @param {{ from: number, to: number }} range
 */
export function lengthOf({ from, to }) {
  if (to - from === 1 && commits[to].follows) return 1;
  return (commits[to].depth ?? NaN) - (commits[from]?.depth ?? NaN);
}
