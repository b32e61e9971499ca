// Distributions of error, and the curves of an evaluation.
import { drawnBox, h, svg } from "../lib/dom.js";
import { count, percent, plural, tersely } from "../lib/format.js";
import { linearScale, logScale, plot, plotArea } from "../lib/plot.js";
import { addTooltip } from "../lib/tooltip.js";
import { legend } from "../lib/widgets.js";
import { data } from "./data.js";

/** @typedef {{ name: string, color: string, counts: number[] }} Distribution */

const HEIGHT = 180;

/** @param {number} bin */
const errorAt = (bin) => 10 ** (data.least_error_power + bin / data.bins_per_decade);

/** @param {number} error */
const errorText = (error) =>
  (error < 1 ? `${Number(error.toPrecision(2))}` : tersely(count)(error));

/** @param {number[]} counts */
const sum = (counts) => counts.reduce((total, each) => total + each, 0);

/** @param {Distribution[]} distributions Each is drawn as shares of its own samples. */
export function errorChart(distributions) {
  const shown = distributions.filter(({ counts }) => sum(counts) > 0);
  const bins = distributions[0].counts.length;
  const most = Math.max(...shown.map(({ counts }) => Math.max(...counts) / sum(counts)));
  const box = drawnBox(HEIGHT, (host, width) => {
    const { across, up } = plotArea(width, HEIGHT);
    const x = { ...logScale(errorAt(0), errorAt(bins), across, 48), format: errorText };
    const y = { ...linearScale(most, up, 30, true), format: percent };
    const chart = plot({ width, height: HEIGHT, label: "Share of samples by their error" }, x, y);
    for (const { color, counts } of shown) {
      const steps = counts.map((samples, bin) =>
        (samples ? `M${x.place(errorAt(bin))} ${up[0]}V${y.place(samples / sum(counts))}` +
          `H${x.place(errorAt(bin + 1))}V${up[0]}z` : ""));
      chart.append(svg("path", { class: "bins", "--color": `var(--${color})`, d: steps.join("") }));
    }
    host.replaceChildren(chart);
  });
  addTooltip(box, (pixel) => {
    const [left, right] = plotArea(box.clientWidth, HEIGHT).across;
    const bin = Math.floor(((pixel - left) / (right - left)) * bins);
    if (bin < 0 || bin >= bins) return null;
    const from = bin ? errorText(errorAt(bin)) : "0";
    return {
      title: bin + 1 < bins ? `Error ${from} to ${errorText(errorAt(bin + 1))}` : `${from} or more`,
      rows: shown.map(({ name, counts }) => [name, plural(counts[bin], "sample")]),
    };
  });
  return h("div", {}, legend(shown), box);
}

/**
 * @param {string} label
 * @param {[number, number][]} points Both coordinates are from 0 to 1.
 * @param {[number, number]} [dot]
 */
export function curveChart(label, points, dot) {
  return drawnBox(HEIGHT, (host, width) => {
    const { across, up } = plotArea(width, HEIGHT);
    const x = { ...linearScale(1, across, 70), format: percent };
    const y = { ...linearScale(1, up, 30), format: percent };
    const chart = plot({ width, height: HEIGHT, label }, x, y);
    const d = `M${points.map(([a, b]) => `${x.place(a)} ${y.place(b)}`).join("L")}`;
    const paint = { "--color": "var(--accent)" };
    chart.append(svg("path", { class: "line", ...paint, d }));
    const place = dot && { cx: x.place(dot[0]), cy: y.place(dot[1]) };
    if (place) chart.append(svg("circle", { class: "dot", ...paint, ...place, r: 4 }));
    host.replaceChildren(chart);
  });
}
