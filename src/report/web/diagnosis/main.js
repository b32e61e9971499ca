// The page of `warpgauge diagnose --report`. Its addresses:
//   #            the verdict          #subject/3          one kernel or region of one run
import { h } from "../lib/dom.js";
import { capitalized, change, count, percent, plural, time, whole } from "../lib/format.js";
import { startPage } from "../lib/shell.js";
import { table } from "../lib/table.js";
import { badge, card, columns, note, tile, tiles } from "../lib/widgets.js";
import { curveChart, errorChart } from "./charts.js";
import { assessments, data } from "./data.js";

/** @typedef {import("./data.js").Assessment} Assessment */

/** @type {Record<string, import("../lib/widgets.js").Tone>} */
const TONES = { regressed: "bad", regression: "bad", improved: "good", fine: "good", new: "warn" };
const VERDICTS = { fine: "Fine", regression: "Regression", none: "No verdict" };
const ERROR_CAPTION =
  "A sample's error is how far its counters lie from what the model makes of them. " +
  "Samples to the right of the good ones are unlike any that it learnt from.";

/** @param {Assessment} each */
function changeText({ change_percent: amount, measure }) {
  const what = measure?.replace("time_ns", "time").replace("priced_", "priced ");
  return amount === null ? "" : `${change(amount / 100)} ${what}`;
}

/** @param {number[][]} all */
const added = (all) => all.reduce((total, counts) => total.map((n, bin) => n + counts[bin]));

/** @param {Assessment[]} chosen */
function errorsCard(chosen) {
  const judged = chosen.filter(({ errors }) => errors.some(Boolean));
  if (!judged.length) return null;
  const learnt = new Map(judged.map(({ name, good_errors: errors }) => [name, errors ?? []]));
  const groups = [
    { name: "Judged, and not worse", color: "good", of: judged.filter((a) => a.score <= 1) },
    { name: "Regressed", color: "bad", of: judged.filter((a) => a.score > 1) },
  ];
  return card("Errors", ERROR_CAPTION, errorChart([
    { name: "Good runs", color: "accent", counts: added([...learnt.values()]) },
    ...groups.filter(({ of }) => of.length).map(({ name, color, of }) =>
      ({ name, color, counts: added(of.map(({ errors }) => errors)) })),
  ]));
}

/** @param {import("./data.js").Cause[]} causes */
function causesTable(causes) {
  /** @param {string} title @param {"expected" | "actual"} key */
  const figure = (title, key) => ({
    title,
    format: count,
    /** @param {import("./data.js").Cause} row */
    value: (row) => row[key] ?? NaN,
    /** @param {import("./data.js").Cause} row */
    cell: (row) => (row.metric.endsWith("_ns") ? time : count)(row[key] ?? NaN),
  });
  return table(causes, [
    { title: "Cause", style: "name", value: (row) => capitalized(row.cause ?? "") },
    { title: "Counter", value: (row) => row.metric },
    figure("Expected", "expected"),
    figure("Measured", "actual"),
    {
      title: "Line",
      style: "wide-only",
      value: ({ source }) => (source ? `${source.file.split("/").pop()}:${source.line}` : ""),
    },
  ]);
}

/** @param {Assessment} each */
function subjectView(each) {
  const content = h("div", {},
    h("h1", {}, each.brief, " ", badge(each.state, TONES[each.state])),
    each.beyond_training && note("plain", "Its size", "is outside those of the good runs."),
    tiles(
      tile("Change", changeText(each) || "–", "from what was expected"),
      tile("Score", count(each.score), "above 1 is a regression"),
      tile("Samples", whole(each.samples), data.runs[each.run].profile)),
    each.causes.length > 0 &&
      card("Counters", "For one sample, the likeliest cause first.", causesTable(each.causes)),
    errorsCard([each]));
  return { title: each.brief, content };
}

/** @param {import("./data.js").Evaluation} it */
function evaluationCards(it) {
  const rows = [
    { label: "Bad", alarms: it.true_positives, passes: it.false_negatives },
    { label: "Good", alarms: it.false_positives, passes: it.true_negatives },
  ];
  const confusion = table(rows, [
    { title: "Runs", style: "name", value: (row) => row.label },
    { title: "Called a regression", format: whole, value: (row) => row.alarms },
    { title: "Called fine", format: whole, value: (row) => row.passes },
  ]);
  const [recall, falseAlarms] = rows.map(({ alarms, passes }) => alarms / (alarms + passes));
  const [inUse, area] = [pair(falseAlarms, recall), it.roc_area?.toFixed(3)];
  const curves = it.roc_area !== null && columns(
    card("ROC", `Recall by false alarms, with a dot for the model. The area is ${area}.`,
      curveChart("ROC", [[0, 0], ...it.roc.map((p) => pair(p.false_alarm_rate, p.recall))], inUse)),
    card("Precision", "By recall.", curveChart("Precision by recall",
      [[0, it.roc[0].precision], ...it.roc.map((p) => pair(p.recall, p.precision))])));
  return [card("Confusion", "", confusion), curves];
}

/**
 * @param {number} x
 * @param {number} y
 * @returns {[number, number]}
 */
function pair(x, y) {
  return [x, y];
}

function subjectsCard() {
  const rows = assessments.map((each, index) => ({ each, index }));
  return card(`${capitalized(data.subject)}s`, "", table(rows, [
    {
      title: capitalized(data.subject),
      style: "name",
      value: ({ each }) => each.brief,
      cell: ({ each, index }) =>
        h("a", { href: `#subject/${index}`, title: each.name }, each.brief),
    },
    data.runs.length > 1 && { title: "Run", value: ({ each }) => data.runs[each.run].profile },
    {
      title: "State",
      value: ({ each }) => each.state,
      cell: ({ each }) => badge(each.state, TONES[each.state]),
    },
    {
      title: "Change",
      format: change,
      value: ({ each }) => each.change_percent ?? NaN,
      cell: ({ each }) => changeText(each),
    },
    { title: "Likeliest cause", style: "extra", value: ({ each }) => each.causes[0]?.cause ?? "" },
    { title: "Score", style: "wide-only", format: count, value: ({ each }) => each.score },
  ], { searchText: ({ each }) => each.name }));
}

function overview() {
  const title = data.evaluation ? "Evaluation" : VERDICTS[data.verdict];
  const regressed = data.runs.filter(({ verdict }) => verdict === "regression").length;
  const remarks = data.runs.flatMap(({ profile, obstacles, warnings }) =>
    [...obstacles, ...warnings].map((text) => note("warn", `${profile}:`, text)));
  const content = h("div", {},
    h("h1", {}, title),
    remarks,
    tiles(
      tile("Runs that regressed", whole(regressed), `of ${whole(data.runs.length)} judged`),
      tile("Learnt from", plural(data.good_runs, "run"), `by the method ${data.method}`),
      data.method !== "paper" &&
        tile("Aimed at", percent(data.false_alarm_rate), "false alarms on good runs")),
    data.evaluation ? evaluationCards(data.evaluation) : null,
    errorsCard(assessments),
    assessments.length > 0 && subjectsCard());
  return { title, content, keep: true };
}

startPage(([what, index]) => {
  const each = what === "subject" && assessments[Number(index)];
  return each ? subjectView(each) : overview();
});
