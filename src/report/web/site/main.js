// The page of `warpgauge publish`. Its addresses:
//   #                          the grid          #reports            pull requests and releases
//   #benchmark/NAME/CHOICES    one history       #changes/FROM/TO    all changes, or one range's
import { startPage } from "../lib/shell.js";
import { benchmarkView } from "./benchmark.js";
import { changesView } from "./changes.js";
import { data } from "./data.js";
import { gridView } from "./grid.js";
import { hasReports, reportsView } from "./reports.js";

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch (_) {
    return text;
  }
}

/** @param {string[]} path */
function viewOf([what, ...rest]) {
  if (what === "changes") return changesView(rest);
  if (what === "reports") return reportsView();
  const benchmark =
    what === "benchmark" && data.benchmarks.find(({ name }) => name === decoded(rest[0]));
  return benchmark ? benchmarkView(benchmark, new URLSearchParams(rest[1])) : gridView();
}

/** @type {[string, string][]} */
const tabs = [
  ["Benchmarks", "#"],
  ["Changes", "#changes"],
  ["Reports", "#reports"],
];
startPage(viewOf, tabs.slice(0, hasReports ? 3 : 2));
