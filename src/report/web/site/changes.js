// Changes, grouped by the commits that brought them.
import { h } from "../lib/dom.js";
import { change, plural } from "../lib/format.js";
import { badge } from "../lib/widgets.js";
import { filters, showSome, switcher } from "./controls.js";
import { commitNamed, commits, data, lengthOf, ranges, stands, weightOf } from "./data.js";
import {
  changeAddress,
  day,
  fileLink,
  formatOf,
  parameterText,
  rangeName,
  rangeSubject,
  short,
  sizeBadge,
  valueName,
} from "./words.js";

/** @typedef {import("./data.js").Change} Change */
/** @typedef {import("./data.js").Range} Range */

/** @type {Record<string, (one: Change) => boolean>} */
const SCOPES = {
  Regressions: (one) => stands(one) || one.state === "unsure",
  Recovered: ({ state }) => state === "recovered",
  Improvements: ({ state }) => state === "improved",
  All: () => true,
};

/** @type {Record<string, (range: Range) => number>} */
const ORDERS = {
  Latest: ({ to }) => to,
  Widest: ({ changes }) => changes.length,
  Largest: ({ changes }) =>
    changes.reduce((most, one) => Math.max(most, Math.min(weightOf(one), 99)), 0),
};

/** @param {Change} one */
function fateOf(one) {
  if (one.state === "recovered") return `recovered in ${short(commits[one.recoveredAt].hash)}`;
  if (one.state === "unsure") return "one result: unconfirmed";
  if (one.state === "accepted") return "accepted";
  return stands(one) && Math.abs(one.now - one.size) > Math.abs(one.size) / 10
    ? `now ${change(one.now)}`
    : "";
}

/**
 * @param {Change} one
 * @param {boolean} withCauses
 */
function explanationOf({ explanation }, withCauses) {
  if (!explanation) return null;
  const { reason, causes } = explanation;
  const items = (withCauses ? causes : []).map((cause) =>
    h(
      "li",
      {},
      h("code", {}, cause.kernel),
      ` ${cause.label} ${cause.old} → ${cause.new} `,
      cause.source && h("code", { class: "muted" }, cause.source),
    ),
  );
  return [
    reason && h("pre", { class: "reason" }, reason),
    items.length > 0 && h("ul", { class: "causes" }, items),
  ];
}

/**
 * @param {Change} one
 * @param {import("../lib/dom.js").Children} lead What stands before its parameters.
 * @param {boolean} withCauses
 */
function changeRow(one, lead, withCauses) {
  const format = formatOf(one.unit);
  const where = `${parameterText(one.benchmark.cases[one.case])} on ${data.targets[one.target]}`;
  const figures =
    one.value && `${valueName(one.value)} ${format(one.before)} → ${format(one.after)}`;
  const report = one.explanation?.report;
  return h(
    "div",
    { class: `change ${one.state}` },
    h("span", { class: "size" }, sizeBadge(one)),
    h(
      "div",
      { class: "what" },
      h("p", {}, lead, " ", h("span", { class: "muted" }, where)),
      explanationOf(one, withCauses),
    ),
    h(
      "p",
      { class: "figures" },
      h("span", {}, figures),
      h("span", { class: "muted" }, fateOf(one)),
      report && withCauses && fileLink(report, "Report"),
    ),
  );
}

/**
 * The values of one case share their causes, so only the first of them gives those.
 * @param {Change[]} changes
 * @param {(one: Change) => import("../lib/dom.js").Children} leadOf
 * @param {number} first
 */
export function changeList(changes, leadOf, first) {
  const told = new Set();
  /** @param {Change} one */
  const render = (one) => {
    const key = `${one.explanation?.report} ${one.case} ${one.benchmark.name}`;
    const row = changeRow(one, leadOf(one), !told.has(key));
    told.add(key);
    return row;
  };
  return showSome(h("div", { class: "change-list" }), changes, render, first, 100);
}

/** @param {Range} range */
function rangeCard(range) {
  const last = commits[range.to];
  const benchmarks = new Set(range.changes.map(({ benchmark }) => benchmark));
  const extent = benchmarks.size > 1 && plural(benchmarks.size, "benchmark");
  /** @param {Change} one */
  const leadOf = (one) => [
    h("a", { href: changeAddress(one) }, one.benchmark.name),
    " ",
    !range.drift &&
      one.to - one.from > range.to - range.from &&
      badge(
        `within ${plural(lengthOf(one) || one.to - one.from, "commit")}`,
        "plain",
        "Its own results place it no more closely than this",
      ),
  ];
  return h(
    "section",
    { class: "card range" },
    h(
      "header",
      {},
      h("h2", {}, rangeName(range), " ", rangeSubject(range)),
      h(
        "p",
        {},
        range.drift && badge("slow drift", "warn"),
        last.release && badge(last.release),
        extent && h("span", {}, extent),
        h("span", {}, day(last.date)),
      ),
    ),
    changeList(range.changes, leadOf, 5),
  );
}

/**
 * @param {string[]} ends The hashes of one range, as the feed gives them.
 * @returns {import("../lib/shell.js").View}
 */
export function changesView(ends) {
  const [from, to] = ends.map(commitNamed);
  // More results may have narrowed the range since the link was made.
  const linked = ranges.filter(
    (range) =>
      range.to <= to &&
      !(range.from < from) &&
      !(range.to <= from) &&
      (!Number.isNaN(from) || range.to === to),
  );
  const list = h("div", { class: "ranges" });
  const empty = h(
    "p",
    { class: "empty" },
    ranges.length ? "No such changes." : "Nothing has changed.",
  );
  const filter = filters(update);
  const hasWorse = ranges.some(({ changes }) => changes.some(SCOPES.Regressions));
  let scope = hasWorse && !linked.length ? "Regressions" : "All";
  let order = "Latest";

  /** @param {Change} one */
  function isWanted(one) {
    const { hash, subject = "" } = commits[one.at];
    const { name, cases } = one.benchmark;
    const text = () => `${name} ${parameterText(cases[one.case])} ${hash} ${subject}`;
    return SCOPES[scope](one) && filter.isOnTarget(one) && filter.matches(text);
  }

  function update() {
    const found = (linked.length ? linked : ranges)
      .map((range) => ({ ...range, changes: range.changes.filter(isWanted) }))
      .filter(({ changes }) => changes.length)
      .sort((a, b) => ORDERS[order](b) - ORDERS[order](a));
    showSome(list, found, rangeCard, 25, 50);
    empty.hidden = found.length > 0;
  }

  update();
  const scopes = switcher("Show", Object.keys(SCOPES), scope, (name) => {
    scope = name;
    update();
  });
  const orders = switcher("Order", Object.keys(ORDERS), order, (name) => {
    order = name;
    update();
  });
  const about = linked.length
    ? h("p", {}, "One range of commits.", h("a", { href: "#changes" }, "Show all"))
    : h("p", {}, "Steps and slow drift, by the commits that brought them.");
  const content = h(
    "div",
    {},
    h("header", { class: "heading" }, h("h1", {}, "Changes"), about),
    h("div", { class: "toolbar" }, filter.elements, scopes, orders),
    list,
    empty,
  );
  return { title: `Changes · ${data.name}`, content, tab: "#changes", keep: true };
}
