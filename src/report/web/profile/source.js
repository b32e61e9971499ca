// Annotated source.
import { h } from "../lib/dom.js";
import { count, percent, plural } from "../lib/format.js";
import { addTooltip } from "../lib/tooltip.js";
import { badge, card } from "../lib/widgets.js";
import { partLabel } from "./breakdowns.js";
import { data } from "./data.js";
import { highlighted } from "./highlight.js";
import { placeText } from "./labels.js";

/** @typedef {import("./data.js").SourceLine} SourceLine */
/** @typedef {import("./run.js").Kernel} Kernel */
/** @typedef {{ title: string, details: string[], isWaste?: boolean }} Figure */

/** @type {Figure[]} */
const FIGURES = [
  { title: "Instructions", details: ["warp_instructions"] },
  {
    title: "Wasted sectors",
    details: ["wasted_load_sectors", "wasted_store_sectors"],
    isWaste: true,
  },
  { title: "Bank conflicts", details: ["shared_bank_conflicts"], isWaste: true },
  { title: "Divergent", details: ["divergent_branches"], isWaste: true },
  { title: "Atomic waits", details: ["global_atomic_conflicts"], isWaste: true },
  { title: "Local sectors", details: ["local_load_sectors", "local_store_sectors"], isWaste: true },
];
const LEAST_SHARE_TO_EXPLAIN = 0.02;
const ROWS_IN_VIEW = 26;
const HOTTEST_LINKED = 6;
const names = data.details.map(([name]) => name);

/**
 * @param {Figure} figure
 * @param {SourceLine} line
 */
function amountOf({ details }, line) {
  return details.reduce((sum, name) => sum + (line[4][names.indexOf(name)] ?? 0), 0);
}

/** @param {number[]} values */
function mainStall(values) {
  const stalls = values.map((value, i) => (names[i].startsWith("stall_") ? value : 0));
  const most = Math.max(...stalls, 0);
  return most ? partLabel(names[stalls.indexOf(most)]) : "";
}

/** @param {string | null | undefined} text */
export function codeCell(text) {
  const content = typeof text === "string" ? highlighted(text) : h("em", {}, "source not found");
  return h("td", { class: "code" }, content);
}

/**
 * @param {string} text
 * @param {number} columns
 * @param {"file" | "gap"} kind
 */
export function breakRow(text, columns, kind) {
  return h("tr", { class: kind }, h("td", { colspan: columns }, text));
}

/**
 * @param {string} label
 * @param {[string, string][]} headings Each one's title and class.
 * @param {HTMLElement[]} rows
 */
export function listing(label, headings, rows) {
  const cells = headings.map(([title, style]) => h("th", { scope: "col", class: style }, title));
  const grid = h("table", {}, h("thead", {}, h("tr", {}, cells)), h("tbody", {}, rows));
  return h("div", { class: "listing", tabindex: 0, role: "group", "aria-label": label }, grid);
}

/**
 * @param {SourceLine} line
 * @param {{ figures: Figure[], isTimed: boolean, hottest: number }} layout
 * @param {import("./data.js").Finding[]} findings
 */
function lineRow(line, { figures, isTimed, hottest }, findings) {
  const [number, text, share, inlined, values] = line;
  const shares = [
    share > 0 && percent(share),
    inlined > 0 && h("span", { class: "muted" }, ` (${percent(inlined)})`),
  ];
  const stall = share >= LEAST_SHARE_TO_EXPLAIN && mainStall(values);
  const code = codeCell(text);
  code.append(...findings.map(({ title }) => badge(title, "bad")));
  const amounts = figures.map((figure) => {
    const amount = amountOf(figure, line);
    const style = figure.isWaste ? "number bad" : "number extra";
    return h("td", { class: style }, amount > 0 && count(amount));
  });
  const row = h("tr", { "--heat": share / hottest || 0 },
    h("td", { class: "number muted" }, number),
    h("td", { class: "number cost" }, shares),
    code,
    amounts,
    isTimed && h("td", { class: "wide-only muted" }, stall));
  /** @type {[string, string][]} */
  const rows = values.flatMap((value, i) => (value ? [[names[i], count(value)]] : []));
  addTooltip(row.cells[1], () => (rows.length ? { title: `Line ${number}`, rows } : null));
  return row;
}

/** @param {import("./data.js").Source} source */
function captionOf({ isTimed, isScaled, isPtx, linesLeftOut, files }) {
  const hasInlined = files.some(({ lines }) => lines.some((line) => line[3] > 0));
  return [
    `Each line's share of ${isTimed ? "the cycles of all warps" : "the work"}`
      + (hasInlined ? "; in brackets, that of what was inlined into it." : "."),
    isScaled && "Estimated from some of its launches or blocks.",
    isPtx && "Build with -lineinfo to see your own source.",
    linesLeftOut > 0 && `Left out for size: the ${plural(linesLeftOut, "cheapest line")}.`,
  ].filter(Boolean).join(" ");
}

/**
 * @param {Kernel} kernel
 * @param {import("./data.js").Source} source
 */
function hottestLinks(kernel, { files }) {
  const links = files
    .flatMap(({ lines }, file) => lines.map(([line, , share]) => ({ file, line, share })))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share)
    .slice(0, HOTTEST_LINKED)
    .map(({ file, line, share }) => h("a", { href: `${kernel.link}/${file}/${line}` },
      `${placeText({ file: files[file].path, line })} (${percent(share)})`));
  return h("p", { class: "hottest" }, "Costliest:", links);
}

/**
 * @param {Kernel} kernel
 * @param {number[]} sought The file and the line that a link led to.
 */
export function sourceCard(kernel, [soughtFile, soughtLine]) {
  const { source } = kernel.own;
  if (!source) return null;
  const all = source.files.flatMap(({ lines }) => lines);
  const figures = FIGURES.filter((figure) => all.some((line) => amountOf(figure, line)));
  const hottest = all.reduce((most, line) => Math.max(most, line[2]), 0);
  const layout = { figures, isTimed: source.isTimed, hottest };
  /** @type {[string, string][]} */
  const headings = [["Line", "number"], ["Share", "number"], ["Code", "code"]];
  for (const { title, isWaste } of figures) {
    headings.push([title, isWaste ? "number" : "number extra"]);
  }
  if (source.isTimed) headings.push(["Mostly waits for", "wide-only"]);

  const rows = source.files.flatMap(({ path, lines }, file) => lines.flatMap((line, i) => {
    const here = kernel.findings.filter(({ where }) =>
      where?.file === path && where.line === line[0]);
    const row = lineRow(line, layout, here);
    row.classList.toggle("sought", file === soughtFile && line[0] === soughtLine);
    if (i === 0) return [breakRow(path, headings.length, "file"), row];
    return lines[i - 1][0] + 1 === line[0] ? [row] : [breakRow("⋯", headings.length, "gap"), row];
  }));
  const links = rows.length > ROWS_IN_VIEW && hottestLinks(kernel, source);
  return card("Source", captionOf(source), links, listing("Annotated source", headings, rows));
}
