// A kernel's longest launch over time.
import { h } from "../lib/dom.js";
import { bandwidth, count, percent, power, time } from "../lib/format.js";
import { heatMap } from "../lib/heat-map.js";
import { lineChart } from "../lib/line-chart.js";
import { card, columns, legend } from "../lib/widgets.js";
import { seriesOf } from "./breakdowns.js";

/** @typedef {import("./run.js").Kernel} Kernel */
/** @typedef {import("./data.js").Activity} Activity */
/** @typedef {(activity: Activity, interval: number, warpsPerSm: number) => number} Reading */

/**
 * @param {Activity} activity
 * @param {number} interval
 */
function secondsOf({ endsNs }, interval) {
  return (endsNs[interval] - (endsNs[interval - 1] ?? 0)) / 1e9;
}

/**
 * @param {import("./data.js").Cells} map
 * @param {number} row
 * @param {number} interval
 */
function cellOf({ rows, most, levels, cells }, row, interval) {
  return (levels.indexOf(cells[interval * rows + row]) / (levels.length - 1)) ** 2 * most;
}

/** @type {Reading} */
function issuingSms({ sms }, interval) {
  return Array.from({ length: sms.rows }).filter((_, sm) => cellOf(sms, sm, interval)).length;
}

/** @type {[string, import("../lib/format.js").Format, Reading][]} */
const CHARTS = [
  ["IPC of an SM", count, (a, i) => a.issued[i] / a.cycles[i] / a.sms.rows],
  ["Power", power, (a, i) => a.power[i]],
  ["Warp slots filled, on all SMs", percent, (a, i, slots) => a.warps[i] / a.sms.rows / slots],
  ["SMs that issued", count, issuingSms],
  ["L2 traffic", bandwidth, (a, i) => a.l2Bytes[i] / secondsOf(a, i)],
  ["DRAM traffic", bandwidth, (a, i) => a.dramBytes[i] / secondsOf(a, i)],
];

/** @param {number} value An interval of no length has no rate. */
function finite(value) {
  return Number.isFinite(value) ? value : 0;
}

/** @param {Kernel[]} kernels */
export function activityCard(kernels) {
  const names = seriesOf(kernels);
  const charts = CHARTS.flatMap(([title, y, read]) => {
    const series = kernels.flatMap(({ own: { activity }, run }, index) => {
      if (!activity) return [];
      const { name, color } = names[index];
      const slots = run.own.card?.warpsPerSm ?? NaN;
      const values = activity.endsNs.map((_, i) => finite(read(activity, i, slots)));
      return { name: name || title, color, edges: [0, ...activity.endsNs], values };
    });
    if (!series.some(({ values }) => values.some(Boolean))) return [];
    return h("div", {}, h("h3", {}, title), lineChart(title, series, { x: time, y }));
  });
  const which = kernels.some(({ own }) => own.launches > 1) ? "longest launch" : "launch";
  const part = kernels.some((kernel) => kernel.isEstimate) ? ", as far as it was timed" : "";
  const caption = `The ${which}${part}. The time to start and drain is shown at its end.`;
  return charts.length > 0
    && card("Over time", caption, legend(names), h("div", { class: "charts" }, charts));
}

/** @param {Kernel} kernel */
export function heatMapCards({ own: { activity } }) {
  if (!activity) return null;
  const { sms, channels, cycles } = activity;
  const edges = [0, ...activity.endsNs];
  const bySm = heatMap({
    rowName: "SM",
    valueName: "IPC",
    rows: sms.rows,
    edges,
    valueAt: (row, i) => finite(cellOf(sms, row, i) / cycles[i]),
    format: count,
  });
  const byChannel = channels.most > 0 && heatMap({
    rowName: "Channel",
    valueName: "Traffic",
    rows: channels.rows,
    edges,
    valueAt: (row, i) => finite(cellOf(channels, row, i) / secondsOf(activity, i)),
    format: bandwidth,
  });
  return columns(
    card("SMs", "A row for each. Empty rows and ragged ends are idle SMs.", bySm),
    byChannel && card("DRAM channels", "A row for each. A few hot rows mean camping.", byChannel));
}
