// How kernels, places and reservations are named wherever they appear.
import { h } from "../lib/dom.js";
import { capitalized, percent, plural, time } from "../lib/format.js";
import { badge, meter, note, swatch } from "../lib/widgets.js";

/** @typedef {import("./run.js").Kernel} Kernel */
/** @typedef {import("./run.js").Run} Run */

export const STAND_IN = "Warpgauge's own kernel runs in place of one of NVIDIA's library. Its "
  + "results are right, but its time is not the library's.";

/** @param {import("./data.js").Place} place */
export function placeText({ file, line }) {
  return `${file.slice(file.lastIndexOf("/") + 1)}:${line}`;
}

/** @param {import("./data.js").Place} place */
export function placeCode(place) {
  return h("code", { title: place.file }, placeText(place));
}

/** @param {number[]} extent */
export function extentText([x, y, z]) {
  return x ? [x, y, z].slice(0, z > 1 ? 3 : y > 1 ? 2 : 1).join("×") : "–";
}

/** @param {Kernel} kernel */
export function kernelBadges({ own, isEstimate, run }) {
  return [
    Boolean(own.standIn) && badge("stand-in", "warn", STAND_IN),
    own.counted !== undefined && badge("partly counted", "warn", "Its counters are scaled up."),
    isEstimate && badge(run.estimateName, "warn", "Some of its time is an estimate."),
  ];
}

/**
 * @param {Kernel} kernel
 * @param {string} href
 */
export function kernelCell(kernel, href = kernel.link) {
  const link = h("a", { href, title: kernel.own.name }, kernel.label);
  return h("span", { class: "named" }, swatch(kernel.color), link, kernelBadges(kernel));
}

/** @param {number} share */
export function shareCell(share) {
  return h("span", { class: "with-meter" }, meter(share), percent(share));
}

/** @param {Kernel | Run} subject */
export function uncertaintyText(subject) {
  const uncertainty = subject.get("time_uncertainty_ns");
  return uncertainty > 0 ? `± ${time(uncertainty)}` : "";
}

/** @param {Run} run */
export function runBadges({ own, facts }) {
  const changes = facts.get("gpu_changes");
  const commit = facts.get("commit");
  return [
    ...own.origins.map((origin) => badge(origin, /^pr/.test(origin) ? "warn" : "plain")),
    h("span", {}, own.card?.product ?? facts.get("gpu"), changes && ` with ${changes}`),
    facts.get("cache") === "cold" && badge("cold caches"),
    commit && h("code", { title: commit }, commit.slice(0, 10)),
  ];
}

/** @param {Run} run What must be known before trusting its figures. */
export function runNotes(run) {
  const { own } = run;
  const standIns = run.kernels.filter((kernel) => kernel.own.standIn);
  const share = percent(standIns.reduce((sum, kernel) => sum + kernel.share, 0));
  const which = run.age ? `The ${run.age} profile` : "This profile";
  const noTimes = run.facts.has("imported_formats")
    ? "The profiler gave no durations. Work is the instructions, sectors and conflicts it counted."
    : "Work is warp instructions, plus memory sectors and conflicts.";
  return [
    own.problem && note("bad", `${which} is incomplete.`, `${capitalized(own.problem)}.`),
    run.hasEstimates && note("warn", `${which} holds estimates.`,
      `Figures marked “${run.estimateName}” and hatched bars were not timed in full.`),
    standIns.length > 0 && note("warn", `${which} has stand-ins for NVIDIA's library kernels.`,
      `They take ${share} of its ${run.costName.toLowerCase()}, which NVIDIA's would not.`),
    own.untimed > 0 && note("plain", `${which} began to time late.`,
      `Left out: ${plural(own.untimed, "launch", "launches")} before that.`),
    !own.timed && own.launches > 0 && note("plain", `${which} has no times.`, noTimes),
  ];
}
