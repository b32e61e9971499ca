// The page of `warpgauge report` for recorded CPU regions. Its addresses:
//   #   the run, or the comparison     #old, #new   one run of a comparison
import { h } from "../lib/dom.js";
import { change, changeOf, count, plural, time, whole } from "../lib/format.js";
import { pageData, startPage } from "../lib/shell.js";
import { table } from "../lib/table.js";
import { timeline } from "../lib/timeline.js";
import { badge, card, foldedCard, note, swatch, tile, tiles } from "../lib/widgets.js";

/**
 * @typedef {object} Region
 * @property {string} name
 * @property {string | null} caller
 * @property {number} passes
 * @property {number} outermost_passes
 * @property {number} threads
 * @property {Record<string, number | undefined>} metrics
 */

/**
 * @typedef {object} Run
 * @property {Record<string, string | number | undefined>} run Its facts.
 * @property {string | null} problem
 * @property {{ text: string }[]} notices
 * @property {string[]} counters
 * @property {Region[]} regions
 * @property {(number | null)[]} bars BAR_FIGURES for each.
 */

/**
 * @typedef {object} Comparison
 * @property {"fine" | "regression" | "none"} verdict
 * @property {string[]} obstacles
 * @property {{ name: string, judged: string, measure: string, old: number | null,
 *   new: number | null }[]} changes
 */

/** @typedef {import("../lib/timeline-drawing.js").Bar & { cpu: number, work: number }} Bar */

const BAR_FIGURES = 8;
const MOST_ROWS = 48;
const COLORS = 8;

/** @typedef {{ runs: Run[], comparison: Comparison | null }} Data */

const { runs, comparison } = /** @type {Data} */ (pageData());

/** @param {number} place Of a region, the costliest first. */
const colorOf = (place) => (place < COLORS ? `series-${place}` : "series-rest");

/** @param {string} name Of a counter. */
const formatOf = (name) => (/_ns(_|$)/.test(name) ? time : count);

/**
 * @param {Region | undefined} region
 * @param {string} name
 */
const figure = (region, name) => region?.metrics[name] ?? NaN;

/** @param {Run} run */
function timelineCard({ bars, regions }) {
  /** @type {Map<string, { order: number[], bars: Bar[] }>} */
  const lanes = new Map();
  for (let i = 0; i < bars.length; i += BAR_FIGURES) {
    const [place, process, thread, depth, start, length, cpu, work] =
      bars.slice(i, i + BAR_FIGURES).map((value) => value ?? NaN);
    const order = [process, thread, depth];
    const lane = lanes.get(`${order}`) ?? { order, bars: [] };
    const [label, color] = [regions[place].name, colorOf(place)];
    lane.bars.push({ start, end: start + length, label, color, isEstimate: false, cpu, work });
    lanes.set(`${order}`, lane);
  }
  const sorted = [...lanes.values()].sort((a, b) =>
    a.order.map((value, i) => value - b.order[i]).find(Boolean) ?? 0);
  const forks = sorted.some(({ order }) => order[0] > 0);
  const names = sorted.map(({ order: [process, thread] }) =>
    `${forks ? `process ${process}, ` : ""}thread ${thread}`);
  const rows = sorted.slice(0, MOST_ROWS).map((lane, i) => {
    const startsThread = names[i] !== names[i - 1];
    return { label: startsThread ? names[i] : "", bars: lane.bars, startsPart: startsThread };
  });
  const drawn = rows.reduce((sum, row) => sum + row.bars.length, 0);
  const all = regions.reduce((sum, region) => sum + region.passes, 0);
  const caption = drawn < all
    ? `${whole(drawn)} of the ${whole(all)} passes: the longest, on the first threads.`
    : "Nested passes lie below those around them.";
  return drawn > 0 && card("Timeline", caption, timeline(rows, (bar) => ({
    title: bar.label,
    rows: [["Time", time(bar.end - bar.start)], ["CPU time", time(bar.cpu)],
      ["Work", count(bar.work)]],
  }), () => null));
}

/** @param {Run} run */
function regionsCard({ regions }) {
  /** @type {(title: string, name: string) => import("../lib/table.js").Column<Region>} */
  const total = (title, name) =>
    ({ title, value: (region) => figure(region, name), format: formatOf(name), style: "extra" });
  return card("Regions", "Sums over all threads, with the regions nested in each.", table(regions, [
    { title: "Region", style: "name", value: ({ name }) => name,
      cell: (region) => [swatch(colorOf(regions.indexOf(region))), " ", region.name] },
    { title: "Within", style: "wide-only", value: ({ caller }) => caller ?? "" },
    { title: "Passes", value: ({ passes }) => passes, format: whole },
    { title: "Threads", value: ({ threads }) => threads, format: whole, style: "extra" },
    { ...total("Time", "time_ns"), style: "" },
    total("CPU time", "cpu_time_ns"),
    total("Asleep", "blocked_ns"),
    total("Work", "work"),
  ], { sortedBy: "Time", searchText: ({ name }) => name }));
}

