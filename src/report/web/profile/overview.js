// The first view of one run.
import { h } from "../lib/dom.js";
import { bytes, capitalized, energy, percent, plural, power, time, whole } from "../lib/format.js";
import { card, columns, foldedCard, note, tile, tiles } from "../lib/widgets.js";
import { data } from "./data.js";
import { findingsCard } from "./findings.js";
import { runBadges, runNotes, uncertaintyText } from "./labels.js";
import { copiesCard, groupsCard, kernelsCard, rangesCard } from "./tables.js";
import { timelineCard } from "./tracks.js";

/** @typedef {import("./run.js").Run} Run */

/** @param {Run} run */
function summary(run) {
  const { own } = run;
  const [top] = run.kernels;
  const doubt = run.hasEstimates && `${run.estimateName} ${uncertaintyText(run)}`;
  const size = own.copyBytes ? `${bytes(own.copyBytes)} in ` : "";
  return tiles(
    tile(`Kernel ${run.costName.toLowerCase()}`, run.costFormat(own.cost), doubt || "in all"),
    tile("Launches", whole(own.launches), `of ${plural(run.kernels.length, "kernel")}`),
    run.kernels.length > 1 && top.share > 0 && tile("Costliest kernel", percent(top.share),
      h("span", { class: "named" }, h("a", { href: top.link }, top.label))),
    own.copies > 0 && tile("Copies", own.copyNs ? time(own.copyNs) : whole(own.copies),
      size + plural(own.copies, "copy", "copies")),
    run.get("energy_j") > 0 && tile("Energy", energy(run.get("energy_j")),
      `at ${power(run.get("power_w"))} on average`),
  );
}

/** @param {Run} run */
function noticesCard({ own }) {
  const notes = own.notices.map(([kind, text]) =>
    note(kind === "remark" ? "plain" : "bad", `${capitalized(kind)}:`, text));
  return notes.length > 0 && card("Notices", "", h("div", { class: "notices" }, notes));
}

/** @param {Run} run */
function factList({ own }) {
  const facts = [["profile", own.path], ...own.facts, ["page_version", data.version]];
  const pairs = facts.flatMap(([key, value]) =>
    [h("dt", {}, key.replace(/_/g, " ")), h("dd", {}, h("pre", {}, value))]);
  return h("dl", { class: "facts" }, pairs);
}

/**
 * @param {Run} run
 * @returns {import("../lib/shell.js").View}
 */
export function overview(run) {
  const content = h("div", {},
    h("header", { class: "heading" }, h("h1", {}, run.title), h("p", {}, runBadges(run))),
    runNotes(run),
    summary(run),
    timelineCard([run]),
    findingsCard(run, run.own.findings, true),
    kernelsCard(run),
    groupsCard(run),
    columns(rangesCard(run), copiesCard(run)),
    noticesCard(run),
    foldedCard("About this run", () => factList(run)));
  return { title: run.title, content, tab: run.link, keep: true };
}
