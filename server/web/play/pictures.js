// The pictures and animations that the server has sent. Their numbers last for one connection.
import {brushOf, newCanvas} from "./dom.js";

export const SQUARE = 32;    // Pixels of a picture.
export const TICK_MS = 120;  // Animations keep Crossfire's pace, whatever the server's tick is.

/**
 * How something looks. `number` is a face, or an animation if `ticks` for each frame is not 0.
 * @typedef {{number: number, ticks: number}} Look
 * @typedef {{image: ImageBitmap, colour: string}} Picture
 */

const sampler = brushOf(newCanvas(1, 1), {willReadFrequently: true});

/** @param {ImageBitmap} image */
function meanColour(image) {
  sampler.imageSmoothingQuality = "high";
  sampler.clearRect(0, 0, 1, 1);
  sampler.drawImage(image, 0, 0, 1, 1);
  const [red, green, blue, alpha] = sampler.getImageData(0, 0, 1, 1).data;
  return `rgb(${red} ${green} ${blue} / ${Math.min(1, alpha / 160)})`;
}

export class Pictures {
  /** @param {() => void} onReady Called whenever a picture has been decoded. */
  constructor(onReady) {
    this.onReady = onReady;
    /** @type {Map<number, Picture>} */
    this.faces = new Map();
    /** @type {Map<number, number[]>} */
    this.animations = new Map();
  }

  clear() {
    this.faces = new Map();
    this.animations = new Map();
  }

  /** @param {import("./packet.js").Packet} packet An `image2`. */
  async addImage(packet) {
    const faces = this.faces;  // A new connection may replace it during the decoding.
    const number = packet.number(4);
    packet.number(1);  // The face set.
    const png = new Blob([packet.bytes(packet.number(4))], {type: "image/png"});
    const image = await createImageBitmap(png).catch(() => null);
    if (!image) return;  // A world's broken picture is left undrawn.
    faces.set(number, {image, colour: meanColour(image)});
    this.onReady();
  }

  /** @param {import("./packet.js").Packet} packet An `anim`. */
  addAnimation(packet) {
    const number = packet.number(2);
    packet.number(2);  // Flags.
    const frames = [];
    while (packet.hasMore) frames.push(packet.number(2));
    this.animations.set(number, frames);
  }

  /**
   * @param {Look} look
   * @param {number} tick From animationTick().
   */
  find(look, tick) {
    const frames = look.ticks ? this.animations.get(look.number) : undefined;
    return this.faces.get(frames ? frames[Math.floor(tick / look.ticks) % frames.length]
                                 : look.number);
  }
}

export const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {number} now */
export const animationTick = now => prefersStillness.matches ? 0 : Math.floor(now / TICK_MS);
