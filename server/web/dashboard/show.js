// Figures as the dashboard shows them.
import {amountsShownBy} from "../play/shared.js";

export const {bytes, nanoseconds} = amountsShownBy((value, unit) =>
  `${Number(value.toPrecision(value < 1000 ? 3 : 4))} ${unit}`);

/** @param {number} value */
export const count = value => value.toLocaleString("en");

/** @param {number} value */
export function seconds(value) {
  const whole = Math.round(value);
  if (whole < 60) return `${whole}s`;
  const [amount, large, small] =
    whole < 3600 ? [whole, "m", "s"] : [Math.floor(whole / 60), "h", "m"];
  return `${Math.floor(amount / 60)}${large}${String(amount % 60).padStart(2, "0")}${small}`;
}
