// Inputs that more than one view has.
import { button, h } from "../lib/dom.js";
import { whole } from "../lib/format.js";
import { data } from "./data.js";

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {string[]} names
 * @param {string} first
 * @param {(name: string) => void} choose
 */
export function switcher(label, names, first, choose) {
  const buttons = names.map((name) => {
    const press = () => {
      buttons.forEach((each, i) => each.setAttribute("aria-pressed", `${names[i] === name}`));
      choose(name);
    };
    return button(name, press, { "aria-pressed": `${name === first}` });
  });
  return h("div", { class: "switcher", role: "group", "aria-label": label }, buttons);
}

/**
 * A search box and a menu of targets, and what they let through.
 * @param {() => void} update
 */
export function filters(update) {
  const search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  const options = data.targets.map((label, i) => h("option", { value: i }, label));
  const everywhere = h("option", { value: "" }, "All GPUs and machines");
  const menu = h("select", { "aria-label": "GPU or machine" }, everywhere, options);
  menu.hidden = options.length < 2;
  search.addEventListener("input", update);
  menu.addEventListener("change", update);
  return {
    elements: [search, menu],
    /** @param {() => string} text */
    matches: (text) =>
      !search.value ||
      search.value
        .toLowerCase()
        .split(" ")
        .every((word) => text().toLowerCase().includes(word)),
    /** @param {{ target: number }} item */
    isOnTarget: ({ target }) => !menu.value || Number(menu.value) === target,
  };
}

/**
 * Shows the first items, and more on request.
 * @template Item
 * @param {HTMLElement} host
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} render
 * @param {number} first
 * @param {number} step
 */
export function showSome(host, items, render, first, step) {
  let shown = 0;
  const more = button("", () => show(step), { class: "more" });
  /** @param {number} amount */
  function show(amount) {
    more.before(...items.slice(shown, (shown += amount)).map(render));
    more.textContent = `${whole(items.length - shown)} more`;
    if (shown >= items.length) more.remove();
  }
  host.replaceChildren(more);
  show(first);
  return host;
}
