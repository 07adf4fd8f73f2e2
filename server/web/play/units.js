// Figures as people read them.

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let index = 0;
  for (; value >= step && index < units.length - 1; index++) value /= step;
  return `${value.toFixed(index > 0 && value < 100 ? 1 : 0)}\u00A0${units[index]}`;
}

/** @param {number} value */
export const bytes = value => scaled(value, 1024, ["B", "KiB", "MiB", "GiB"]);

/** @param {number} value */
export const nanoseconds = value => scaled(value, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} value */
export const grams = value => scaled(value, 1000, ["g", "kg", "t"]);

/**
 * @param {number} value
 * @param {string} noun
 */
export const count = (value, noun) =>
  `${value.toLocaleString("en")} ${noun}${value === 1 ? "" : "s"}`;

/** @param {string} path */
export const fileName = path => path.slice(path.lastIndexOf("/") + 1);
