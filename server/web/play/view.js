// Draws the squares on the canvas: layers, big pictures, darkness, and a glide from step to step.
import {brushOf, newCanvas} from "./dom.js";
import {SQUARE, TICK_MS, animationTick, prefersStillness} from "./pictures.js";
import {CREATURE, FULL_LIGHT, LAYERS, RADIUS} from "./squares.js";

const SIDE = 2 * RADIUS + 1;
const MOST_SHOWN = SIDE - 2;  // Squares across or down. The rest is a margin to glide in.
const WIDEST_PICTURE = 8;
const GLIDE_MS = 140;
const NIGHT = [7, 9, 14];
const REMEMBERED_LIGHT = 0.4;

export class View {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./squares.js").Squares} squares
   * @param {import("./pictures.js").Pictures} pictures
   */
  constructor(canvas, squares, pictures) {
    this.canvas = canvas;
    this.squares = squares;
    this.pictures = pictures;
    this.shade = newCanvas(SIDE, SIDE);
    this.size = SQUARE;  // Of a square, in the canvas's pixels.
    this.glide = {x: 0, y: 0, began: 0};
    /** @type {{x: number, y: number} | null} A square to outline, as Squares counts them. */
    this.target = null;
    this.isDue = this.isAnimated = false;
    this.drawnTick = 0;
    new ResizeObserver(() => this.fit()).observe(canvas);
    setInterval(() => this.isAnimated && !prefersStillness.matches && this.redraw(), TICK_MS);
  }

  fit() {
    const {canvas} = this;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const least = Math.max(canvas.width, canvas.height) / MOST_SHOWN;
    this.size = Math.max(8 * Math.ceil(least / 8), Math.round(SQUARE * devicePixelRatio));
    this.draw(performance.now());
  }

  /**
   * How far the camera still lags behind the player, in squares.
   * @param {number} now
   */
  lag(now) {
    const left = Math.max(0, Math.min(1, 1 - (now - this.glide.began) / GLIDE_MS));
    return {x: this.glide.x * left, y: this.glide.y * left};
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  follow(dx, dy) {
    this.redraw();
    if (prefersStillness.matches || (!dx && !dy)) return;
    const began = performance.now(), lag = this.lag(began);
    const within = (/** @type {number} */ squares) => Math.max(-1.5, Math.min(1.5, squares));
    this.glide = {x: within(lag.x + dx), y: within(lag.y + dy), began};
  }

  /**
   * The square under the pointer, relative to the player's square.
   * @param {MouseEvent} event
   */
  squareAt(event) {
    const box = this.canvas.getBoundingClientRect();
    const size = this.size * box.width / this.canvas.width;
    return {dx: Math.round((event.clientX - box.x - box.width / 2) / size),
            dy: Math.round((event.clientY - box.y - box.height / 2) / size)};
  }

  // A view in which nothing moves asks for no frames, and so costs no battery.
  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(now => {
      this.isDue = false;
      this.draw(now);
    });
  }

  /** @param {number} now */
  draw(now) {
    const {canvas, size} = this, brush = brushOf(canvas), lag = this.lag(now);
    if (lag.x || lag.y) this.redraw();
    this.isAnimated = false;
    this.drawnTick = animationTick(now);
    brush.resetTransform();
    brush.fillStyle = `rgb(${NIGHT.join(" ")})`;
    brush.fillRect(0, 0, canvas.width, canvas.height);

    // From here on, 0,0 is the north-west corner of the player's square.
    const shift = {x: Math.round(lag.x * size), y: Math.round(lag.y * size)};
    brush.translate((canvas.width - size >> 1) + shift.x, (canvas.height - size >> 1) + shift.y);
    brush.imageSmoothingEnabled = false;
    for (let layer = 0; layer < LAYERS; layer++) this.drawLayer(brush, layer, shift);
    this.drawDarkness(brush);
    this.drawTarget(brush);
  }

  /**
   * A big picture hangs from its south-east square, which may lie beyond the canvas.
   * @param {CanvasRenderingContext2D} brush
   * @param {number} layer
   * @param {{x: number, y: number}} shift
   */
  drawLayer(brush, layer, shift) {
    const {size} = this;
    const across = Math.ceil(this.canvas.width / size / 2) + 1;
    const down = Math.ceil(this.canvas.height / size / 2) + 1;
    for (let dy = -down; dy < down + WIDEST_PICTURE; dy++) {
      for (let dx = -across; dx < across + WIDEST_PICTURE; dx++) {
        const square = this.squares.at(dx, dy), look = square && square.looks[layer];
        const picture = look && this.pictures.find(look, square.isSeen ? this.drawnTick : 0);
        if (!picture) continue;
        if (look.ticks && square.isSeen) this.isAnimated = true;
        const width = picture.image.width * size / SQUARE;
        const height = picture.image.height * size / SQUARE;
        const isPlayer = layer === CREATURE && !dx && !dy;  // Drawn in the middle, with no glide.
        brush.drawImage(picture.image, (dx + 1) * size - width - (isPlayer ? shift.x : 0),
                        (dy + 1) * size - height - (isPlayer ? shift.y : 0), width, height);
      }
    }
  }

  /**
   * The shade has a pixel for each square, and stretching it softens the edges of the light.
   * @param {CanvasRenderingContext2D} brush
   */
  drawDarkness(brush) {
    const pixels = new ImageData(SIDE, SIDE);
    for (let dy = -RADIUS, at = 0; dy <= RADIUS; dy++) {
      for (let dx = -RADIUS; dx <= RADIUS; dx++, at += 4) {
        const square = this.squares.at(dx, dy);
        const light = square ? square.light * (square.isSeen ? 1 : REMEMBERED_LIGHT) : 0;
        pixels.data.set(NIGHT, at);
        pixels.data[at + 3] = FULL_LIGHT - light;
      }
    }
    brushOf(this.shade).putImageData(pixels, 0, 0);
    brush.imageSmoothingEnabled = true;
    const corner = -RADIUS * this.size, side = SIDE * this.size;
    brush.drawImage(this.shade, corner, corner, side, side);
  }

  /** @param {CanvasRenderingContext2D} brush */
  drawTarget(brush) {
    const {target, squares, size} = this;
    if (!target) return;
    brush.strokeStyle = "#ff9d42";
    brush.lineWidth = size / 16;
    brush.strokeRect((target.x - squares.x) * size, (target.y - squares.y) * size, size, size);
  }
}
