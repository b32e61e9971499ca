// What changed in one kernel.
import { h } from "../lib/dom.js";
import { change, changeOf, count, energy, percent, whole } from "../lib/format.js";
import { table } from "../lib/table.js";
import { card, columns, foldedCard, note, tiles } from "../lib/widgets.js";
import { activityCard } from "./activity.js";
import {
  causeText, changeText, changeTile, costFormatOf, differenceBar, kindBadge, signed,
} from "./changes.js";
import { data } from "./data.js";
import { findingsCard } from "./findings.js";
import { analyses, kernelHeading } from "./kernel.js";
import { STAND_IN } from "./labels.js";
import { metricFormat } from "./run.js";
import { breakRow, codeCell, listing } from "./source.js";

/** @typedef {import("./run.js").Kernel} Kernel */
/** @typedef {import("./data.js").LineChange} LineChange */
/** @typedef {import("../lib/format.js").Format} Format */

/** @type {[string, string][]} */
const HEADINGS = [
  ["Old", "number"],
  ["New", "number"],
  ["Source", "code"],
  ["Difference", "number"],
  ["Why", "extra"],
];
const LEAST_TO_EXPLAIN = 0.02; // of the largest difference

/**
 * An edited line takes two rows.
 * @param {LineChange} line
 * @param {number} largest
 * @param {Format} format
 */
function lineRows({ numbers, text, oldText, costs, metric, values, blamed }, largest, format) {
  /** @param {(number | null)[]} shown */
  const numberCells = (shown) => shown.map((number) => h("td", { class: "number muted" }, number));
  const isEdited = oldText !== undefined;
  const difference = costs[1] - costs[0];
  const matters = Math.abs(difference) > LEAST_TO_EXPLAIN * largest;
  const kind = numbers[1] === null ? "removed" : numbers[0] === null || isEdited ? "added" : "";
  const bar = [differenceBar(difference / largest), signed(difference, format)];
  const why = matters && metric && values
    && `${metric.replace(/_/g, " ")} ${values.map(count).join(" → ")}`;
  const row = h("tr", { class: `${kind} ${blamed ? "blamed" : ""}` },
    numberCells(isEdited ? [null, numbers[1]] : numbers),
    codeCell(text),
    h("td", { class: "number", title: costs.map(format).join(" → ") },
      matters && h("span", { class: "with-meter wide" }, bar)),
    h("td", { class: "extra" }, why));
  if (!isEdited) return [row];
  const rest = [codeCell(oldText), h("td"), h("td", { class: "extra" })];
  return [h("tr", { class: "removed" }, numberCells([numbers[0], null]), rest), row];
}

/** @param {LineChange[]} lines As a diff has them: what was removed, and then what replaced it. */
function removedFirst(lines) {
  /** @type {LineChange[]} */
  const ordered = [];
  let firstAdded = 0;
  for (const line of lines) {
    ordered.splice(line.numbers[1] === null ? firstAdded++ : ordered.length, 0, line);
    if (!line.numbers.includes(null)) firstAdded = ordered.length;
  }
  return ordered;
}

/**
 * @param {LineChange[]} lines
 * @param {Format} format
 */
function linesCard(lines, format) {
  const largest =
    lines.reduce((most, { costs }) => Math.max(most, Math.abs(costs[1] - costs[0])), 0);
  let last = { file: "", number: 0 };
  const rows = removedFirst(lines).flatMap((line) => {
    const own = lineRows(line, largest, format);
    const [, number] = line.numbers;
    if (number === null) return own;
    const previous = last;
    last = { file: line.file, number };
    if (previous.file !== line.file) return [breakRow(line.file, HEADINGS.length, "file"), ...own];
    return number > previous.number + 1 ? [breakRow("⋯", HEADINGS.length, "gap"), ...own] : own;
  });
  const caption = "An estimate of each line's part in the change of one launch.";
  return card("Source", caption, listing("Changes by line", HEADINGS, rows));
}

/**
 * @param {Kernel[]} kernels
 * @param {number} threshold
 */
function metricTable(kernels, threshold) {
  const rows = data.metrics.map((metric) => {
    const values = kernels.map((k) => k.get(metric.name) / (metric.isSum ? k.own.launches : 1));
    return { ...metric, values, ratio: changeOf(values[0], values[1]) };
  }).filter(({ values }) => values.some(Boolean));
  /** @type {(title: string, i: number) => import("../lib/table.js").Column<typeof rows[0]>} */
  const side = (title, i) => ({
    title,
    value: (r) => r.values[i],
    format: count,
    cell: (r) => metricFormat(r.name)(r.values[i]),
  });
  return table(rows, [
    { title: "Metric", value: (r) => r.name, cell: (r) => h("code", {}, r.name) },
    side("Old", 0),
    side("New", 1),
    {
      title: "Change",
      value: (r) => r.ratio,
      format: change,
      cell: (r) => changeText(r.ratio, threshold, r.worse),
    },
    { title: "Meaning", value: (r) => r.meaning, style: "prose extra" },
  ], { firstRows: rows.length, searchText: (r) => `${r.name} ${r.meaning}` });
}

/**
 * @param {import("./data.js").Comparison} comparison
 * @param {import("./data.js").Change} entry
 * @param {Kernel[]} kernels The old and the new.
 * @returns {import("../lib/shell.js").View}
 */
export function changeView(comparison, entry, kernels) {
  const { threshold } = comparison;
  const [before, after] = kernels;
  const format = costFormatOf(comparison);
  const remarks = [
    kindBadge(entry),
    before.own.brief !== after.own.brief && h("span", {}, "was ", h("code", {}, before.own.brief)),
    ...kernels.map(({ link, run }) => h("a", { href: link }, `${run.age} version`)),
  ];
  const causes = h("ol", { class: "causes" }, entry.causes.map((c) => h("li", {}, causeText(c))));
  const content = h("div", {},
    kernelHeading(after, ["All changes", "#"], remarks),
    after.own.standIn && note("warn", "A stand-in.", STAND_IN),
    kernels.some((k) => k.isEstimate)
      && note("warn", "Partly estimated.", "Not all of it was timed."),
    entry.cut && note("plain", "Its source was left out to keep this page small.",
      "warpgauge compare names the lines."),
    tiles(
      changeTile(comparison.timed ? "Time" : "Work", entry.total, format, threshold),
      changeTile("Per launch", entry.perLaunch, format, threshold),
      changeTile("Launches", kernels.map(({ own }) => own.launches), whole, threshold, 0),
      changeTile("Occupancy", kernels.map((k) => k.occupancy), percent, threshold, 0),
      changeTile("Energy", kernels.map((k) => k.get("energy_j")), energy, threshold)),
    entry.causes.length > 0 && card("Why", "The likeliest cause first, for one launch.", causes),
    entry.lines && linesCard(entry.lines, format),
    findingsCard(after.run, after.findings, false),
    columns(...analyses(kernels)),
    activityCard(kernels),
    foldedCard("All metrics of one launch", () => metricTable(kernels, threshold)));
  return { title: after.title, content, tab: "#" };
}
