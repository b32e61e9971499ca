// What the chosen lines hold at one commit: in a tooltip, and in a card.
import { h } from "../lib/dom.js";
import { badge, swatch } from "../lib/widgets.js";
import { commits } from "./data.js";
import { resultAt } from "./history.js";
import { colorOf, day, fileLink, formatOf, hashLink, short } from "./words.js";

/** @typedef {import("./drawing.js").Scene} Scene */
/** @typedef {import("./chooser.js").Chooser} Chooser */

const MOST_FAILURES = 8;

/**
 * @param {Scene} scene
 * @param {Chooser} chooser
 * @param {number} commit
 */
function resultsAt({ lines, failures }, chooser, commit) {
  const values = lines.flatMap((line, i) => {
    const found = resultAt(line, commit);
    if (!found) return [];
    const { stretch, point } = found;
    const format = formatOf(line.unit);
    const begins = stretch.boundary && point === stretch.points[0];
    return {
      name: chooser.nameOf(line),
      color: colorOf(i),
      text: format(point.value) + (point.margin ? ` ± ${format(point.margin)}` : ""),
      remark: begins ? `From here on, ${stretch.boundary}: not compared with earlier results.` : "",
      reason: "",
    };
  });
  const failed = failures
    .filter((failure) => failure.commits.includes(commit))
    .slice(0, MOST_FAILURES);
  return values.concat(
    failed.map((failure) => ({
      name: chooser.nameOf(failure),
      color: "bad",
      text: failure.timedOut ? "timed out" : "failed",
      remark: "",
      reason: failure.reason ?? "",
    })),
  );
}

/**
 * @param {Scene} scene
 * @param {Chooser} chooser
 * @param {number} commit
 * @returns {import("../lib/tooltip.js").Tip}
 */
export function commitTip(scene, chooser, commit) {
  const { hash, subject = "", release, date } = commits[commit];
  const results = resultsAt(scene, chooser, commit);
  /** @type {[string, string][]} */
  const rows = [
    [day(date), release ?? ""],
    ...results.map(({ name, text }) => /** @type {[string, string]} */ ([name.slice(0, 40), text])),
  ];
  return { title: `${short(hash)} ${subject}`, rows };
}

/**
 * @param {Scene} scene
 * @param {Chooser} chooser
 */
export function commitCard(scene, chooser) {
  const { hash, subject, release, report, date, offLine } = commits[scene.selected];
  const rows = resultsAt(scene, chooser, scene.selected).map(
    ({ name, color, text, remark, reason }) =>
      h(
        "li",
        {},
        swatch(color),
        h("span", { class: "muted" }, name),
        h("strong", {}, text),
        remark && h("span", { class: "warn" }, remark),
        reason && h("pre", { class: "reason" }, reason),
      ),
  );
  return h(
    "section",
    { class: "card range", "aria-label": "Selected commit" },
    h(
      "header",
      {},
      h("h2", {}, hashLink(hash), " ", subject),
      h(
        "p",
        {},
        offLine && badge("another branch"),
        release && badge(release),
        report && fileLink(report, "Report"),
        h("span", {}, day(date)),
      ),
    ),
    h("ul", { class: "results" }, rows),
  );
}
