// What the dashboard and the play page share: finding and making elements, and showing amounts.
// Neither page parses HTML, so a name from a player or a map can only ever be text. The
// Content-Security-Policy holds both pages to that. The server gives this file to the dashboard
// even where playing is off.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Leaves unchanged text alone, because setting it again would undo the reader's selection.
 * @param {Node | string} target A node, or an element's id.
 * @param {string} text
 */
export function setText(target, text) {
  const node = typeof target === "string" ? byId(target) : target;
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Makes functions that show an amount in the largest unit that it fills. Each page rounds in its
 * own way, by `format`.
 * @param {(value: number, unit: string, isSmallestUnit: boolean) => string} format
 */
export function amountsShownBy(format) {
  /** @type {(step: number, units: string[]) => (amount: number) => string} */
  const scaled = (step, units) => amount => {
    let index = 0;
    for (; amount >= step && index < units.length - 1; index++) amount /= step;
    return format(amount, units[index], index === 0);
  };
  return {
    bytes: scaled(1024, ["B", "KiB", "MiB", "GiB"]),
    nanoseconds: scaled(1000, ["ns", "µs", "ms", "s"]),
    grams: scaled(1000, ["g", "kg", "t"]),
  };
}
