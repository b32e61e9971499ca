// The first view of a comparison.
import { h } from "../lib/dom.js";
import {
  capitalized, change, changeOf, count, energy, plural, time, whole,
} from "../lib/format.js";
import { table } from "../lib/table.js";
import { badge, card, note, tile, tiles } from "../lib/widgets.js";
import { CHANGE_KINDS, VERDICTS } from "./data.js";
import { kernelCell, placeCode, runBadges, runNotes } from "./labels.js";
import { metricFormat } from "./run.js";
import { timelineCard } from "./tracks.js";

/** @typedef {import("./data.js").Change} Change */
/** @typedef {import("./data.js").Comparison} Comparison */
/** @typedef {import("./run.js").Run} Run */
/** @typedef {import("../lib/format.js").Format} Format */

/** @type {Record<string, import("../lib/widgets.js").Tone>} */
const TONES = { regressed: "bad", added: "warn", improved: "good" };

/** @param {Comparison} comparison */
export function costFormatOf({ timed }) {
  return timed ? time : count;
}

/**
 * @param {Run[]} runs
 * @param {Change} entry
 */
export function kernelsOf(runs, { kernels }) {
  return runs.flatMap((run, i) => run.kernels[kernels[i] ?? -1] ?? []);
}

/** @param {Change} entry */
export function kindBadge({ kind }) {
  return badge(CHANGE_KINDS[kind], TONES[CHANGE_KINDS[kind]]);
}

/**
 * @param {number} ratio
 * @param {number} threshold
 * @param {number} worse 1 where more is worse, -1 where less is, and else 0.
 */
export function changeText(ratio, threshold, worse = 1) {
  const tone = Math.abs(ratio) > threshold && worse ? (ratio * worse > 0 ? "bad" : "good") : null;
  return h("span", { class: ratio ? tone : "muted" }, change(ratio));
}

/**
 * @param {string} label
 * @param {number[]} values The old and the new.
 * @param {Format} format
 * @param {number} threshold
 * @param {number} [worse]
 */
export function changeTile(label, [before, after], format, threshold, worse) {
  const ratio = changeOf(before, after);
  return !Number.isNaN(ratio)
    && tile(label, changeText(ratio, threshold, worse), `${format(before)} → ${format(after)}`);
}

/** @param {Change["causes"][0]} cause */
export function causeText({ metric, label, values, where }) {
  const figures = values.map(metricFormat(metric)).join(" → ");
  return [`${label} ${figures} `, where && placeCode(where)];
}

/**
 * A bar from the middle: to the right for a rise.
 * @param {number} share Of the largest difference.
 */
export function differenceBar(share) {
  const style = `difference ${share > 0 ? "rise" : "fall"}`;
  return h("span", { class: style, "--length": `${Math.abs(share || 0) * 50}%` });
}

/**
 * @param {number} difference
 * @param {Format} format
 */
export function signed(difference, format) {
  return difference ? `${difference > 0 ? "+" : "−"}${format(Math.abs(difference))}` : "0";
}

/** @param {Comparison} comparison */
function verdictOf({ verdict, threshold, timed, changes }) {
  const percentage = Number((threshold * 100).toPrecision(9));
  const limit = `more than ${percentage}% ${timed ? "slower" : "costlier"}`;
  const regressed = changes.filter(({ kind }) => CHANGE_KINDS[kind] === "regressed").length;
  const subject = regressed ? plural(regressed, "kernel is", "kernels are") : "the total is";
  if (VERDICTS[verdict] === "none") return ["warn", "No verdict", ""];
  if (VERDICTS[verdict] === "fine") return ["good", "Fine:", ` nothing is ${limit}`];
  return ["bad", "Regression:", ` ${subject} ${limit}`];
}

/**
 * @param {Comparison} comparison
 * @param {Run[]} runs
 */
function changesCard(comparison, runs) {
  const format = costFormatOf(comparison);
  const { threshold } = comparison;
  const style = "extra";
  const rows = comparison.changes.map((entry, index) => {
    const kernels = kernelsOf(runs, entry);
    const [before, after] = entry.total.map((cost, i) => (entry.kernels[i] === null ? NaN : cost));
    const difference = entry.total[1] - entry.total[0];
    const kernel = kernels[kernels.length - 1];
    return { entry, kernel, index, before, after, difference, ratio: changeOf(before, after) };
  });
  const largest = rows.reduce((most, { difference }) => Math.max(most, Math.abs(difference)), 0);
  /** @param {typeof rows[0]} row */
  const name = ({ kernel, index, entry: { causes } }) => [
    kernelCell(kernel, `#change/${index}`),
    causes.length > 0 && h("p", { class: "cause" }, causeText(causes[0])),
  ];
  return rows.length > 0 && card("Kernels", "", table(rows, [
    { title: "Kernel", value: (r) => r.kernel.label, cell: name, style: "name" },
    { title: "Verdict", value: (r) => r.entry.kind, cell: (r) => kindBadge(r.entry), style },
    { title: "Old", value: (r) => r.before, format, style },
    { title: "New", value: (r) => r.after, format, style },
    {
      title: "Change",
      value: (r) => r.ratio,
      format: change,
      cell: (r) => (Number.isNaN(r.ratio) ? kindBadge(r.entry) : changeText(r.ratio, threshold)),
    },
    {
      title: "Difference",
      value: (r) => r.difference,
      format,
      cell: (r) => h("span", { class: "with-meter wide" },
        differenceBar(r.difference / largest), signed(r.difference, format)),
    },
  ], { searchText: (r) => r.kernel.own.name }));
}

/**
 * @param {Comparison} comparison
 * @param {Run[]} runs
 * @returns {import("../lib/shell.js").View}
 */
export function changesView(comparison, runs) {
  const { threshold, changes } = comparison;
  const [tone, lead, rest] = verdictOf(comparison);
  const sides = runs.map((run) => h("p", {},
    h("strong", { class: "age" }, capitalized(run.age)),
    h("a", { href: run.link, title: run.title }, run.own.path),
    runBadges(run)));
  /** @param {import("./run.js").Kernel} kernel */
  const linkOf = ({ run, index }) =>
    `#change/${changes.findIndex(({ kernels }) => kernels[runs.indexOf(run)] === index)}`;
  const content = h("div", {},
    h("header", { class: "heading" }, h("h1", {}, h("span", { class: tone }, lead), rest), sides),
    comparison.obstacles.map((text) => note("warn", "No verdict:", `${text}.`)),
    comparison.warnings.map((text) => note("warn", "Warning:", `${text}.`)),
    runs.flatMap(runNotes),
    tiles(
      changeTile(comparison.timed ? "Kernel time" : "Kernel work", comparison.total,
        costFormatOf(comparison), threshold),
      changeTile("Launches", runs.map(({ own }) => own.launches), whole, threshold, 0),
      changeTile("Copy time", runs.map(({ own }) => own.copyNs || NaN), time, threshold, 0),
      changeTile("Energy", runs.map((run) => run.get("energy_j")), energy, threshold)),
    timelineCard(runs, linkOf),
    changesCard(comparison, runs));
  return { title: lead + rest, content, tab: "#", keep: true };
}
