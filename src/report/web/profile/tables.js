// The tables of a run.
import { h } from "../lib/dom.js";
import { bandwidth, bytes, count, percent, power, time, whole } from "../lib/format.js";
import { table } from "../lib/table.js";
import { badge, card } from "../lib/widgets.js";
import { extentText, kernelCell, shareCell } from "./labels.js";

/** @typedef {import("./run.js").Run} Run */
/** @typedef {import("./run.js").Group} Group */
/** @typedef {import("../lib/table.js").Column<Group>} GroupColumn */

/** @param {Run} run */
export function kernelsCard(run) {
  const { costName, costFormat: format } = run;
  const style = "extra";
  return run.kernels.length > 0 && card("Kernels", "", table(run.kernels, [
    { title: "Kernel", value: (k) => k.label, cell: (k) => kernelCell(k), style: "name" },
    { title: "Launches", value: (k) => k.own.launches, format: whole, style },
    { title: costName, value: (k) => k.own.cost, format },
    { title: "Share", value: (k) => k.share, format: percent, cell: (k) => shareCell(k.share) },
    { title: "Per launch", value: (k) => k.own.cost / k.own.launches, format, style },
    { title: "Occupancy", value: (k) => k.occupancy, format: percent, style },
    { title: "DRAM", value: (k) => k.dramBandwidth, format: bandwidth, style: "wide-only" },
    { title: "Power", value: (k) => k.get("power_w"), format: power, style: "wide-only" },
    { title: run.own.timed ? "Limited by" : "Wasted on", value: (k) => k.own.limit ?? "", style },
  ], { sortedBy: costName, searchText: (k) => k.own.name }));
}

/** @param {Run} run */
export function rangesCard(run) {
  /** @param {import("./data.js").Range} range */
  const cell = ({ name, isEstimate }) => h("span", { class: "named" },
    h("span", { class: "text", title: name }, name), isEstimate && badge(run.estimateName, "warn"));
  const caption = "The kernels inside each NVTX range, over all its passes.";
  return run.own.ranges.length > 0 && card("Ranges", caption, table(run.own.ranges, [
    { title: "Range", value: (r) => r.name, cell, style: "name" },
    { title: "Passes", value: (r) => r.passes, format: whole },
    { title: "Launches", value: (r) => r.launches, format: whole, style: "extra" },
    { title: run.costName, value: (r) => r.cost ?? NaN, format: run.costFormat },
    { title: "Share", value: (r) => (r.cost ?? NaN) / run.own.cost, format: percent },
  ], { sortedBy: run.costName, firstRows: 10 }));
}

/** @param {Group[]} groups */
function costliestFirst(groups) {
  return groups.sort((a, b) => b.ns - a.ns);
}

/** @param {Run} run */
export function copiesCard(run) {
  const groups = costliestFirst(run.groups.filter(({ kind }) => kind === "copy"));
  const rateOf = (/** @type {Group} */ group) => (group.bytes / group.ns) * 1e9 || NaN;
  const caption = "Transfers and fills, which are not part of kernel time.";
  return groups.length > 0 && card("Copies", caption, table(groups, [
    { title: "Kind", value: (g) => g.label, style: "name" },
    { title: "Count", value: (g) => g.samples, format: whole },
    { title: "Size", value: (g) => g.bytes || NaN, format: bytes },
    { title: "Time", value: (g) => g.ns, format: time },
    { title: "Rate", value: rateOf, format: bandwidth, style: "extra" },
  ], { sortedBy: "Time" }));
}

/**
 * @param {string} title
 * @param {(group: Group) => number[]} extentOf
 * @param {string} [style]
 * @returns {GroupColumn}
 */
function extentColumn(title, extentOf, style) {
  const value = (/** @type {Group} */ group) => extentOf(group).reduce((a, b) => a * b) || NaN;
  return { title, value, format: count, cell: (group) => extentText(extentOf(group)), style };
}

/** @param {import("./run.js").Kernel} kernel */
export function shapesTable(kernel) {
  return table(costliestFirst(kernel.run.groups.filter((group) => group.kernel === kernel)), [
    extentColumn("Grid", (g) => g.grid),
    extentColumn("Block", (g) => g.block),
    { title: "Launches", value: (g) => g.samples, format: whole },
    { title: "Time", value: (g) => g.ns, format: time },
    { title: "Shortest", value: (g) => g.leastNs, format: time, style: "extra" },
    { title: "Mean", value: (g) => g.ns / g.samples, format: time },
    { title: "Longest", value: (g) => g.mostNs, format: time, style: "extra" },
  ], { sortedBy: "Time", firstRows: 8 });
}

/** @param {Run} run */
export function groupsCard(run) {
  if (!run.facts.has("sampling") && !run.hasEstimates) return null;
  const groups = costliestFirst(run.groups.filter(({ kernel }) => kernel));
  // Under a selection, launches divide the total's uncertainty in proportion to variance.
  const total = run.facts.get("sampling") === "selection" ? run.get("time_uncertainty_ns") : NaN;
  /** @param {Group} group */
  const doubt = ({ uncertaintyNs }) =>
    (total > 0 ? Math.sqrt(uncertaintyNs * total) : uncertaintyNs);
  /** @param {Group} group */
  const cell = ({ kernel }) => kernel && kernelCell(kernel);
  const caption = "Launches by kernel and shape. Those timed in full stand for the rest.";
  return card("Sampled groups", caption, table(groups, [
    { title: "Kernel", value: (g) => g.label, cell, style: "name" },
    extentColumn("Grid", (g) => g.grid, "extra"),
    extentColumn("Block", (g) => g.block, "extra"),
    { title: "Launches", value: (g) => g.samples, format: whole, style: "extra" },
    { title: "Timed in full", value: (g) => g.samples - g.estimates, format: whole },
    {
      title: "Blocks timed",
      value: (g) => g.timedShare,
      format: percent,
      cell: (g) => shareCell(g.timedShare),
      style: "extra",
    },
    { title: "Time", value: (g) => g.ns, format: time },
    { title: "Give or take", value: doubt, format: time },
  ], { sortedBy: "Time", firstRows: 10 }));
}
