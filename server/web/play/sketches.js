// A small picture of each map, with a pixel for each square that the player has seen of it.
import {brushOf, newCanvas} from "./dom.js";
import {RADIUS} from "./squares.js";

const MOST_KEPT = 256;
const GROUND_LAYERS = 3;

export class Sketches {
  /**
   * @param {import("./squares.js").Squares} squares
   * @param {import("./pictures.js").Pictures} pictures
   */
  constructor(squares, pictures) {
    this.squares = squares;
    this.pictures = pictures;
    /** @type {Map<string, HTMLCanvasElement>} By path, the oldest first. */
    this.canvases = new Map();
    this.isStale = true;
  }

  /**
   * Adds what is in sight. Linked tiles are assumed to be the same size.
   * @param {import("./tiles.js").Nearby} nearby
   */
  add({tiles, x, y, width, height}) {
    if (!this.isStale) return;
    this.isStale = false;
    for (const {path, column, row} of tiles) {
      const left = column * width - x, top = row * height - y;  // Relative to the player.
      for (let dx = Math.max(left, -RADIUS); dx < Math.min(left + width, RADIUS + 1); dx++) {
        for (let dy = Math.max(top, -RADIUS); dy < Math.min(top + height, RADIUS + 1); dy++) {
          const square = this.squares.at(dx, dy);
          if (square && square.isSeen) {
            this.paint(this.canvasOf(path, width, height), dx - left, dy - top, square);
          }
        }
      }
    }
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} x
   * @param {number} y
   * @param {import("./squares.js").Square} square
   */
  paint(canvas, x, y, square) {
    const brush = brushOf(canvas);
    for (const look of square.looks.slice(0, GROUND_LAYERS)) {
      const picture = look && this.pictures.find(look, 0);
      if (!picture) continue;
      brush.fillStyle = picture.colour;
      brush.fillRect(x, y, 1, 1);
    }
  }

  /**
   * @param {string} path
   * @param {number} width
   * @param {number} height
   */
  canvasOf(path, width, height) {
    let canvas = this.canvases.get(path);
    if (canvas && canvas.width === width && canvas.height === height) return canvas;
    this.canvases.set(path, canvas = newCanvas(width, height));
    if (this.canvases.size > MOST_KEPT) this.canvases.delete(this.canvases.keys().next().value);
    return canvas;
  }
}
