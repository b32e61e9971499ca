// All about one kernel.
import { h } from "../lib/dom.js";
import { bandwidth, count, energy, percent, plural, power, time, whole } from "../lib/format.js";
import { lineChart } from "../lib/line-chart.js";
import { table } from "../lib/table.js";
import { badge, card, columns, foldedCard, note, tile, tiles } from "../lib/widgets.js";
import { activityCard, heatMapCards } from "./activity.js";
import { opcodesCard, powerCard, stallsCard, unitsCard } from "./breakdowns.js";
import { data } from "./data.js";
import { findingsCard } from "./findings.js";
import { STAND_IN, extentText, kernelBadges, placeCode, uncertaintyText } from "./labels.js";
import { rooflineCard } from "./roofline.js";
import { metricFormat } from "./run.js";
import { sourceCard } from "./source.js";
import { shapesTable } from "./tables.js";
import { barsOf } from "./tracks.js";
import { trafficCard } from "./traffic.js";

/** @typedef {import("./run.js").Kernel} Kernel */

const MOST_STEPS = 500;

/**
 * @param {Kernel} kernel
 * @param {[string, string]} back The text and the link of the view above.
 * @param {import("../lib/dom.js").Child[]} remarks
 */
export function kernelHeading(kernel, [text, href], remarks) {
  const { name, where } = kernel.own;
  return h("header", { class: "heading" },
    h("p", {}, h("a", { href }, `← ${text}`)),
    h("h1", {}, kernel.title),
    name !== kernel.title && h("code", { class: "muted" }, name),
    h("p", {}, kernelBadges(kernel), remarks, where && placeCode(where)));
}

/** @param {Kernel[]} kernels One, or its old and new versions. */
export function analyses(kernels) {
  const cards = [stallsCard, unitsCard, rooflineCard, trafficCard, powerCard];
  return cards.map((make) => make(kernels));
}

/** @param {Kernel} kernel */
function summary(kernel) {
  const { own, run } = kernel;
  const possible = kernel.get("theoretical_occupancy");
  const peak = run.own.card;
  return tiles(
    tile(run.costName, run.costFormat(own.cost),
      uncertaintyText(kernel) || `${percent(kernel.share)} of all kernels`),
    own.launches > 1 && tile("Per launch", run.costFormat(own.cost / own.launches),
      `mean of ${whole(own.launches)}`),
    kernel.occupancy >= 0 && tile("Occupancy", percent(kernel.occupancy),
      run.own.timed ? possible > 0 && `of ${percent(possible)} possible` : "at most"),
    kernel.ipc >= 0 && tile("IPC of an SM", count(kernel.ipc), `of ${peak?.schedulers} possible`),
    kernel.dramBandwidth >= 0
      && tile("DRAM", bandwidth(kernel.dramBandwidth), peak && `of ${bandwidth(peak.dram)}`),
    kernel.get("power_w") > 0 && tile("Power", power(kernel.get("power_w")),
      kernel.get("energy_j") > 0 && `${energy(kernel.get("energy_j"))} in all`),
  );
}

/** @param {Kernel} kernel */
function launchesCard(kernel) {
  if (kernel.own.launches < 2 || !kernel.run.own.timed) return null;
  const bars = barsOf(kernel.run).filter(({ group }) => group.kernel === kernel);
  const stride = Math.ceil(bars.length / MOST_STEPS);
  const values = [];
  for (let i = 0; i < bars.length; i += stride) {
    values.push(Math.max(...bars.slice(i, i + stride).map(({ start, end }) => end - start)));
  }
  const edges = [...values.map((_, i) => i * stride), bars.length];
  const series = [{ name: "duration", color: "accent", edges, values }];
  const axes = { x: (/** @type {number} */ n) => whole(Math.floor(n)), y: time, counts: true };
  const chart = kernel.run.own.perBar === 1 && new Set(values).size > 1
    && lineChart("Duration of each launch", series, axes);
  const caption = `The ${stride > 1 ? `longest of every ${stride}` : "time of each"}, in order.`;
  return card("Launches", chart ? caption : "", chart, shapesTable(kernel));
}

/** @param {Kernel} kernel */
function metricTable(kernel) {
  const rows = data.metrics.filter(({ name }) => Number.isFinite(kernel.get(name)));
  return table(rows, [
    { title: "Metric", value: ({ name }) => name, cell: ({ name }) => h("code", {}, name) },
    {
      title: "All launches",
      value: ({ name }) => kernel.get(name),
      format: count,
      cell: ({ name }) => metricFormat(name)(kernel.get(name)),
    },
    { title: "Meaning", value: ({ meaning }) => meaning, style: "prose extra" },
  ], { firstRows: rows.length, searchText: ({ name, meaning }) => `${name} ${meaning}` });
}

/** @param {Kernel} kernel */
function remarksOn(kernel) {
  const { own, run } = kernel;
  const registers = kernel.get("registers_per_thread");
  const shape = own.shapeVaries ? "shapes vary" : own.grid[0] > 0
    && `grid ${extentText(own.grid)}, block ${extentText(own.block)}`;
  const facts = [
    plural(own.launches, "launch", "launches"),
    shape,
    registers > 0 && plural(registers, "register"),
  ];
  return [
    own.limit && badge(`${run.own.timed ? "limited by" : "wasted on"} ${own.limit}`),
    h("span", {}, facts.filter(Boolean).join(" · ")),
  ];
}

/**
 * @param {Kernel} kernel
 * @param {number[]} sought The file and the line that a link led to.
 * @returns {import("../lib/shell.js").View}
 */
export function kernelView(kernel, sought) {
  const { own, run } = kernel;
  const content = h("div", {},
    kernelHeading(kernel, ["All kernels", run.link], remarksOn(kernel)),
    own.standIn && note("warn", "A stand-in.", STAND_IN),
    kernel.isEstimate && note("warn", `Partly ${run.estimateName}.`,
      "Its time, stalls, traffic and power are estimates from what was timed."),
    own.counted !== undefined && note("warn", "Counters are estimates.",
      `They are scaled up from ${whole(own.counted)} of its ${whole(own.launches)} launches.`),
    own.readClock && note("plain", "It read the GPU's clock,",
      "which does not follow the timing model."),
    own.cut && note("plain", "Some detail was left out to keep this page small.",
      "warpgauge show --kernel prints the annotated source."),
    summary(kernel),
    findingsCard(run, kernel.findings, false),
    sourceCard(kernel, sought),
    columns(...analyses([kernel]), opcodesCard(kernel)),
    activityCard([kernel]),
    heatMapCards(kernel),
    launchesCard(kernel),
    foldedCard("All metrics", () => metricTable(kernel)));
  return { title: kernel.title, content, tab: run.link };
}
