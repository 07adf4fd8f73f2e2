// The squares that the player sees or has seen, kept up to date from `map2` packets.

// The largest view that the server sends. The page shows less, so that a building whose corner
// lies beyond the edge of the canvas is still drawn.
export const RADIUS = 12;
export const LAYERS = 6;
export const CREATURE = 5;
export const FULL_LIGHT = 255;

const COORDINATE_BIAS = 15;
const FIELD = {FORGET: 0x00, LIGHT: 0x21, FACE: 0x50, ANIMATION: 0x70, END: 0xFF};
const ANIMATION_NUMBER = 0x1FFF;
const MOST_REMEMBERED = 20000;

/**
 * @typedef {object} Square
 * @property {(import("./pictures.js").Look | null)[]} looks From the floor up.
 * @property {number} light
 * @property {boolean} isSeen If not, it is only remembered.
 */

/**
 * @param {number} x
 * @param {number} y
 */
export const keyOf = (x, y) => x * 0x10000 + y;

export class Squares {
  constructor() {
    /** @type {Map<number, Square>} */
    this.known = new Map();
    // The player's square, counted from where they came onto these maps.
    this.x = this.y = 0;
  }

  clear() {
    this.known.clear();
    this.x = this.y = 0;
  }

  /**
   * @param {number} dx From the player.
   * @param {number} dy
   */
  at(dx, dy) {
    return this.known.get(keyOf(this.x + dx, this.y + dy));
  }

  /** @param {import("./packet.js").Packet} packet */
  update(packet) {
    while (packet.hasMore) {
      const entry = packet.number(2);
      const x = (entry >> 10) - COORDINATE_BIAS, y = (entry >> 4 & 63) - COORDINATE_BIAS;
      if (entry & 15) this.scroll(x, y);
      else this.readSquare(packet, x - RADIUS, y - RADIUS);
    }
  }

  /**
   * The server says nothing of the squares that scroll out of its view.
   * @param {number} east
   * @param {number} south
   */
  scroll(east, south) {
    for (let dx = -RADIUS; dx <= RADIUS; dx++) {
      for (let dy = -RADIUS; dy <= RADIUS; dy++) {
        const isOut = Math.abs(dx - east) > RADIUS || Math.abs(dy - south) > RADIUS;
        if (isOut) forget(this.at(dx, dy));
      }
    }
    this.x += east;
    this.y += south;
    for (const [key, square] of this.known) {
      if (this.known.size <= MOST_REMEMBERED) break;
      if (!square.isSeen) this.known.delete(key);
    }
  }

  /**
   * @param {import("./packet.js").Packet} packet
   * @param {number} dx
   * @param {number} dy
   */
  readSquare(packet, dx, dy) {
    for (let field; packet.hasMore && (field = packet.number(1)) !== FIELD.END;) {
      if (field === FIELD.FORGET) {
        forget(this.at(dx, dy));
      } else if (field === FIELD.LIGHT) {
        this.see(dx, dy).light = packet.number(1);
      } else if (field >= FIELD.ANIMATION) {
        this.see(dx, dy).looks[field - FIELD.ANIMATION] =
          {number: packet.number(2) & ANIMATION_NUMBER, ticks: packet.number(1)};
      } else {
        const number = packet.number(2);
        this.see(dx, dy).looks[field - FIELD.FACE] = number ? {number, ticks: 0} : null;
      }
    }
  }

  /**
   * A square that comes into sight is sent whole, so what was remembered of it is dropped.
   * @param {number} dx
   * @param {number} dy
   */
  see(dx, dy) {
    let square = this.at(dx, dy);
    if (!square || !square.isSeen) {
      square = {looks: [], light: FULL_LIGHT, isSeen: true};
      this.known.set(keyOf(this.x + dx, this.y + dy), square);
    }
    return square;
  }
}

/** @param {Square | undefined} square */
function forget(square) {
  if (!square) return;
  square.isSeen = false;
  square.looks[CREATURE] = null;  // A creature is unlikely to stay where it was last seen.
}
