// Figures as the play page shows them.
import {amountsShownBy} from "./shared.js";

export const {bytes, nanoseconds, grams} = amountsShownBy((value, unit, isSmallestUnit) =>
  `${value.toFixed(!isSmallestUnit && value < 100 ? 1 : 0)}\u00A0${unit}`);

/**
 * @param {number} value
 * @param {string} noun
 */
export const count = (value, noun) =>
  `${value.toLocaleString("en")} ${noun}${value === 1 ? "" : "s"}`;

/** @param {string} path */
export const fileName = path => path.slice(path.lastIndexOf("/") + 1);
