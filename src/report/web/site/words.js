// Names, amounts and links.
import { h } from "../lib/dom.js";
import { bandwidth, change, count, forUnit, plural } from "../lib/format.js";
import { badge } from "../lib/widgets.js";
import { commits, data, lengthOf } from "./data.js";

/** @typedef {import("./data.js").Change} Change */
/** @typedef {import("./data.js").Benchmark} Benchmark */

const VALUE_NAMES = new Map([
  ["time_ns", "time"],
  ["host_time_ns", "host time"],
  ["energy_j", "energy"],
  ["peak_memory_bytes", "peak memory"],
]);
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const SURROUNDINGS = 60; // commits on each side of a change, in a long history
export const COLORS = 8;

/** @param {string} name */
export function valueName(name) {
  return VALUE_NAMES.get(name) ?? name.replaceAll("_", " ");
}

/**
 * @param {string} unit
 * @returns {import("../lib/format.js").Format}
 */
export function formatOf(unit) {
  if (unit === "bytes/s") return bandwidth;
  const known = unit === "ratio" ? count : forUnit(unit);
  const suffix = unit === "1/s" ? "/s" : ` ${unit}`.trimEnd();
  return known === count ? (value) => count(value) + suffix : known;
}

/** @param {number} seconds */
export function day(seconds) {
  return seconds > 0 && seconds < 1e12 ? DAY.format(seconds * 1000) : "";
}

/** @param {string} hash */
export function short(hash) {
  return hash.slice(0, 8);
}

/** @param {[string, string][]} parameters */
export function parameterText(parameters) {
  return parameters.map(([name, value]) => `${name}=${value}`).join(", ");
}

/** @param {string} hash */
export function hashLink(hash) {
  const start = data.commitUrl;
  if (!start || !/^https?:\/\//.test(start)) return h("code", {}, short(hash));
  const name = encodeURIComponent(hash);
  const href = start.includes("{commit}") ? start.replace("{commit}", name) : start + name;
  return h("a", { href, rel: "noreferrer" }, h("code", {}, short(hash)));
}

/**
 * @param {string} path Within the site.
 * @param {string} text
 */
export function fileLink(path, text) {
  return h("a", { href: `./${path.split("/").map(encodeURIComponent).join("/")}` }, text);
}

/**
 * @param {Benchmark} benchmark
 * @param {URLSearchParams} [choices]
 */
export function benchmarkAddress(benchmark, choices) {
  return `#benchmark/${encodeURIComponent(benchmark.name)}${choices ? `/${choices}` : ""}`;
}

/** @param {Change} one */
export function changeAddress(one) {
  const choices = new URLSearchParams({ on: data.targets[one.target] });
  if (one.value) choices.set("value", one.value);
  for (const [name, value] of one.benchmark.cases[one.case]) choices.append(`p.${name}`, value);
  if (commits.length > 4 * SURROUNDINGS && one.from >= 0) {
    const [from, to] = [one.from - SURROUNDINGS, one.to + SURROUNDINGS];
    choices.set("from", commits[Math.max(from, 0)].hash.slice(0, 12));
    choices.set("to", commits[Math.min(to, commits.length - 1)].hash.slice(0, 12));
  }
  choices.set("at", commits[one.at].hash.slice(0, 12));
  return benchmarkAddress(one.benchmark, choices);
}

/** @param {Change} one */
export function toneOf({ state }) {
  if (state === "regressed") return "bad";
  return state === "improved" ? "good" : state === "unsure" ? "warn" : "plain";
}

/** @param {Change} one */
export function sizeBadge(one) {
  return badge(one.kind === "failure" ? "fails" : change(one.size), toneOf(one));
}

/**
 * The commit, or the two ends and what lies between.
 * @param {{ from: number, to: number }} range
 */
export function rangeName(range) {
  const last = hashLink(commits[range.to].hash);
  const isOne = Number.isNaN(range.from) || lengthOf(range) === 1;
  return h(
    "span",
    { class: "range-name" },
    isOne ? last : [hashLink(commits[range.from].hash), "‥", last],
  );
}

/** @param {{ from: number, to: number }} range */
export function rangeSubject(range) {
  const length = lengthOf(range);
  const { subject = "" } = commits[range.to];
  if (Number.isNaN(range.from) || length === 1) return subject;
  const amount = length ? plural(length, "commit") : "";
  return subject ? `${amount || "Commits"} up to “${subject}”` : amount;
}

/** @param {number} place */
export function colorOf(place) {
  return `line-${place % COLORS}`;
}
