// Rows of cells over time, coloured by the square roots of their values so that small ones show.
import { drawnBox, freshContext, h, themed } from "./dom.js";
import { tersely, time } from "./format.js";
import { MARGIN, linearScale, plot, plotArea } from "./plot.js";
import { addTooltip } from "./tooltip.js";

/**
 * @typedef {object} HeatMap
 * @property {string} rowName
 * @property {string} valueName
 * @property {number} rows
 * @property {number[]} edges Column i lasts from edge i to edge i + 1, in nanoseconds.
 * @property {(row: number, column: number) => number} valueAt
 * @property {import("./format.js").Format} format
 */

const HEIGHT = 250;

/** Gives the colour of a share, from the theme's ramp. */
function ramp() {
  const stops = [0, 1, 2, 3].map((i) =>
    [1, 3, 5].map((at) => parseInt(themed(`heat-${i}`).slice(at, at + 2), 16)));
  /** @param {number} share */
  return (share) => {
    const position = Math.min(share, 1) * (stops.length - 1);
    const low = Math.min(Math.floor(position), stops.length - 2);
    const mixed = stops[low].map((from, i) => from + (stops[low + 1][i] - from) * (position - low));
    return `rgb(${mixed.map(Math.round).join(",")})`;
  };
}

/**
 * @param {HeatMap} map
 * @param {number} most
 * @param {number} width
 */
function draw({ rows, edges, valueAt, rowName, valueName }, most, width) {
  const { across, up } = plotArea(width, HEIGHT);
  const x = linearScale(edges[edges.length - 1], across, 70);
  const y = linearScale(rows, [up[1], up[0]], 36);
  const canvas = h("canvas");
  const context = freshContext(canvas, width, HEIGHT);
  const colorOf = ramp();
  /** @param {number} pixel */
  const sharp = (pixel) => Math.round(pixel * devicePixelRatio) / devicePixelRatio;
  for (let column = 0; column + 1 < edges.length; column++) {
    const [left, right] = [edges[column], edges[column + 1]].map(x.place).map(sharp);
    for (let row = 0; row < rows; row++) {
      const [top, bottom] = [row, row + 1].map(y.place).map(sharp);
      context.fillStyle = colorOf(Math.sqrt(valueAt(row, column) / (most || 1)));
      context.fillRect(left, top, right - left, bottom - top);
    }
  }
  const labels = {
    place: (/** @type {number} */ row) => y.place(row + 0.5),
    ticks: y.ticks.filter((row) => Number.isInteger(row) && row < rows),
    format: String,
  };
  const frame = { width, height: HEIGHT, label: `${valueName} of each ${rowName} over time` };
  return [plot(frame, { ...x, format: tersely(time) }, labels), canvas];
}

/** @param {HeatMap} map */
export function heatMap(map) {
  const { rows, edges, valueAt, format } = map;
  let most = 0;
  for (let column = 0; column + 1 < edges.length; column++) {
    for (let row = 0; row < rows; row++) most = Math.max(most, valueAt(row, column));
  }
  const box = drawnBox(HEIGHT, (host, width) => host.replaceChildren(...draw(map, most, width)));
  addTooltip(box, (x, y) => {
    const { across, up } = plotArea(box.clientWidth, HEIGHT);
    const at = ((x - MARGIN.left) / (across[1] - across[0])) * edges[edges.length - 1];
    const column = edges.findIndex((edge) => edge > at) - 1;
    const row = Math.floor(((y - MARGIN.top) / (up[0] - up[1])) * rows);
    if (column < 0 || row < 0 || row >= rows) return null;
    const title = `${map.rowName} ${row} at ${time(at)}`;
    return { title, rows: [[map.valueName, format(valueAt(row, column))]] };
  });
  const marks = [0, most / 4, most].map((value) => h("span", {}, value ? format(value) : "0"));
  return [box, h("div", { class: "ramp" }, h("b", {}, map.valueName), h("p", {}, marks))];
}
