// What every page has: its data, tabs, a theme, and views that the address's fragment chooses.
import { byId, h, redrawAll } from "./dom.js";
import { hideTooltip } from "./tooltip.js";

/**
 * @typedef {object} View
 * @property {string} title
 * @property {HTMLElement} content Its h1 gets the focus, or else its element of class "sought".
 * @property {string} [tab] The link of the tab that it belongs to.
 * @property {boolean} [keep] Going back to it finds it as it was left.
 */

/** @returns {unknown} */
export function pageData() {
  return JSON.parse(byId("data").textContent ?? "");
}

function startTheme() {
  const root = document.documentElement;
  const preference = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  const apply = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    redrawAll();
  };
  apply(preference.matches);
  preference.addEventListener("change", () => apply(preference.matches));
  byId("theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
}

/**
 * @param {View} view
 * @param {[string, string][]} tabs
 */
function display(view, tabs) {
  hideTooltip();
  document.title = `${view.title} · Warpgauge`;
  byId("view").replaceChildren(view.content);
  const links = tabs.map(([text, href]) =>
    h("a", { href, "aria-current": href === view.tab && "page" }, text));
  byId("tabs").replaceChildren(...links);
}

/**
 * @param {(path: string[]) => View} viewOf Gets ["kernel", "3"] for #kernel/3.
 * @param {[string, string][]} tabs Each one's text and link.
 */
export function startPage(viewOf, tabs = []) {
  /** @type {Map<string, { view: View, scroll: number }>} */
  const kept = new Map();
  /** @type {string | null} */
  let current = null;

  function navigate() {
    const left = current === null ? undefined : kept.get(current);
    const isFirst = current === null;
    if (left) left.scroll = scrollY;
    current = location.hash.slice(1);
    const entry = kept.get(current) ?? { view: viewOf(current.split("/")), scroll: 0 };
    if (entry.view.keep) kept.set(current, entry);
    display(entry.view, tabs);
    scrollTo(0, entry.scroll);
    const sought = entry.view.content.querySelector(".sought");
    const target = sought ?? entry.view.content.querySelector("h1");
    sought?.scrollIntoView({ block: "center" });
    if (target instanceof HTMLElement && !isFirst) {
      target.tabIndex = -1;
      target.focus({ preventScroll: true });
    }
  }

  history.scrollRestoration = "manual";
  startTheme();
  addEventListener("hashchange", navigate);
  navigate();
}
