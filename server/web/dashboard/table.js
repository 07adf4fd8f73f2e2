// A list that can be searched, sorted and chosen from, by pointer or by keyboard. An item keeps its
// row from one update to the next, and so keeps the focus.
import {element, setText} from "../play/shared.js";
import {compareText} from "./catalogue.js";
import {count} from "./show.js";

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {string} kind Its cells' class. A "figure" sorts with the largest first.
 * @property {(item: T) => string} text
 * @property {(item: T) => string} [note] Shown under the text.
 * @property {(item: T) => number} [rank] Sorts the column, if its text does not.
 */
/**
 * @template T
 * @typedef {object} Options
 * @property {Column<T>[]} columns
 * @property {string} sortBy The title of a column.
 * @property {(item: T) => string} key
 * @property {(item: T) => string[]} names What it may be called, the most telling first.
 * @property {(item: T) => string} words What a search looks through.
 * @property {(item: T) => string} [state] Gives the row its colour.
 * @property {(item: T) => void} choose
 */

// A world has thousands of maps, so rows are made only as scrolling comes near them.
const ROWS_AT_ONCE = 250;

/** @type {Record<string, number>} */
const STEPS = {
  ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity,
};

/**
 * Puts the rows in order. Moving an element takes the focus from it, so the row that has the focus
 * stays still and the other rows are moved around it.
 * @param {HTMLElement} body
 * @param {HTMLElement[]} rows
 */
function arrange(body, rows) {
  let next = body.firstElementChild;
  for (const row of rows) {
    if (row === next || row === document.activeElement) next = row.nextElementSibling;
    else body.insertBefore(row, next);
  }
}

/**
 * How well an item's names fit a search, where less is better: a name is what was typed, or ends
 * with it after a slash, or has each of its words. The rest match only by their other words.
 * @param {string[]} names
 * @param {string[]} terms In lower case.
 */
function misfit(names, terms) {
  const typed = terms.join(" ");
  const plain = names.map(name => name.toLowerCase());
  const exact = plain.indexOf(typed);
  if (exact >= 0) return exact - names.length;
  /** @type {((name: string) => boolean)[]} */
  const tests = [name => name.endsWith(`/${typed.replace(/^\//, "")}`),
    name => terms.every(term => name.includes(term)), () => true];
  return tests.findIndex(test => plain.some(test));
}

/** @template T */
export class Table {
  /**
   * @param {HTMLElement} card
   * @param {Options<T>} options
   */
  constructor(card, options) {
    /** @type {(selector: string) => any} */
    const part = selector => card.querySelector(selector);
    this.options = options;
    /** @type {HTMLInputElement} */
    this.search = part("input");
    /** @type {HTMLElement} */
    this.scroller = part(".rows");
    this.tally = part("h2 small");
    this.remark = part(".rows > p");
    /** @type {HTMLElement} */
    this.body = element("tbody");
    /** @type {HTMLElement[]} */
    this.headings = options.columns.map(column => this.makeHeading(column));
    part("table").append(element("thead", "", element("tr", "", ...this.headings)), this.body);

    /** @type {T[]} */
    this.items = [];
    /** @type {T[]} Those that pass the search and the filter, in order. */
    this.found = [];
    /** @type {Map<string, HTMLElement>} */
    this.rows = new Map();
    /** @type {(item: T) => boolean} */
    this.filter = () => true;
    this.ifEmpty = "";
    this.limit = ROWS_AT_ONCE;
    /** @type {?string} */
    this.chosen = null;
    /** @type {?string} The row that Tab goes to. */
    this.current = null;
    this.column = options.columns.filter(column => column.title === options.sortBy)[0];
    this.direction = this.column.kind === "figure" ? -1 : 1;
    this.listen();
  }

  /** @param {Column<T>} column */
  makeHeading(column) {
    const button = element("button", "", column.title);
    button.onclick = () => {
      this.direction = column === this.column ? -this.direction : column.kind === "figure" ? -1 : 1;
      this.column = column;
      this.rewind();
    };
    return element("th", column.kind, button);
  }

  /** @param {string} key */
  makeRow(key) {
    const row = element("tr", "", ...this.options.columns.map(column =>
      element("td", column.kind, element("span"), element("small"))));
    row.dataset.key = key;
    row.onfocus = () => this.current = key;
    row.onclick = () => this.options.choose(this.found[this.indexOf(key)]);
    this.rows.set(key, row);
    return row;
  }

