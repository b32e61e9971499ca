// Where a kernel's cycles and energy went. Each takes one kernel, or its old and new versions.
import { count, percent, power } from "../lib/format.js";
import { barList, card, legend } from "../lib/widgets.js";
import { data } from "./data.js";

/** @typedef {import("./run.js").Kernel} Kernel */

const LABELS = new Map(Object.entries({
  stall_dependency: "arithmetic results",
  stall_barrier: "barriers",
  stall_fence: "fences",
  stall_branch: "branches and fetch",
  stall_math_pipe: "a busy math pipe",
  stall_memory_queue: "the memory queue",
  stall_not_selected: "the scheduler",
  sm_utilization: "SMs with work",
  issue_utilization: "issue slots",
  int_utilization: "integer",
  sfu_utilization: "special functions",
  tensor_utilization: "tensor cores",
  shared_utilization: "shared memory",
  load_store_utilization: "L1 and shared",
  atomic_utilization: "atomics in L2",
  energy_issue_j: "issue and registers",
  energy_tensor_j: "tensor cores",
  energy_shared_j: "shared memory",
  energy_cache_j: "caches",
}));
const LEAST_SHARE = 0.005;

/** @param {string} metric */
export function partLabel(metric) {
  const words = metric.replace(/^(stall|energy)_|_(utilization|j)$/g, "").replace(/_/g, " ");
  return LABELS.get(metric) ?? words.replace(/^(fp\d+|l\d|dram)$/, (word) => word.toUpperCase());
}

/** @param {Kernel[]} kernels */
export function seriesOf(kernels) {
  return kernels.map(({ run }, i) =>
    ({ name: run.age, color: i + 1 < kernels.length ? "old" : "accent" }));
}

/**
 * Bars for the metrics whose names fit, the largest first; null where there is none.
 * @param {Kernel[]} kernels
 * @param {RegExp} pattern
 * @param {(kernel: Kernel, metric: string) => number} amountOf
 * @param {import("../lib/format.js").Format} format
 * @param {number} [full] What fills a bar; by default, the largest amount.
 */
function breakdown(kernels, pattern, amountOf, format, full) {
  const rows = data.metrics.filter(({ name }) => pattern.test(name)).map(({ name, meaning }) => {
    const amounts = kernels.map((kernel) => amountOf(kernel, name));
    const most = Math.max(...amounts.filter(Number.isFinite), 0);
    return { label: partLabel(name), meaning, amounts, most };
  }).sort((a, b) => b.most - a.most);
  const scale = full ?? rows[0]?.most;
  const shown = rows.filter(({ most }) => most / scale >= LEAST_SHARE).map((row) =>
    ({ ...row, shares: row.amounts.map((a) => a / scale), texts: row.amounts.map(format) }));
  const series = seriesOf(kernels);
  return shown.length ? [legend(series), barList(shown, series)] : null;
}

/** @param {Kernel[]} kernels */
export function unitsCard(kernels) {
  const bars = breakdown(kernels, /_utilization$/, (kernel, name) => kernel.get(name), percent, 1);
  return bars && card("Busy units", "As a share of all that each could have done.", bars);
}

/** @param {Kernel[]} kernels */
export function stallsCard(kernels) {
  // Shares would hide that one version waits longer than the other.
  if (kernels.length > 1) {
    const bars = breakdown(kernels, /^stall_/, (k, name) => k.get(name) / k.own.launches, count);
    return bars && card("Stalls", "What warps waited for, in warp-cycles of one launch.", bars);
  }
  const bars = breakdown(kernels, /^stall_/, (k, n) => k.get(n) / k.get("warp_cycles"), percent, 1);
  return bars && card("Stalls", "What warps waited for, as a share of their cycles.", bars);
}

/** @param {Kernel[]} kernels */
export function powerCard(kernels) {
  const bars = breakdown(kernels, /^energy_.+_j$/, (k, name) => k.perSecond(k.get(name)), power);
  const totals = kernels.map((kernel) => power(kernel.get("power_w"))).join(", then ");
  return bars && card("Power split", `The parts of the card's mean power: ${totals}.`, bars);
}

/** @param {Kernel} kernel */
export function opcodesCard({ own }) {
  const MOST = 10;
  const opcodes = [...(own.opcodes ?? [])].sort((a, b) => b[1] - a[1]).slice(0, MOST);
  const rows = opcodes.map(([label, amount, share]) => ({
    label,
    meaning: `${percent(share)} of the kernel's cost`,
    shares: [amount / opcodes[0][1]],
    texts: [count(amount)],
  }));
  const caption = "The PTX that ran most often, once for each warp.";
  return rows.length > 0
    && card("Instructions", caption, barList(rows, [{ name: "", color: "accent" }]));
}
