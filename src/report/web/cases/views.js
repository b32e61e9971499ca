// Benchmark cases, in the shapes that `show` and `compare` print. Their addresses:
//   #cases   the run, or the comparison     #cases/old, #cases/new   one run of a comparison
import { h } from "../lib/dom.js";
import { bandwidth, change, changeOf, count, forUnit, plural, whole } from "../lib/format.js";
import { pageData } from "../lib/shell.js";
import { table } from "../lib/table.js";
import { badge, card, foldedCard, note, tile, tiles } from "../lib/widgets.js";

/**
 * @typedef {{ name: string, unit: string, origin: string, judged: boolean, value: number,
 *   low: number | null, high: number | null, spread: number | null }} Value
 * @typedef {{ case: string, status: string, reason: string | null, values: Value[] }} Case
 * @typedef {{ path: string, setting: string, problem: string | null, cases: Case[],
 *   run: Record<string, string | number>, notices: { text: string }[] }} Run
 * @typedef {{ name: string, unit: string, change: string, basis: string, old: number, new: number,
 *   threshold_percent: number }} ValueChange
 * @typedef {{ case: string, change: string, note: string | null, values: ValueChange[] }} Change
 * @typedef {{ verdict: "fine" | "regression" | "none", obstacles: string[], warnings: string[],
 *   cases: Change[] }} Comparison
 * @typedef {{ of: Change, value?: ValueChange }} Row
 * @typedef {{ runs: Run[], comparison: Comparison | null }} Data
 */

const MOST_COLUMNS = 5;
const FIRST_ROWS = 100;

const { runs, comparison } = /** @type {{ cases?: Data }} */ (pageData()).cases
  ?? { runs: [], comparison: null };

/** @type {Record<string, import("../lib/widgets.js").Tone | undefined>} */
const TONES = {
  broken: "bad", regressed: "bad", failed: "bad", "timed-out": "bad",
  unsure: "warn", incomparable: "warn", improved: "good", fixed: "good",
};

const TITLES = new Map([["time_ns", "Time"], ["host_time_ns", "Host time"], ["energy_j", "Energy"],
  ["peak_memory_bytes", "Peak memory"], ["batch_time_ns", "Batch time"]]);

/** @param {Run} run */
const nameOf = ({ path }) => path.slice(path.lastIndexOf("/") + 1);

/** @param {string} name Of a value. */
const titleOf = (name) => TITLES.get(name) ?? name;

/**
 * @param {number} value
 * @param {string} unit
 */
function amount(value, unit) {
  if (unit === "bytes/s") return bandwidth(value);
  if (forUnit(unit) !== count) return forUnit(unit)(value);
  return `${count(value)}${unit === "1/s" ? "/s" : ` ${unit}`}`.trim();
}

/** @param {Value | undefined} value */
function doubtOf(value) {
  if (!value) return NaN;
  const margin = value.origin === "measured" && value.spread
    ? value.spread
    : ((value.high ?? NaN) - (value.low ?? NaN)) / 2;
  return margin / Math.abs(value.value);
}

/**
 * The judged ones first, and then those that most cases have.
 * @param {Case[]} cases
 */
function valueNames(cases) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const { name, judged } of cases.flatMap(({ values }) => values)) {
    weights.set(name, (weights.get(name) ?? 0) + (judged ? cases.length + 1 : 1));
  }
  return [...weights].sort((a, b) => b[1] - a[1]).slice(0, MOST_COLUMNS).map(([name]) => name);
}

/** @param {Case[]} cases */
function resultsCard(cases) {
  /** @type {(row: Case, name: string) => Value | undefined} */
  const find = (row, name) => row.values.find((value) => value.name === name);
  /** @type {import("../lib/table.js").Column<Case>[]} */
  const [first, ...others] = valueNames(cases).map((name, place) => ({
    title: titleOf(name), format: count, style: ["", "extra", "extra"][place] ?? "wide-only",
    value: (row) => find(row, name)?.value ?? NaN,
    cell: (row) => amount(find(row, name)?.value ?? NaN, find(row, name)?.unit ?? ""),
  }));
  const [main] = valueNames(cases);
  return card("Results", "", table(cases, [
    { title: "Case", style: "name wraps", value: (row) => row.case },
    first ?? false,
    { title: "±", style: "extra", value: (row) => doubtOf(find(row, main)),
      meaning: "The deviation of the repetitions, or half of an estimate's interval",
      format: (share) => (Number.isFinite(share) ? change(share).replace("+", "") : "") },
    ...others,
  ], { searchText: (row) => row.case, firstRows: FIRST_ROWS }));
}

/**
 * @param {string} title
 * @param {Case[]} cases
 */
function absentCard(title, cases) {
  return cases.length > 0 && card(title, "", table(cases, [
    { title: "Case", style: "name wraps", value: (row) => row.case },
    { title: "Status", value: ({ status }) => status,
      cell: ({ status }) => badge(status, TONES[status]) },
    { title: "Reason", style: "prose wraps", value: ({ reason }) => reason ?? "" },
  ], { searchText: (row) => `${row.case} ${row.reason}` }));
}

