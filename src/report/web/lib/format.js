// Numbers as people read them. NaN stands for an absent value, and reads as a dash.

/** @typedef {(value: number) => string} Format */

const ABSENT = "–";

/**
 * Three significant digits, in the largest of the units (each 1000 times the last) that fits.
 * @param {number} value
 * @param {string[]} units
 */
function scaled(value, units) {
  if (!Number.isFinite(value)) return ABSENT;
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const isWhole = (unit === 0 && Number.isInteger(value)) || Math.abs(value) >= 99.95;
  return (isWhole ? value.toFixed(0) : value.toPrecision(3)) + units[unit];
}

/** @type {Format} */
export const time = (ns) => scaled(ns, [" ns", " µs", " ms", " s"]);
/** @type {Format} */
export const count = (value) => scaled(value, ["", "k", "M", "G", "T", "P"]);
/** @type {Format} */
export const bytes = (value) => scaled(value, [" B", " kB", " MB", " GB", " TB"]);
/** @type {Format} */
export const bandwidth = (value) => scaled(value, [" B/s", " kB/s", " MB/s", " GB/s", " TB/s"]);
/** @type {Format} */
export const power = (watts) => scaled(watts, [" W", " kW"]);
/** @type {Format} */
export const energy = (joules) => scaled(joules * 1e9, [" nJ", " µJ", " mJ", " J", " kJ"]);
/** @type {Format} */
export const whole = (value) => (Number.isFinite(value) ? value.toLocaleString("en-US") : ABSENT);

/** @type {Format} */
export function percent(ratio) {
  if (!Number.isFinite(ratio)) return ABSENT;
  return ratio > 0 && ratio < 0.005 ? "<1%" : `${(ratio * 100).toFixed(0)}%`;
}

/**
 * As a fraction: 0.5 is half as much again.
 * @param {number} before
 * @param {number} after
 */
export function changeOf(before, after) {
  return before === after ? 0 : (after - before) / before;
}

/** @type {Format} */
export function change(ratio) {
  const size = Math.abs(ratio);
  if (!Number.isFinite(ratio)) return Number.isNaN(ratio) ? ABSENT : "up from 0";
  if (size < 0.00005) return "0%";
  const decimals = size < 0.00995 ? 2 : size < 0.0995 ? 1 : 0;
  return `${ratio > 0 ? "+" : "−"}${(size * 100).toFixed(decimals)}%`;
}

/**
 * @param {string} unit As metrics.def spells it.
 * @returns {Format}
 */
export function forUnit(unit) {
  const formats = { ns: time, bytes, ratio: percent, W: power, J: energy, MHz: megahertz };
  return new Map(Object.entries(formats)).get(unit) ?? count;
}

/** @type {Format} */
function megahertz(value) {
  return Number.isFinite(value) ? `${value.toFixed(0)} MHz` : ABSENT;
}

/**
 * Without the zeros that only show precision, for the ticks of an axis.
 * @param {Format} format
 * @returns {Format}
 */
export function tersely(format) {
  return (value) => (value ? format(value).replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1") : "0");
}

/**
 * @param {number} amount
 * @param {string} one
 * @param {string} many
 */
export function plural(amount, one, many = `${one}s`) {
  return `${whole(amount)} ${amount === 1 ? one : many}`;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
