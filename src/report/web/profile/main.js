// The page of `warpgauge report`. Its addresses:
//   #                  the run, or the comparison     #old, #new          one run of a comparison
//   #kernel/3          a kernel, also under old/ and new/
//   #kernel/3/0/41     line 41 of its first file      #change/3           a kernel's change
//   #cases             those of a stock suite
import { caseTabs, casesView } from "../cases/views.js";
import { startPage } from "../lib/shell.js";
import { changeView } from "./change.js";
import { changesView, kernelsOf } from "./changes.js";
import { data } from "./data.js";
import { kernelView } from "./kernel.js";
import { overview } from "./overview.js";
import { Run } from "./run.js";

const { comparison } = data;
const runs = data.runs.map((own, i) => new Run(own, comparison ? ["old", "new"][i] : ""));

/**
 * @param {Run} run
 * @param {string[]} path
 */
function viewOfRun(run, [what, number, ...sought]) {
  const kernel = what === "kernel" && run.kernels[Number(number)];
  return kernel ? kernelView(kernel, sought.map(Number)) : overview(run);
}

/** @param {string[]} path */
function viewOf(path) {
  if (path[0] === "cases" && caseTabs.length) return casesView(path[1]);
  if (!comparison) return viewOfRun(runs[0], path);
  const run = runs.find(({ age }) => age === path[0]);
  if (run) return viewOfRun(run, path.slice(1));
  const entry = path[0] === "change" && comparison.changes[Number(path[1])];
  if (!entry) return changesView(comparison, runs);
  const kernels = kernelsOf(runs, entry);
  return kernels.length > 1 ? changeView(comparison, entry, kernels) : kernelView(kernels[0], []);
}

/** @type {[string, string][]} */
const tabs = [[caseTabs.length ? "Kernels" : "Changes", "#"], ["Old", "#old"], ["New", "#new"]];
if (caseTabs.length && !location.href.includes("#")) history.replaceState(null, "", "#cases");
startPage(viewOf, comparison
  ? [...caseTabs.slice(0, 1), ...tabs]
  : caseTabs.flatMap((tab) => [tab, tabs[0]]));
