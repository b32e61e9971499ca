// A table that sorts by any column, and shows many rows a part at a time.
import { button, h } from "./dom.js";
import { whole } from "./format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number} value What it sorts by; NaN comes last.
 * @property {(row: Row) => import("./dom.js").Children} [cell] By default, the value.
 * @property {import("./format.js").Format} [format] Makes it a column of numbers.
 * @property {string} [style] Classes: "name" takes the spare width; "wide-only" is the first to
 *   go as the page narrows, and "extra" the next.
 * @property {string} [meaning]
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} [sortedBy] The title of the column that the rows already descend by.
 * @property {(row: Row) => string} [searchText] Gives a long table a search box.
 * @property {number} [firstRows]
 */

const MORE_ROWS = 200;
const FEWEST_TO_SEARCH = 9;

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {boolean} descending
 */
function sorted(rows, column, descending) {
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  const known = keyed.filter(({ key }) => !Number.isNaN(key));
  const collator = new Intl.Collator("en", { numeric: true });
  known.sort(({ key: a }, { key: b }) => {
    const order =
      typeof a === "number" ? Number(a > b) - Number(a < b) : collator.compare(a, `${b}`);
    return descending ? -order : order;
  });
  return [...known, ...keyed.filter(({ key }) => Number.isNaN(key))].map(({ row }) => row);
}

/**
 * @template Row
 * @param {Column<Row>} column
 */
function classOf(column) {
  return `${column.format ? "number" : ""} ${column.style ?? ""}`.trim() || null;
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function cellOf(column, row) {
  const value = column.value(row);
  const content = column.cell?.(row) ?? column.format?.(Number(value)) ?? value;
  return h("td", { class: classOf(column) }, content);
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} wanted Columns in which no row has a value are left out.
 * @param {TableOptions<Row>} options
 */
export function table(rows, wanted, { sortedBy, searchText, firstRows = 25 } = {}) {
  const columns = wanted.flatMap((column) =>
    column && rows.some((row) => column.value(row) || column.value(row) === 0) ? [column] : []);
  const body = h("tbody");
  const footer = h("p", { class: "table-footer" });
  const search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter rows" });
  const more = button("Show more", () => show(limit + MORE_ROWS));
  const tally = h("span", { role: "status" });
  let ordered = rows;
  let limit = firstRows;

  /** @param {number} most */
  function show(most) {
    const text = search.value.toLowerCase();
    const found = ordered.filter((row) => !text || searchText?.(row).toLowerCase().includes(text));
    const shown = found.slice(0, (limit = most));
    body.replaceChildren(...shown.map((row) => h("tr", {}, columns.map((c) => cellOf(c, row)))));
    more.hidden = shown.length === found.length;
    footer.hidden = more.hidden && found.length > 0;
    tally.textContent = found.length ? `${whole(shown.length)} of ${whole(found.length)}` : "None";
  }

  /** @type {HTMLElement[]} */
  const headings = columns.map((column, index) => {
    const sort = () => {
      const order = headings[index].getAttribute("aria-sort");
      const descending = order ? order === "ascending" : Boolean(column.format);
      for (const heading of headings) heading.removeAttribute("aria-sort");
      headings[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
      ordered = sorted(rows, column, descending);
      show(limit);
    };
    const attributes = { scope: "col", class: classOf(column), title: column.meaning };
    const order = column.title === sortedBy && "descending";
    return h("th", { ...attributes, "aria-sort": order }, button(column.title, sort));
  });

  search.addEventListener("input", () => show(firstRows));
  footer.append(tally, more);
  show(firstRows);
  const grid = h("table", {}, h("thead", {}, h("tr", {}, headings)), body);
  const searchable = Boolean(searchText) && rows.length >= FEWEST_TO_SEARCH;
  return h("div", {}, searchable && search, h("div", { class: "scrolls" }, grid), footer);
}