  listen() {
    this.search.oninput = () => this.rewind();
    this.search.onkeydown = event => {
      if (this.found.length === 0 || !["Enter", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") this.options.choose(this.found[0]);
      else this.focus(0);
    };
    this.body.onkeydown = event => {
      const index = this.indexOf(this.current);
      if (event.key in STEPS) this.focus(index + STEPS[event.key]);
      else if (event.key === "Enter" || event.key === " ") this.options.choose(this.found[index]);
      else return;
      event.preventDefault();
    };
    this.scroller.onscroll = () => {
      const {scrollTop, scrollHeight, clientHeight} = this.scroller;
      if (this.limit >= this.found.length || scrollTop < scrollHeight - 3 * clientHeight) return;
      this.limit += ROWS_AT_ONCE;
      this.draw();
    };
  }

  /** @param {?string} key */
  indexOf(key) {
    return this.found.findIndex(item => this.options.key(item) === key);
  }

  /** @param {number} index Past an end means that end. */
  focus(index) {
    const within = Math.max(0, Math.min(index, this.found.length - 1));
    this.current = this.options.key(this.found[within]);
    this.limit = Math.max(this.limit, within + 1);
    this.draw();
    this.row(this.current).focus();
  }

  /** @param {string} key */
  row(key) {
    return this.rows.get(key) || this.makeRow(key);
  }

  /** For when the search, the filter or the order has changed. */
  rewind() {
    this.limit = ROWS_AT_ONCE;
    this.scroller.scrollTop = 0;
    this.show(this.items, this.chosen, this.ifEmpty);
  }

  /**
   * A search puts the best names first. Items that sort alike stay in the order given.
   * @param {T[]} items
   * @param {?string} chosen A key.
   * @param {string} ifEmpty
   */
  show(items, chosen, ifEmpty) {
    const focused = this.body.contains(document.activeElement) ? this.indexOf(this.current) : -1;
    const terms = this.search.value.toLowerCase().split(" ").filter(Boolean);
    const {column: {rank, text}, direction} = this;
    Object.assign(this, {items, chosen, ifEmpty});
    this.found = items
      .filter(item => this.filter(item) &&
              terms.every(term => this.options.words(item).toLowerCase().includes(term)))
      .sort((a, b) => direction * (rank ? rank(a) - rank(b) : compareText(text(a), text(b))));
    if (terms.length > 0) {
      this.found = this.found.map(item => ({item, misfit: misfit(this.options.names(item), terms)}))
        .sort((a, b) => a.misfit - b.misfit).map(({item}) => item);
    }

    // If the row with the focus has gone, the row that takes its place gets the focus.
    const isLost = focused >= 0 && this.indexOf(this.current) < 0;
    if (isLost && this.found.length > 0) this.focus(focused);
    else this.draw();
    if (isLost && this.found.length === 0) this.search.focus({preventScroll: true});
  }

  draw() {
    const {found, items, options} = this;
    if (this.indexOf(this.current) < 0) this.current = found.length ? options.key(found[0]) : null;
    const pinned = [this.current, this.chosen];
    const rows = found.filter((item, i) => i < this.limit || pinned.includes(options.key(item)))
      .map(item => this.fill(item));
    const kept = new Set(rows);
    for (const [key, row] of this.rows) {
      if (kept.has(row)) continue;
      row.remove();
      this.rows.delete(key);
    }
    arrange(this.body, rows);

    const order = this.direction > 0 ? "ascending" : "descending";
    options.columns.forEach((column, i) =>
      this.headings[i].setAttribute("aria-sort", column === this.column ? order : "none"));
    const part = found.length < items.length ? `${count(found.length)} of ` : "";
    setText(this.tally, items.length ? part + count(items.length) : "");
    setText(this.remark, found.length ? "" : items.length ? "None matches." : this.ifEmpty);
  }

  /** @param {T} item */
  fill(item) {
    const {columns, state} = this.options;
    const key = this.options.key(item);
    const row = this.row(key);
    const attributes = {
      "tabindex": key === this.current ? "0" : "-1",
      "aria-selected": String(key === this.chosen),
      "data-state": state ? state(item) : "",
    };
    for (const [name, value] of Object.entries(attributes)) {
      if (row.getAttribute(name) !== value) row.setAttribute(name, value);
    }
    columns.forEach(({text, note}, i) => {
      setText(row.children[i].children[0], text(item));
      setText(row.children[i].children[1], note ? note(item) : "");
    });
    return row;
  }
}
