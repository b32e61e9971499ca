// Colours for one line of CUDA C++ or PTX.
import { h } from "../lib/dom.js";

const KEYWORDS = "auto bool break case char const constexpr continue do double else float for half "
  + "if inline int long return short sizeof static struct switch template typename unsigned using "
  + "void volatile while __[a-z]+__";
const TOKEN = new RegExp([
  "(//.*|/\\*.*?(?:\\*/|$))",
  `(^\\s*#\\s*\\w+|\\b(?:${KEYWORDS.replace(/ /g, "|")})\\b)`,
  '("[^"]*"|\\b\\d[\\w.]*)',
].join("|"), "g");

/** @param {string} text */
export function highlighted(text) {
  /** @type {import("../lib/dom.js").Child[]} */
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = match[1] ? "muted" : match[2] ? "keyword" : "literal";
    parts.push(text.slice(done, match.index), h("span", { class: kind }, match[0]));
    done = (match.index ?? 0) + match[0].length;
  }
  return [...parts, text.slice(done)];
}
