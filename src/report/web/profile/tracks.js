// The timeline of one or two runs.
import { h } from "../lib/dom.js";
import { bytes, plural, time, whole } from "../lib/format.js";
import { timeline } from "../lib/timeline.js";
import { card } from "../lib/widgets.js";
import { extentText } from "./labels.js";

/** @typedef {import("./run.js").Run} Run */

/**
 * `launch` is the id of the longest of its `samples`.
 * @typedef {import("../lib/timeline-drawing.js").Bar
 *   & { group: import("./run.js").Group, track: number, launch: number, samples: number }} Bar
 */

const FIELDS = 7;
const MOST_ROWS = 24;

/** @type {WeakMap<Run, Bar[]>} */
const decoded = new WeakMap();

/** @param {Run} run Its bars, in the profile's order, with the earliest at 0. */
export function barsOf(run) {
  const known = decoded.get(run);
  if (known) return known;
  const numbers = run.own.bars;
  /** @type {Bar[]} */
  const bars = [];
  let [start, launch, earliest] = [0, 0, Infinity];
  for (let i = 0; i < numbers.length; i += FIELDS) {
    const [track, number, step, length, launches, samples, flag] = numbers.slice(i, i + FIELDS);
    const group = run.groups[number];
    const color = group.kernel?.color ?? (group.kind === "copy" ? "series-rest" : "series-faint");
    start += step;
    launch += launches;
    earliest = Math.min(earliest, start);
    const label = group.shortLabel;
    const end = start + length;
    bars.push({ start, end, label, color, isEstimate: flag > 0, group, track, launch, samples });
  }
  for (const bar of bars) {
    bar.start -= earliest;
    bar.end -= earliest;
  }
  decoded.set(run, bars);
  return bars;
}

/** @param {Run} run Each device's ranges, the outermost first, and then its streams. */
function rowsOf(run) {
  const rows = run.own.tracks.map((track) => ({ ...track, bars: /** @type {Bar[]} */ ([]) }));
  const hasDevices = rows.some(({ device }) => device !== rows[0].device);
  for (const bar of barsOf(run)) rows[bar.track].bars.push(bar);
  const used = rows.filter(({ bars }) => bars.length).sort((a, b) =>
    a.device - b.device || (a.stream ?? -1) - (b.stream ?? -1)
      || (a.stream === null ? b.level - a.level : a.level - b.level));
  const labels = used.map(({ device, stream }) =>
    [run.age, hasDevices && `GPU ${device}`, stream === null ? "ranges" : `stream ${stream}`]
      .filter(Boolean).join(" · "));
  const named = used.map(({ bars }, i) =>
    ({ label: labels[i] === labels[i - 1] ? "" : labels[i], bars }));
  const rest = named.length > MOST_ROWS ? named.splice(MOST_ROWS - 1) : [];
  if (rest.length) named.push({ label: `${rest.length} more`, bars: rest.flatMap((r) => r.bars) });
  for (const { bars } of named) bars.sort((a, b) => a.start - b.start);
  return named.map((row, i) => ({ ...row, startsPart: i === 0 && run.age === "new" }));
}

/**
 * @param {Bar} bar
 * @returns {import("../lib/tooltip.js").Tip}
 */
function describe({ group, start, end, isEstimate, launch, samples }) {
  /** @type {[string, string][]} */
  const rows = [
    ["start", time(start)],
    [isEstimate ? "duration, estimated" : "duration", time(end - start)],
  ];
  if (samples > 1) rows.push(["longest of", plural(samples, "neighbour")]);
  if (group.kernel) rows.push(["launch", String(launch)]);
  if (group.grid[0]) rows.push(["grid", extentText(group.grid)]);
  if (group.block[0]) rows.push(["block", extentText(group.block)]);
  if (group.kernel?.own.standIn) rows.push(["stand-in", "for a kernel of NVIDIA's"]);
  if (group.bytes) rows.push(["mean size of its kind", bytes(group.bytes / group.samples)]);
  return { title: group.label, rows };
}

/** @param {Run} run */
function reservations({ own }) {
  return [
    own.endToEnd && "Start times are not known, so launches are laid end to end.",
    own.perBar > 1 && `Each bar stands for up to ${own.perBar} neighbours.`,
    own.rangesLeftOut > 0 && `The last ${whole(own.rangesLeftOut)} ranges are left out.`,
    own.perBar > 1 || own.rangesLeftOut > 0 ? "warpgauge report --trace has them all." : false,
  ];
}

/**
 * @param {Run[]} runs
 * @param {(kernel: import("./run.js").Kernel) => string} linkOf
 */
export function timelineCard(runs, linkOf = (kernel) => kernel.link) {
  const rows = runs.filter((run) => run.own.timed).flatMap(rowsOf);
  if (!rows.length) return null;
  const remarks = [...new Set(runs.flatMap(reservations))].filter(Boolean).join(" ");
  const chart = timeline(rows, describe, ({ group }) => group.kernel && linkOf(group.kernel));
  return card("Timeline", "", chart, remarks && h("p", { class: "footnote" }, remarks));
}
