// Bytes through the memory hierarchy, from the threads down to DRAM.
import { h } from "../lib/dom.js";
import { bandwidth, bytes, count, percent } from "../lib/format.js";
import { barList, card, legend } from "../lib/widgets.js";
import { seriesOf } from "./breakdowns.js";

/** @typedef {import("./run.js").Kernel} Kernel */
/** @typedef {(kernel: Kernel) => number} Amount */
/** @typedef {[string, Amount, import("../lib/format.js").Format]} Fact */

const SECTOR_BYTES = 32;

/** @type {(...metrics: string[]) => Amount} */
const sectors = (...metrics) => (kernel) => kernel.sum(...metrics) * SECTOR_BYTES;
/** @type {(metric: string) => Amount} */
const plain = (metric) => (kernel) => kernel.get(metric);
/** @type {(metric: string) => Amount} */
const perLaunch = (metric) => (kernel) => kernel.get(metric) / kernel.own.launches || NaN;

/** @type {Amount} */
const l1Hits = (k) =>
  k.get("l1_hit_sectors") / (k.get("l1_hit_sectors") + k.get("l1_miss_sectors"));
/** @type {Amount} */
const l2Hits = (k) =>
  Math.max(1 - k.get("l2_miss_sectors") / k.sum("l2_read_sectors", "l2_write_sectors"), 0);

/** @type {{ name: string, facts: Fact[], flows: [string, Amount][] }[]} Flows lead into it. */
const LEVELS = [
  {
    name: "Threads",
    facts: [["shared requests", perLaunch("shared_requests"), count]],
    flows: [],
  },
  {
    name: "L1",
    facts: [["hits", l1Hits, percent], ["busy", plain("l1_utilization"), percent]],
    flows: [
      ["↑ asked for", plain("global_load_bytes")],
      ["↑ sectors read", sectors("global_load_sectors", "local_load_sectors")],
      ["↓ sectors written", sectors("global_store_sectors", "local_store_sectors")],
      ["↕ atomic sectors", (kernel) => sectors("global_atomic_sectors")(kernel) || NaN],
    ],
  },
  {
    name: "L2",
    facts: [["hits", l2Hits, percent], ["busy", plain("l2_utilization"), percent]],
    flows: [["↑ read", sectors("l2_read_sectors")], ["↓ written", sectors("l2_write_sectors")]],
  },
  {
    name: "DRAM",
    facts: [["", (k) => k.dramBandwidth, bandwidth], ["busy", plain("dram_utilization"), percent]],
    flows: [["↑ read", plain("dram_read_bytes")], ["↓ written", plain("dram_write_bytes")]],
  },
];

/**
 * @param {Kernel[]} kernels
 * @param {Fact} fact
 */
function factOf(kernels, [label, amountOf, format]) {
  const amounts = kernels.map(amountOf);
  const figures = h("b", {}, amounts.map(format).join(" → "));
  return amounts.some(Number.isFinite) && h("span", {}, figures, ` ${label}`);
}

/** @param {Kernel[]} kernels */
export function trafficCard(kernels) {
  const flows = LEVELS.map((level) => level.flows
    .map(([label, of]) => ({ label, amounts: kernels.map((k) => of(k) / k.own.launches) }))
    .filter(({ amounts }) => amounts.some(Number.isFinite)));
  const most = Math.max(...flows.flat().flatMap(({ amounts }) => amounts.filter(Number.isFinite)));
  if (!flows.flat().length) return null;
  const series = seriesOf(kernels);
  const parts = LEVELS.flatMap(({ name, facts }, i) => {
    const rows = flows[i].map(({ label, amounts }) =>
      ({ label, shares: amounts.map((amount) => amount / most), texts: amounts.map(bytes) }));
    const isKnown = rows.length > 0 || flows[i + 1]?.length > 0;
    const level = h("p", {}, h("strong", {}, name), facts.map((fact) => factOf(kernels, fact)));
    return [rows.length > 0 && barList(rows, series), isKnown && level];
  });
  const diagram = h("div", { class: "hierarchy" }, parts);
  return card("Memory traffic", "Between the levels, in one launch.", legend(series), diagram);
}
