// Finds the way to a square that was clicked. The protocol does not say what can be walked on, so
// that is learnt: a square that refused a step is avoided, and others that look like it cost more.
import {CREATURE, RADIUS, keyOf} from "./squares.js";

const STEPS = [[0, -1], [1, 0], [0, 1], [-1, 0], [1, -1], [1, 1], [-1, 1], [-1, -1]];
const COST = {STRAIGHT: 2, DIAGONAL: 3, UNTRIED: 2, UNSEEN: 8, OCCUPIED: 12, LIKE_A_WALL: 60};

/**
 * The topmost floor or fixture, which is what would stand in the way.
 * @param {import("./squares.js").Square} square
 */
function groundOf(square) {
  const look = square.looks[2] || square.looks[1] || square.looks[0];
  return look ? look.number : 0;
}

export class Router {
  /** @param {import("./squares.js").Squares} squares */
  constructor(squares) {
    this.squares = squares;
    /** @type {Map<number, boolean>} Whether a step onto each kind of ground last worked. */
    this.isPassable = new Map();
    /** @type {Set<number>} The squares that have refused a step on this walk. */
    this.refused = new Set();
  }

  /**
   * @param {number} dx The square that a step was to, from where the player now stands.
   * @param {number} dy
   */
  learn(dx, dy) {
    const square = this.squares.at(dx, dy), wasEntered = !dx && !dy;
    if (square && (wasEntered || !square.looks[CREATURE])) {
      this.isPassable.set(groundOf(square), wasEntered);
    }
    if (!wasEntered) this.refused.add(keyOf(this.squares.x + dx, this.squares.y + dy));
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  extraCost(dx, dy) {
    const isBeyond = Math.max(Math.abs(dx), Math.abs(dy)) > RADIUS;
    if (isBeyond || this.refused.has(keyOf(this.squares.x + dx, this.squares.y + dy))) {
      return Infinity;
    }
    const square = this.squares.at(dx, dy);
    if (!square) return COST.UNSEEN;
    const isPassable = this.isPassable.get(groundOf(square));
    return (square.looks[CREATURE] ? COST.OCCUPIED : 0) +
           (isPassable === undefined ? COST.UNTRIED : isPassable ? 0 : COST.LIKE_A_WALL);
  }

  /**
   * The first step of the cheapest way there, or null if there is none.
   * @param {number} toX From the player's square.
   * @param {number} toY
   */
  firstStep(toX, toY) {
    // Dijkstra's search. Costs are small whole numbers, so the queue is an array by cost.
    /** @type {{x: number, y: number, first: number[] | null}[][]} */
    const queue = [[{x: 0, y: 0, first: null}]];
    const done = new Set();
    for (let cost = 0; cost < queue.length; cost++) {
      for (const {x, y, first} of queue[cost] || []) {
        if (x === toX && y === toY) return first;
        if (done.has(keyOf(x, y))) continue;
        done.add(keyOf(x, y));
        for (const step of STEPS) {
          const next = {x: x + step[0], y: y + step[1], first: first || step};
          const total = cost + (step[0] && step[1] ? COST.DIAGONAL : COST.STRAIGHT) +
                        this.extraCost(next.x, next.y);
          if (total < Infinity) (queue[total] = queue[total] || []).push(next);
        }
      }
    }
    return null;
  }
}
