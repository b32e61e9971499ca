// Which of a benchmark's lines are drawn: a row of buttons for the value, the target and each
// parameter.
import { button, h } from "../lib/dom.js";
import { changesOf, data, stands } from "./data.js";
import { COLORS, valueName } from "./words.js";

/** @typedef {{ case: number, target: number, value?: string }} Subject A line or a change. */

/**
 * @typedef {object} Dimension
 * @property {string} key In the address.
 * @property {string} title
 * @property {(subject: Subject) => string | undefined} of
 * @property {string[]} options
 * @property {Set<string>} chosen
 */

/**
 * @param {import("./data.js").Benchmark} benchmark
 * @param {Subject[]} subjects
 * @returns {Dimension[]}
 */
function dimensionsOf({ cases }, subjects) {
  const parameters = cases.map((own) => new Map(own));
  const names = new Set(cases.flatMap((own) => own.map(([name]) => name)));
  /** @type {Pick<Dimension, "key" | "title" | "of">[]} */
  const kinds = [
    { key: "value", title: "Value", of: ({ value }) => value || undefined },
    { key: "on", title: "On", of: ({ target }) => data.targets[target] },
    ...[...names].map((name) => ({
      key: `p.${name}`,
      title: name,
      of: (/** @type {Subject} */ s) => parameters[s.case].get(name),
    })),
  ];
  return kinds.map((kind) => {
    const options = [...new Set(subjects.flatMap((subject) => kind.of(subject) ?? []))];
    if (options.every((option) => Number.isFinite(Number(option))))
      options.sort((a, b) => Number(a) - Number(b));
    return { ...kind, options, chosen: new Set() };
  });
}

export class Chooser {
  /**
   * @param {import("./data.js").Benchmark} benchmark
   * @param {import("./history.js").History} history
   * @param {URLSearchParams} address
   */
  constructor(benchmark, { lines, failures }, address) {
    const isMain = (/** @type {Subject} */ { value }) => value === benchmark.value;
    const subjects = [...lines.filter(isMain), ...lines, ...failures];
    this.dimensions = dimensionsOf(benchmark, subjects);
    const worse = changesOf(benchmark).filter(stands);
    const focus = worse.find(isMain) ?? worse.find(({ value }) => value) ?? subjects[0];
    const open = this.dimensions.filter((each) => {
      const asked = address.getAll(each.key).filter((option) => each.options.includes(option));
      each.chosen = new Set(asked.length ? asked : [each.of(focus) ?? each.options[0]]);
      return !asked.length && each.key !== "value";
    });
    // What the address leaves open is widened for as long as the colours last.
    for (const each of open) {
      const narrow = each.chosen;
      each.chosen = new Set(each.options);
      if (lines.filter((line) => this.includes(line)).length > COLORS) each.chosen = narrow;
    }
  }

  /** @param {Subject} subject */
  includes(subject) {
    return this.dimensions.every(({ of, chosen }) => {
      const option = of(subject);
      return option === undefined || chosen.has(option);
    });
  }

  /**
   * What tells it from the others that are chosen.
   * @param {Subject} subject
   */
  nameOf(subject) {
    const parts = this.dimensions
      .filter(({ chosen, of }) => chosen.size > 1 && of(subject) !== undefined)
      .map(({ key, title, of }) => (key === "on" ? of(subject) : `${title}=${of(subject)}`));
    return parts.join(", ") || data.targets[subject.target];
  }

  address() {
    return new URLSearchParams(
      this.dimensions.flatMap(({ key, options, chosen }) =>
        options.length > 1 ? [...chosen].map((option) => [key, option]) : [],
      ),
    );
  }

  /** @param {() => void} update */
  element(update) {
    const rows = this.dimensions
      .filter(({ options }) => options.length > 1)
      .map((each) => {
        const isValue = each.key === "value";
        /** @param {string[]} options */
        const choose = (options) => {
          each.chosen = new Set(options);
          buttons.forEach((one, i) =>
            one.setAttribute("aria-pressed", `${each.chosen.has(each.options[i])}`),
          );
          update();
        };
        // The first click among all that are chosen picks one out; later ones add and remove.
        /** @param {string} option */
        const toggle = (option) => {
          const rest = [...each.chosen].filter((other) => other !== option);
          if (isValue || each.chosen.size === each.options.length) choose([option]);
          else
            choose(
              each.chosen.has(option) ? (rest.length ? rest : each.options) : [...rest, option],
            );
        };
        const buttons = each.options.map((option) =>
          button(isValue ? valueName(option) : option, () => toggle(option), {
            "aria-pressed": `${each.chosen.has(option)}`,
            title: option,
          }),
        );
        const all = !isValue && button("all", () => choose(each.options), { class: "all" });
        return h("div", {}, h("dt", {}, each.title), h("dd", {}, buttons, all));
      });
    return rows.length > 0 && h("dl", { class: "chooser" }, rows);
  }
}
