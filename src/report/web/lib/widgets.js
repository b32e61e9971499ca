// The pieces that views are laid out from.
import { h } from "./dom.js";

/** @typedef {import("./dom.js").Children} Children */
/** @typedef {"good" | "bad" | "warn" | "plain"} Tone */

/**
 * @param {string} title
 * @param {string} caption How to read it.
 * @param {Children[]} content
 */
export function card(title, caption, ...content) {
  const heading = h("header", {}, h("h2", {}, title), caption && h("p", {}, caption));
  return h("section", { class: "card", "aria-label": title }, heading, ...content);
}

/**
 * Side by side where there is room.
 * @param {(HTMLElement | null | false)[]} cards
 */
export function columns(...cards) {
  return cards.some(Boolean) && h("div", { class: "columns" }, cards);
}

/**
 * A card that starts closed, and is filled when it is first opened.
 * @param {string} title
 * @param {() => HTMLElement} content
 */
export function foldedCard(title, content) {
  const details = h("details", { class: "card" }, h("summary", {}, h("h2", {}, title)));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}

/**
 * @param {string} label
 * @param {Children} value
 * @param {Children} [remark]
 */
export function tile(label, value, remark) {
  const parts = [h("dt", {}, label), h("dd", { class: "figure" }, value), h("dd", {}, remark)];
  return h("div", {}, parts);
}

/** @param {(HTMLElement | false)[]} items */
export function tiles(...items) {
  return h("dl", { class: "tiles" }, items);
}

/**
 * @param {string} text
 * @param {Tone} tone
 * @param {string} [explanation]
 */
export function badge(text, tone = "plain", explanation) {
  return h("span", { class: `badge ${tone}`, title: explanation }, text);
}

/**
 * @param {Tone} tone
 * @param {string} lead
 * @param {string} text
 */
export function note(tone, lead, text) {
  return h("p", { class: `note ${tone}` }, h("strong", {}, lead), " ", text);
}

/**
 * @param {number} share
 * @param {string} color A CSS variable's name, without its dashes.
 */
export function meter(share, color = "accent") {
  const length = `${Math.min(Math.max(share || 0, 0), 1) * 100}%`;
  return h("span", { class: "meter", "--length": length, "--color": `var(--${color})` });
}

/** @param {string} color As for a meter. */
export function swatch(color) {
  return h("span", { class: "swatch", "--color": `var(--${color})` });
}

/** @param {{ name: string, color: string }[]} series A single one needs no legend. */
export function legend(series) {
  const items = series.map(({ name, color }) => h("li", {}, swatch(color), name));
  return series.length > 1 && h("ul", { class: "legend" }, items);
}

/**
 * Labelled bars, with one for each series in every row.
 * @param {{ label: string, meaning?: string, shares: number[], texts: string[] }[]} rows
 * @param {{ name: string, color: string }[]} series
 */
export function barList(rows, series) {
  const items = rows.map(({ label, meaning, shares, texts }) => {
    const bars = series.map(({ color }, i) =>
      h("dd", {}, meter(shares[i], color), h("span", {}, texts[i])));
    return h("div", { title: meaning }, h("dt", {}, label), bars);
  });
  return h("dl", { class: "bar-list" }, items);
}
