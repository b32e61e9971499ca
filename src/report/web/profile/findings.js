// What to change.
import { button, h } from "../lib/dom.js";
import { capitalized, percent, whole } from "../lib/format.js";
import { card } from "../lib/widgets.js";
import { highlighted } from "./highlight.js";
import { kernelBadges, placeText } from "./labels.js";

/** @typedef {import("./data.js").Finding} Finding */
/** @typedef {import("./run.js").Run} Run */

const FIRST_SHOWN = 3;

/**
 * @param {import("./run.js").Kernel | undefined} kernel
 * @param {import("./data.js").Place} place
 */
function placeLink(kernel, place) {
  const file = kernel?.own.source?.files.findIndex(({ path }) => path === place.file) ?? -1;
  const attributes = { title: place.file };
  if (!kernel || file < 0) return h("span", attributes, placeText(place));
  return h("a", { href: `${kernel.link}/${file}/${place.line}`, ...attributes }, placeText(place));
}

/**
 * @param {Run} run
 * @param {Finding} finding
 * @param {boolean} namesKernel
 */
function findingItem(run, finding, namesKernel) {
  const { where, caller, text } = finding;
  const kernel = run.kernels[finding.kernel ?? -1];
  const stake = h("div", { class: "stake" },
    h("strong", {}, `≈ ${run.costFormat(finding.stake)}`),
    `${percent(finding.share)} of the ${finding.ofStream ? "stream" : "kernel"}`);
  const origin = h("p", { class: "origin" },
    namesKernel && kernel && [h("a", { href: kernel.link }, kernel.label), ...kernelBadges(kernel)],
    where && placeLink(kernel, where),
    caller && h("span", {}, "inlined at ", placeLink(kernel, caller)));
  const body = h("div", {},
    h("header", {}, h("h3", {}, capitalized(finding.title)), origin),
    text && h("pre", {}, highlighted(text.trim())),
    h("p", { class: "muted" }, finding.evidence),
    h("p", {}, finding.cure));
  return h("li", {}, stake, body);
}

/**
 * @param {Run} run
 * @param {Finding[]} findings
 * @param {boolean} namesKernels
 */
export function findingsCard(run, findings, namesKernels) {
  if (!findings.length) return null;
  /** @param {Finding[]} some */
  const itemsOf = (some) => some.map((finding) => findingItem(run, finding, namesKernels));
  const list = h("ol", { class: "findings" }, itemsOf(findings.slice(0, FIRST_SHOWN)));
  const rest = findings.slice(FIRST_SHOWN);
  /** @type {HTMLElement} */
  const footer = h("p", { class: "table-footer" }, button(`Show ${whole(rest.length)} more`, () => {
    list.append(...itemsOf(rest));
    footer.remove();
  }));
  const caption = `Ranked by an estimate of the ${run.costName.toLowerCase()} at stake.`;
  return card("What to change", caption, list, rest.length > 0 && footer);
}
