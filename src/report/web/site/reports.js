// The reports that were stored for pull requests and releases.
import { h } from "../lib/dom.js";
import { table } from "../lib/table.js";
import { badge, card } from "../lib/widgets.js";
import { commits, data } from "./data.js";
import { day, fileLink, hashLink } from "./words.js";

/** @typedef {import("./data.js").Pull} Row */

/** @type {Row[]} */
const releases = commits
  .flatMap(({ release, report, hash, subject, date }) =>
    release && report
      ? [{ label: release, commit: hash, subject: subject ?? null, verdict: null, report, date }]
      : [],
  )
  .reverse();

export const hasReports = data.pulls.length + releases.length > 0;

/** @param {Row} row */
function verdictOf({ verdict }) {
  if (verdict === "regression") return badge(verdict, "bad");
  return verdict === "fine" ? badge(verdict, "good") : verdict && badge("no verdict", "warn");
}

/**
 * @param {string} title
 * @param {Row[]} rows
 */
function reportCard(title, rows) {
  /** @type {import("../lib/table.js").Column<Row>[]} */
  const columns = [
    {
      title: "Report",
      value: ({ label }) => label,
      cell: ({ label, report }) => {
        const name = label.replace(/^\d+$/, "#$&");
        return report ? fileLink(report, name) : name;
      },
    },
    { title: "Verdict", value: ({ verdict }) => verdict ?? "", cell: verdictOf },
    {
      title: "Subject",
      style: "name",
      value: ({ subject }) => subject ?? "",
      cell: ({ subject }) => h("div", { class: "named" }, h("span", { class: "text" }, subject)),
    },
    {
      title: "Commit",
      style: "extra",
      value: ({ commit }) => commit,
      cell: ({ commit }) => hashLink(commit),
    },
    { title: "Date", style: "extra", value: ({ date }) => date, format: day },
  ];
  const searchText = (/** @type {Row} */ row) => `${row.label} ${row.subject} ${row.commit}`;
  return rows.length > 0 && card(title, "", table(rows, columns, { searchText }));
}

/** @returns {import("../lib/shell.js").View} */
export function reportsView() {
  const content = h(
    "div",
    {},
    h("header", { class: "heading" }, h("h1", {}, "Reports")),
    reportCard("Pull requests", data.pulls),
    reportCard("Releases", releases),
  );
  return { title: `Reports · ${data.name}`, content, tab: "#reports", keep: true };
}
