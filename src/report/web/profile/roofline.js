// A kernel's rate of work against its work for each byte, under the card's limits.
import { drawnBox, h, svg } from "../lib/dom.js";
import { bandwidth, capitalized, count, percent, tersely } from "../lib/format.js";
import { logScale, plot, plotArea } from "../lib/plot.js";
import { card, legend } from "../lib/widgets.js";
import { seriesOf } from "./breakdowns.js";

/** @typedef {import("./run.js").Kernel} Kernel */
/** @typedef {import("./data.js").Card} Card */
/** @typedef {import("../lib/plot.js").Scale} Scale */
/** @typedef {"fp16" | "fp32" | "fp64" | "tensor" | "issue"} Work */
/** @typedef {{ intensity: number, rate: number, level: "dram" | "l2", color: string }} Point */

const HEIGHT = 260;
const NAMES = { fp16: "FP16", fp32: "FP32", fp64: "FP64", tensor: "tensor", issue: "issue" };

/**
 * Where operations were not counted, every busy slot of the pipe is taken to do all that it can.
 * @param {Kernel} kernel
 * @param {Work} work
 */
function rateOf(kernel, work) {
  const counted = kernel.get(work === "issue" ? "issued_instructions" : `${work}_operations`);
  if (Number.isFinite(counted)) return { rate: kernel.perSecond(counted), isEstimate: false };
  const peak = kernel.run.own.card?.[work] ?? NaN;
  return { rate: kernel.get(`${work}_utilization`) * peak, isEstimate: true };
}

/**
 * The arithmetic that comes nearest to its peak or, for a kernel that has none, instructions.
 * @param {Kernel} kernel
 */
function workOf(kernel) {
  /** @type {Work[]} */
  const kinds = ["tensor", "fp32", "fp64", "fp16"];
  /** @param {Work} work */
  const load = (work) => rateOf(kernel, work).rate / (kernel.run.own.card?.[work] ?? 1) || 0;
  return kinds.filter((work) => load(work) > 0).sort((a, b) => load(b) - load(a))[0] ?? "issue";
}

/**
 * @param {Kernel} kernel
 * @param {Work} work
 * @param {string} color
 * @returns {Point[]}
 */
function pointsOf(kernel, work, color) {
  const { rate } = rateOf(kernel, work);
  const l2 = kernel.perSecond(kernel.sum("l2_read_sectors", "l2_write_sectors") * 32);
  /** @type {Point[]} */
  const points = [
    { intensity: rate / l2, rate, level: "l2", color },
    { intensity: rate / kernel.dramBandwidth, rate, level: "dram", color },
  ];
  return points.filter(({ intensity }) => intensity > 0 && Number.isFinite(intensity));
}

/**
 * @param {Card} peaks
 * @param {Work} work
 * @param {Scale} x
 * @param {Scale} y
 * @param {ReturnType<typeof plotArea>} area
 */
function roofs(peaks, work, x, y, { across, up }) {
  const top = y.place(peaks[work]);
  const slope = (y.place(10) - y.place(1)) / (x.place(10) - x.place(1));
  const label = `${NAMES[work]} ${count(peaks[work])}/s`;
  const slopes = /** @type {const} */ (["l2", "dram"]).flatMap((level, row) => {
    const ridge = x.place(peaks[work] / peaks[level]);
    const left = Math.max(across[0], ridge + (up[0] - top) / slope);
    const bottom = top + (left - ridge) * slope;
    const d = `M${left} ${bottom}L${ridge} ${top}H${across[1]}`;
    const [keyX, keyY] = [across[0] + 6, up[1] + 12 + 15 * row];
    const key = `M${keyX} ${keyY}h20`;
    const paint = { "--color": "var(--old)" };
    const text = `${level.toUpperCase()} ${bandwidth(peaks[level])}`;
    return [
      level === "dram" && svg("path", { class: "area", ...paint, d: `${d}V${up[0]}H${left}` }),
      svg("path", { class: level === "l2" ? "line dashed" : "line", ...paint, d: d + key }),
      svg("text", { x: keyX + 26, y: keyY + 4 }, text),
    ];
  });
  const ceiling = svg("text", { x: across[1], y: top - 6, "text-anchor": "end" }, label);
  return svg("g", {}, slopes, ceiling);
}

/**
 * @param {Point[]} points
 * @param {Card | null} peaks
 * @param {Work} work
 * @param {number} width
 */
function draw(points, peaks, work, width) {
  const ridges = peaks ? [peaks[work] / peaks.l2 / 4, peaks[work] / peaks.dram] : [];
  const intensities = [...points.map((point) => point.intensity), ...ridges];
  const rates = [...points.map((point) => point.rate), ...(peaks ? [peaks[work]] : [])];
  const area = plotArea(width, HEIGHT);
  const x = logScale(Math.min(...intensities) / 2, Math.max(...intensities) * 3, area.across, 50);
  const y = logScale(Math.min(...rates) / 3, Math.max(...rates) * 1.5, area.up, 28);
  const format = tersely(count);
  const frame = { width, height: HEIGHT, label: "Roofline" };
  const chart = plot(frame, { ...x, format }, { ...y, format });
  if (peaks) chart.append(roofs(peaks, work, x, y, area));
  for (const { intensity, rate, level, color } of points) {
    const place = { cx: x.place(intensity), cy: y.place(rate), r: level === "l2" ? 7 : 3.5 };
    const title = `${count(rate)}/s, ${count(intensity)} for each byte of ${level.toUpperCase()}`;
    const style = { class: level === "l2" ? "dot hollow" : "dot", "--color": `var(--${color})` };
    chart.append(svg("circle", { ...style, ...place }, svg("title", {}, title)));
  }
  return chart;
}

/**
 * @param {Point[]} points Of one kernel.
 * @param {Card | null} peaks
 * @param {Work} work
 */
function reading(points, peaks, work) {
  const [{ rate }] = points;
  if (!peaks) return `${count(rate)}/s. No description is of this card, so there are no roofs.`;
  const [roof] = points
    .map(({ intensity, level }) => ({ name: level.toUpperCase(), at: intensity * peaks[level] }))
    .concat({ name: NAMES[work], at: peaks[work] })
    .sort((a, b) => a.at - b.at);
  return `${count(rate)}/s, which is ${percent(rate / roof.at)} of the ${roof.name} roof above it.`;
}

/** @param {Kernel[]} kernels */
export function rooflineCard(kernels) {
  const latest = kernels[kernels.length - 1];
  const work = workOf(latest);
  const series = seriesOf(kernels);
  const each = kernels.map((kernel, i) => pointsOf(kernel, work, series[i].color));
  const own = each[each.length - 1];
  if (!own.length) return null;
  const peaks = latest.run.own.card;
  const what = work === "issue" ? "Warp instructions" : `${capitalized(NAMES[work])} operations`;
  const how = rateOf(latest, work).isEstimate ? " Estimated from how busy the pipe was." : "";
  const caption = `${what} a second, by their number for each byte of DRAM (●) or L2 (○).${how}`;
  const chart = drawnBox(HEIGHT, (box, width) =>
    box.replaceChildren(draw(each.flat(), peaks, work, width)));
  const age = kernels.length > 1 && "New: ";
  const footnote = h("p", { class: "footnote" }, age, reading(own, peaks, work));
  return card("Roofline", caption, legend(series), chart, footnote);
}
