// @ts-nocheck
// Turning figures into words, and words into elements. Nothing here or elsewhere parses HTML, so a
// name can only ever be text; the Content-Security-Policy holds the page to that.

/** @type {(id: string) => any} */
export const byId = id => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${Number(value.toPrecision(value < 1000 ? 3 : 4))} ${units[unit]}`;
}

export const count = value => value.toLocaleString("en");
export const bytes = value => scaled(value, 1024, ["B", "KiB", "MiB", "GiB"]);
export const nanoseconds = value => scaled(value, 1000, ["ns", "µs", "ms", "s"]);

export function seconds(value) {
  const whole = Math.round(value);
  if (whole < 60) return `${whole}s`;
  const [amount, large, small] = whole < 3600 ? [whole, "m", "s"] : [Math.floor(whole / 60), "h", "m"];
  return `${Math.floor(amount / 60)}${large}${String(amount % 60).padStart(2, "0")}${small}`;
}

// Text that is set again is no longer selected, so it could not be copied.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