/**
 * @param {Run} run
 * @param {string} tab
 */
function runView(run, tab) {
  const { setting, problem, notices, cases, run: facts } = run;
  const [ok, skipped] = ["ok", "skipped"].map((kind) => cases.filter((c) => c.status === kind));
  const failed = cases.filter(({ status }) => TONES[status]);
  const origins = new Set(ok.flatMap(({ values }) => values.map(({ origin }) => origin)));
  const content = h("div", {},
    h("header", { class: "heading" }, h("h1", {}, nameOf(run)),
      h("p", {}, [...origins].map((origin) => badge(origin)), setting)),
    problem && note("bad", "Incomplete:", problem),
    notices.map(({ text }) => note("plain", "Remark:", text)),
    tiles(tile("With results", whole(ok.length), `of ${plural(cases.length, "case")}`),
      tile("Failed", whole(failed.length), "or timed out"), tile("Skipped", whole(skipped.length))),
    absentCard("Failures", failed),
    ok.length > 0 && resultsCard(ok),
    absentCard("Skipped", skipped),
    foldedCard("Facts of the run", () => table(Object.entries(facts), [
      { title: "Fact", value: ([name]) => name },
      { title: "Value", style: "name wraps", value: ([, value]) => String(value) },
    ], { firstRows: FIRST_ROWS })));
  return { title: nameOf(run), content, tab, keep: true };
}

/**
 * A row for the value that decided each case, and for any other that changed.
 * @param {Change[]} changes
 */
function changesTable(changes) {
  /** @type {Row[]} */
  const rows = changes.flatMap((of) => [{ of, value: of.values[0] },
    ...of.values.slice(1).filter((v) => v.change !== "unchanged").map((value) => ({ of, value }))]);
  /** @type {(title: string, age: "old" | "new") => import("../lib/table.js").Column<Row>} */
  const side = (title, age) => ({
    title, style: "extra", format: count, value: ({ value }) => value?.[age] ?? NaN,
    cell: ({ value }) => value && amount(value[age], value.unit),
  });
  /** @param {Row} row */
  const resultOf = ({ of, value }) => value?.change ?? of.change;
  return table(rows, [
    { title: "Case", style: "name wraps", value: ({ of }) => of.case,
      cell: ({ of, value }) =>
        [of.case, value === of.values[0] && of.note && h("div", {}, h("small", {}, of.note))] },
    { title: "Result", value: resultOf, cell: (row) => badge(resultOf(row), TONES[resultOf(row)]) },
    { title: "Value", style: "extra", value: ({ value }) => titleOf(value?.name ?? "") },
    side("Old", "old"),
    side("New", "new"),
    { title: "Change", format: change, value: ({ value }) =>
      (value && value.change !== "incomparable" ? changeOf(value.old, value.new) : NaN) },
    { title: "Threshold", style: "extra", format: (share) => change(share).replace("+", ""),
      value: ({ value }) => (value?.threshold_percent ?? NaN) / 100 },
    { title: "Basis", style: "wide-only", value: ({ value }) => value?.basis ?? "" },
  ], { searchText: ({ of }) => `${of.case} ${of.change}`, firstRows: FIRST_ROWS });
}

/** @param {Comparison} comparison */
function changesView({ verdict, obstacles, warnings, cases }) {
  const title = { fine: "No regression", regression: "Regression", none: "No verdict" }[verdict];
  /** @param {string[]} kinds */
  const having = (...kinds) => cases.filter((each) => kinds.includes(each.change));
  const quiet = having("unchanged", "not-run");
  const news = cases.slice(0, cases.length - quiet.length);
  const content = h("div", {},
    h("header", { class: "heading" }, h("h1", {}, title),
      h("p", {}, `${runs[1].path} against ${runs[0].path}`)),
    obstacles.map((text) => note("warn", "No verdict:", text)),
    warnings.map((text) => note("plain", "Warning:", text)),
    tiles(tile("Worse", whole(having("broken", "regressed").length), "regressed or broken"),
      tile("Unsure", whole(having("unsure").length), "too noisy to tell"),
      tile("Better", whole(having("improved", "fixed").length), "improved or fixed"),
      tile("Unchanged", whole(having("unchanged").length), `of ${plural(cases.length, "case")}`)),
    news.length > 0 && card("Changes", "", changesTable(news)),
    quiet.length > 0 && foldedCard("Unchanged, or not run", () => changesTable(quiet)));
  return { title, content, tab: "#cases", keep: true };
}

/** @type {[string, string][]} Empty on a page without cases. */
export const caseTabs = comparison
  ? [["Cases", "#cases"], ["Old cases", "#cases/old"], ["New cases", "#cases/new"]]
  : runs.map(() => ["Cases", "#cases"]);

/** @param {string | undefined} age */
export function casesView(age) {
  const place = ["old", "new"].indexOf(age ?? "");
  if (!comparison) return runView(runs[0], "#cases");
  return place < 0 ? changesView(comparison) : runView(runs[place], `#cases/${age}`);
}
