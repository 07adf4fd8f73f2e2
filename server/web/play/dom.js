// Inputs and canvases, with the types that the play page needs them to have.
import {byId, element} from "./shared.js";

/** @param {string} id */
export const inputById = id => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @param {HTMLCanvasElement} canvas
 * @param {CanvasRenderingContext2DSettings} [settings]
 */
export const brushOf = (canvas, settings) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", settings));

/**
 * @param {number} width
 * @param {number} height
 */
export const newCanvas = (width, height) => Object.assign(element("canvas"), {width, height});
