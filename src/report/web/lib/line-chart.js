// Values that each hold from one place on the x axis to the next.
import { drawnBox, svg } from "./dom.js";
import { tersely } from "./format.js";
import { linearScale, plot, plotArea } from "./plot.js";
import { addTooltip } from "./tooltip.js";

/** @typedef {import("./format.js").Format} Format */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} color A CSS variable's name, without its dashes.
 * @property {number[]} edges Value i holds from edge i to edge i + 1.
 * @property {number[]} values
 */

const HEIGHT = 150;

/**
 * @param {Series} series
 * @param {import("./plot.js").Scale} x
 * @param {import("./plot.js").Scale} y
 */
function shapesOf({ edges, values, color }, x, y) {
  const steps = values.map((value, i) => `V${y.place(value)}H${x.place(edges[i + 1])}`).join("");
  const paint = { "--color": `var(--${color})` };
  const [left, floor] = [x.place(0), y.place(0)];
  return [
    svg("path", { class: "area", ...paint, d: `M${left} ${floor}${steps}V${floor}` }),
    svg("path", { class: "line", ...paint, d: `M${left} ${y.place(values[0])}${steps}` }),
  ];
}

/**
 * @param {string} label
 * @param {Series[]} series
 * @param {{ x: Format, y: Format, counts?: boolean }} axes `counts` keeps x to whole ticks.
 */
export function lineChart(label, series, axes) {
  const end = Math.max(...series.map(({ edges }) => edges[edges.length - 1]));
  const most = Math.max(...series.flatMap(({ values }) => values));
  const box = drawnBox(HEIGHT, (host, width) => {
    const { across, up } = plotArea(width, HEIGHT);
    const x = { ...linearScale(end, across, 70), format: tersely(axes.x) };
    if (axes.counts) x.ticks = x.ticks.filter(Number.isInteger);
    const y = { ...linearScale(most, up, 26, true), format: tersely(axes.y) };
    const frame = { width, height: HEIGHT, label: `${label}, at most ${axes.y(most)}` };
    const chart = plot(frame, x, y);
    chart.append(...series.flatMap((each) => shapesOf(each, x, y)));
    host.replaceChildren(chart);
  });
  addTooltip(box, (pixel) => {
    const [left, right] = plotArea(box.clientWidth, HEIGHT).across;
    const at = ((pixel - left) / (right - left)) * end;
    if (at < 0 || at >= end) return null;
    return {
      title: axes.x(at),
      rows: series.map(({ name, edges, values }) =>
        [name, axes.y(values[edges.findIndex((edge) => edge > at) - 1] ?? NaN)]),
    };
  });
  return box;
}