/**
 * @param {string} name
 * @param {Run[]} shown One run, or the old and the new.
 */
function countersCard(name, shown) {
  const [first, second] = shown.map((run) => run.regions.find((region) => region.name === name));
  const byWork = [first, second ?? first].every((region) => figure(region, "work") > 0);
  const unit = byWork ? "unit of work" : "pass";
  /** @type {(region: Region | undefined, counter: string) => number} */
  const each = (region, counter) =>
    figure(region, counter) / (byWork ? figure(region, "work") : region?.outermost_passes ?? NaN);
  /** @type {(title: string, value: (counter: string) => number) =>
   *   import("../lib/table.js").Column<string>} */
  const column = (title, value) =>
    ({ title, value, format: count, cell: (counter) => formatOf(counter)(value(counter)) });
  const counters = [...new Set(["time_ns", ...shown.flatMap((run) => run.counters)])]
    .filter((counter) => [first, second].some((region) => figure(region, counter) >= 0));
  return foldedCard(name, () => table(counters, [
    { title: "Counter", style: "name", value: (counter) => counter },
    !second && column("Total", (counter) => figure(first, counter)),
    column(`${second ? "Old, each" : "Each"} ${unit}`, (counter) => each(first, counter)),
    column(`New, each ${unit}`, (counter) => each(second, counter)),
    { title: "Change", format: change,
      value: (counter) => changeOf(each(first, counter), each(second, counter)) },
  ], { firstRows: 64 }));
}

/**
 * @param {string[]} names
 * @param {Run[]} shown
 */
const countersCards = (names, shown) =>
  names.slice(0, MOST_ROWS).map((name) => countersCard(name, shown));

/**
 * @param {Run} run
 * @param {string} tab
 */
function runView(run, tab) {
  const { regions } = run;
  const title = String(run.run.command ?? "Recorded regions");
  const wall = Number(run.run.wall_ns);
  const content = h("div", {},
    h("header", { class: "heading" }, h("h1", {}, title),
      h("p", {}, badge("measured"), badge(`${run.run.cpu_counters} counters`), run.run.hardware)),
    run.problem && note("bad", "Incomplete:", run.problem),
    run.notices.map(({ text }) => note("plain", "Remark:", text)),
    tiles(
      wall > 0 && tile("Wall time", time(wall), "of the whole program"),
      tile("Passes", whole(regions.reduce((sum, { passes }) => sum + passes, 0)),
        `through ${plural(regions.length, "region")}`),
      tile("Threads", whole(regions.reduce((most, { threads }) => Math.max(most, threads), 0)),
        "at most, in one region")),
    timelineCard(run),
    regions.length > 0 && regionsCard(run),
    countersCards(regions.map(({ name }) => name), [run]));
  return { title, content, tab, keep: true };
}

/** @param {Comparison} comparison */
function changesView({ verdict, obstacles, changes }) {
  const title = { fine: "No regression", regression: "Regression", none: "No verdict" }[verdict];
  /** @type {Record<string, import("../lib/widgets.js").Tone | undefined>} */
  const tones = { regressed: "bad", improved: "good", unsure: "warn" };
  const caption = "Active time is CPU time and sleep, without the wait for a processor.";
  const content = h("div", {},
    h("header", { class: "heading" }, h("h1", {}, title)),
    obstacles.map((text) => note("warn", "No verdict:", text)),
    card("Regions", caption, table(changes, [
      { title: "Region", style: "name", value: ({ name }) => name },
      { title: "Judged", value: ({ judged }) => judged,
        cell: ({ judged }) => badge(judged, tones[judged]) },
      { title: "Measure", style: "wide-only", value: ({ measure }) => measure },
      ...(/** @type {("old" | "new")[]} */ (["old", "new"])).map((age) => ({
        title: age === "old" ? "Old" : "New", style: "extra", format: count,
        /** @param {Comparison["changes"][0]} row */
        value: (row) => row[age] ?? NaN,
        /** @param {Comparison["changes"][0]} row */
        cell: (row) => formatOf(row.measure)(row[age] ?? NaN),
      })),
      { title: "Change", format: change, value: (row) => changeOf(row.old ?? NaN, row.new ?? NaN) },
    ], { searchText: ({ name }) => name })),
    countersCards(changes.filter(({ measure }) => measure).map(({ name }) => name), runs));
  return { title, content, tab: "#", keep: true };
}

/** @param {string[]} path */
function viewOf([age]) {
  const place = ["old", "new"].indexOf(age);
  if (!comparison) return runView(runs[0], "#");
  return place < 0 ? changesView(comparison) : runView(runs[place], `#${age}`);
}

startPage(viewOf, comparison ? [["Changes", "#"], ["Old", "#old"], ["New", "#new"]] : []);
