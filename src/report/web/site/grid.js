// The first view: a small chart for every benchmark.
import { h, svg } from "../lib/dom.js";
import { change, plural, whole } from "../lib/format.js";
import { badge, legend, note, tile, tiles } from "../lib/widgets.js";
import { filters, showSome, switcher } from "./controls.js";
import { changesOf, commits, data, ranges, stands } from "./data.js";
import { benchmarkAddress, colorOf, day, formatOf, hashLink, valueName } from "./words.js";

/** @typedef {import("./data.js").Benchmark} Benchmark */
/** @typedef {ReturnType<typeof filters>} Filters */

const HEIGHT = 44;
const WIDTH = 200;
// So that a change of 1% does not look like a cliff.
const LEAST_SPAN = 0.1;

/** @param {import("./data.js").Trend[]} trends */
function sparkline(trends) {
  const heights = trends.flatMap(({ points }) => points.filter((_, i) => i % 2));
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  /** @param {number} height */
  const y = (height) =>
    HEIGHT * (0.5 - (height - (low + high) / 2) / Math.max(high - low, LEAST_SPAN));
  /** @param {number} commit */
  const x = (commit) => (WIDTH * commit) / commits.length;
  const paths = trends.map(({ points, target }) => {
    let d = `M${x(points[0])} ${y(points[1])}`;
    for (let i = 2; i < points.length; i += 2) d += `H${x(points[i])}V${y(points[i + 1])}`;
    return svg("path", { d: `${d}h${x(1)}`, "--color": `var(--${colorOf(target)})` });
  });
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" };
  return svg("svg", { ...frame, class: "sparkline", "aria-hidden": "true" }, paths);
}

/**
 * @param {Benchmark} benchmark
 * @param {Filters} filter
 */
function standing(benchmark, filter) {
  return changesOf(benchmark).filter((one) => stands(one) && filter.isOnTarget(one));
}

/** @param {import("./data.js").Change[]} changes */
function verdict(changes) {
  if (changes.some(({ kind }) => kind === "failure")) return badge("fails", "bad");
  if (!changes.length) return null;
  const worst = changes.reduce((a, b) => (Math.abs(a.now) > Math.abs(b.now) ? a : b));
  const meaning = `The worst regression that stands, in ${valueName(worst.value)}`;
  return badge(change(Number.isNaN(worst.now) ? worst.size : worst.now), "bad", meaning);
}

/** @param {string} name */
function familyOf(name) {
  return /^[^./<(]+[./](?=.)/.exec(name)?.[0] ?? "";
}

/**
 * @param {Benchmark} benchmark
 * @param {Filters} filter
 */
function benchmarkCard(benchmark, filter) {
  const { name, cases, unit } = benchmark;
  const trends = benchmark.trends.filter(filter.isOnTarget);
  const latest = trends.map((trend) => trend.latest ?? NaN).sort((a, b) => a - b);
  const ends = new Set([...latest.slice(0, 1), ...latest.slice(-1)].map(formatOf(unit)));
  const caption = cases.length > 1 ? plural(cases.length, "case") : [...ends].join(" – ");
  const family = familyOf(name);
  const parts = name
    .slice(family.length)
    .split(/(?<=[./_])/)
    .flatMap((part) => [part, h("wbr")]);
  return h(
    "a",
    { class: "benchmark", href: benchmarkAddress(benchmark), title: name },
    h("h3", {}, family && h("small", {}, family), parts),
    sparkline(trends),
    h("p", {}, h("span", {}, caption), verdict(standing(benchmark, filter))),
  );
}

function summary() {
  const worse = ranges.flatMap(({ changes }) => changes.filter(stands));
  const failing = new Set(worse.filter(({ value }) => !value).map(({ benchmark }) => benchmark));
  const guilty = ranges.filter(({ changes }) => changes.some((one) => stands(one) && one.value));
  const cases = data.benchmarks.reduce((sum, { cases: own }) => sum + own.length, 0);
  const releases = commits.filter(({ release }) => release);
  const regressed = new Set(worse.filter(({ value }) => value).map(({ benchmark }) => benchmark));
  /** @param {number} amount */
  const alarm = (amount) =>
    amount
      ? h("a", { class: "bad", href: "#changes" }, whole(amount))
      : h("span", { class: "good" }, "None");
  return tiles(
    tile("Benchmarks", whole(data.benchmarks.length), plural(cases, "case")),
    tile(
      "Commits",
      whole(commits.length),
      releases.length > 0 && plural(releases.length, "release"),
    ),
    tile(
      "Regressed",
      alarm(regressed.size),
      guilty.length > 0 && `by ${plural(guilty.length, "commit range")}`,
    ),
    tile("Failing", alarm(failing.size)),
  );
}

/** @returns {import("../lib/shell.js").View} */
export function gridView() {
  const grid = h("div", { class: "benchmarks" });
  const empty = h("p", { class: "empty" }, "No benchmark matches.");
  const filter = filters(update);
  const collator = new Intl.Collator("en", { numeric: true });
  const all = [...data.benchmarks].sort((a, b) => collator.compare(a.name, b.name));
  let onlyWorse = false;

  function update() {
    const found = all.filter(
      (benchmark) =>
        filter.matches(() => benchmark.name) &&
        (standing(benchmark, filter).length ||
          (!onlyWorse && (!benchmark.trends.length || benchmark.trends.some(filter.isOnTarget)))),
    );
    showSome(grid, found, (benchmark) => benchmarkCard(benchmark, filter), 400, 400);
    empty.hidden = found.length > 0;
  }

  update();
  const scope = switcher("Benchmarks", ["All", "Regressed"], "All", (name) => {
    onlyWorse = name !== "All";
    update();
  });
  const last = commits.filter(({ offLine }) => !offLine).pop() ?? commits[commits.length - 1];
  const order = data.branch ? `along ${data.branch}` : "in order of date";
  const about = h(
    "p",
    {},
    last && h("span", {}, "Up to ", hashLink(last.hash), ` ${day(last.date)}, ${order}`),
    h("a", { href: "feed.xml" }, "Atom feed"),
  );
  const key = legend(data.targets.slice(0, 16).map((name, i) => ({ name, color: colorOf(i) })));
  const content = h(
    "div",
    {},
    h("header", { class: "heading" }, h("h1", {}, data.name), about),
    data.warnings.slice(0, 3).map((text) => note("warn", "Warning:", text)),
    summary(),
    h("div", { class: "toolbar" }, filter.elements, scope, key),
    grid,
    empty,
  );
  return { title: data.name, content, tab: "#", keep: true };
}
