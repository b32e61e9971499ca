// One benchmark: its history, and its changes. The address always says what is in view.
import { h } from "../lib/dom.js";
import { capitalized, plural } from "../lib/format.js";
import { badge, card, legend, note } from "../lib/widgets.js";
import { changeList } from "./changes.js";
import { Chart } from "./chart.js";
import { Chooser } from "./chooser.js";
import { commitCard, commitTip } from "./commit.js";
import { switcher } from "./controls.js";
import { changesOf, commitNamed, commits, data } from "./data.js";
import { loadHistory, unpackLine } from "./history.js";
import { needsLog } from "./scales.js";
import {
  benchmarkAddress,
  changeAddress,
  colorOf,
  parameterText,
  rangeName,
  rangeSubject,
  valueName,
} from "./words.js";

/** @typedef {import("./data.js").Benchmark} Benchmark */
/** @typedef {import("./history.js").History} History */

const MOST_LINES = 24;
const MODES = ["Linear", "Log", "Relative"];

/** @param {History} history */
function spanOf({ lines, failures }) {
  const ends = lines.flatMap(({ stretches }) =>
    stretches.flatMap(({ runs }) => [runs[0], runs[runs.length - 2] + runs[runs.length - 1] - 1]),
  );
  const all = ends.concat(failures.flatMap((failure) => failure.commits));
  return {
    first: all.reduce((a, b) => Math.min(a, b)),
    last: all.reduce((a, b) => Math.max(a, b)),
  };
}

/** @param {import("./history.js").Line[]} lines */
function captionOf(lines) {
  if (!lines.length) return "No results for this choice.";
  const origins = new Set(lines.flatMap(({ stretches }) => stretches.map(({ origin }) => origin)));
  const better = ["lower", "higher"].includes(lines[0].better)
    ? `; ${lines[0].better} is better`
    : "";
  const fitted = origins.has("measured")
    ? " Lines are the levels that were fitted to the points."
    : "";
  return `${capitalized([...origins].join(" and "))}${better}.${fitted}`;
}

/** @param {import("./data.js").Change} one */
function leadOf(one) {
  return [
    rangeName(one),
    " ",
    one.kind === "drift" && badge("slow drift", "warn"),
    " ",
    h("a", { href: changeAddress(one) }, rangeSubject(one) || "Show"),
  ];
}

/**
 * @param {HTMLElement} content
 * @param {Benchmark} benchmark
 * @param {History} history
 * @param {URLSearchParams} address
 */
function fill(content, benchmark, history, address) {
  const chooser = new Chooser(benchmark, history, address);
  const whole = spanOf(history);
  const [from, to, at] = ["from", "to", "at"].map((key) => commitNamed(address.get(key)));
  /** @type {import("./drawing.js").Scene} */
  const scene = {
    lines: [],
    changes: [],
    failures: [],
    window: whole,
    mode: "Linear",
    selected: at,
  };
  const [heading, scales, key, selection, changes] = [
    h("div"),
    h("div"),
    h("div"),
    h("div"),
    h("div"),
  ];
  const chart = new Chart(scene, whole, (commit) => commitTip(scene, chooser, commit), moved);
  let mode = MODES.find((name) => name.toLowerCase() === address.get("scale"));

  function moved() {
    const choices = chooser.address();
    const { first, last } = scene.window;
    const isZoomed = first > whole.first || last < whole.last;
    const places = { ...(isZoomed ? { from: first, to: last } : {}), at: scene.selected };
    for (const [name, place] of Object.entries(places)) {
      if (place >= 0) choices.set(name, commits[place].hash.slice(0, 12));
    }
    if (mode) choices.set("scale", mode.toLowerCase());
    if (content.isConnected)
      window.history.replaceState(null, "", benchmarkAddress(benchmark, choices));
    selection.hidden = !(scene.selected >= 0);
    if (!selection.hidden) selection.replaceChildren(commitCard(scene, chooser));
  }

  function choose() {
    const found = history.lines.filter((line) => chooser.includes(line));
    scene.lines = found
      .filter(({ unit }) => unit === found[0].unit)
      .slice(0, MOST_LINES)
      .map(unpackLine);
    scene.failures = history.failures.filter((failure) => chooser.includes(failure));
    scene.changes = changesOf(benchmark).filter((one) => chooser.includes(one));
    scene.mode = mode ?? (needsLog(scene.lines, whole) ? "Log" : "Linear");
    const cut =
      found.length > scene.lines.length
        ? ` The first ${scene.lines.length} of ${found.length} are drawn.`
        : "";
    heading.replaceChildren(
      h("h2", {}, capitalized(valueName(found[0]?.value ?? "history"))),
      h("p", {}, captionOf(scene.lines) + cut),
    );
    scales.replaceChildren(
      switcher("Scale", MODES, scene.mode, (name) => {
        scene.mode = mode = name;
        chart.draw();
        moved();
      }),
    );
    key.replaceChildren(
      legend(scene.lines.map((line, i) => ({ name: chooser.nameOf(line), color: colorOf(i) }))) ||
        "",
    );
    const others = changesOf(benchmark).length - scene.changes.length;
    const rest = others ? `Other choices have ${plural(others, "more change")}.` : "";
    changes.replaceChildren(
      card(
        "Changes",
        `${scene.changes.length ? "" : "None in these lines."} ${rest}`.trim(),
        changeList(scene.changes, leadOf, 12),
      ),
    );
    chart.show(scene.window.first, scene.window.last);
  }

  const picker = chooser.element(choose);
  content.append(
    h(
      "section",
      { class: "card" },
      picker,
      h("header", { class: "spread" }, heading, scales),
      key,
      chart.element,
    ),
    selection,
    changes,
  );
  if (from <= to) scene.window = { first: from, last: to };
  choose();
}

/**
 * @param {Benchmark} benchmark
 * @param {URLSearchParams} address
 * @returns {import("../lib/shell.js").View}
 */
export function benchmarkView(benchmark, address) {
  const { name, cases, trends } = benchmark;
  const what = cases.length > 1 ? plural(cases.length, "case") : parameterText(cases[0]);
  const where = trends.length === 1 ? data.targets[trends[0].target] : "";
  const about = h(
    "p",
    {},
    h("a", { href: "#" }, data.name),
    [what, where].filter(Boolean).join(" on "),
  );
  const content = h(
    "div",
    { "aria-busy": "true" },
    h("header", { class: "heading" }, h("h1", {}, name), about),
  );
  loadHistory(benchmark)
    .then(
      (history) => fill(content, benchmark, history, address),
      (error) => content.append(note("bad", "No history.", error.message)),
    )
    .finally(() => content.removeAttribute("aria-busy"));
  return { title: `${name} · ${data.name}`, content, tab: "#" };
}
