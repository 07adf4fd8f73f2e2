// Turns a held direction or a chosen square into steps. A step is sent only when the last has
// run, so the player stops as soon as they let go.
import {Router} from "./route.js";

const MOST_REFUSALS = 6;

export class Walker {
  /**
   * @param {import("./link.js").Link} link
   * @param {import("./squares.js").Squares} squares
   * @param {import("./view.js").View} view
   */
  constructor(link, squares, view) {
    this.link = link;
    this.squares = squares;
    this.view = view;
    this.router = new Router(squares);
    /** @type {Map<string, number[]>} The direction of each key or button that is down. */
    this.held = new Map();
    this.isRepeating = false;
    /** @type {{x: number, y: number} | null} Where the last step of a route should lead. */
    this.expected = null;
  }

  /** @param {number[]} direction */
  step([dx, dy]) {
    const name = ["n", "", "s"][dy + 1] + ["w", "", "e"][dx + 1];
    if (name) this.link.command(name);
  }

  // Two arrows make a diagonal.
  heldDirection() {
    return [0, 1].map(axis =>
      Math.sign([...this.held.values()].reduce((sum, each) => sum + each[axis], 0)));
  }

  /**
   * A press is one step, until repeat() says that it is being held.
   * @param {string} source
   * @param {number[]} direction
   */
  press(source, direction) {
    this.abandonRoute();
    if (this.held.size === 0) this.isRepeating = false;
    this.held.set(source, direction);
    if (!this.isRepeating) this.step(direction);
  }

  repeat() {
    this.isRepeating = true;
  }

  /** @param {string} source */
  release(source) {
    this.held.delete(source);
  }

  /**
   * @param {number} dx From the player's square.
   * @param {number} dy
   */
  goTo(dx, dy) {
    this.abandonRoute();
    this.view.target = {x: this.squares.x + dx, y: this.squares.y + dy};
    this.view.redraw();
  }

  abandonRoute() {
    if (this.view.target) this.view.redraw();
    this.view.target = this.expected = null;
    this.router.refused.clear();
  }

  // Call it when a tick's changes have all come.
  tick() {
    if (!this.link.isIdle) return;
    if (this.view.target) this.followRoute(this.view.target);
    else if (this.isRepeating) this.step(this.heldDirection());
  }

  /** @param {{x: number, y: number}} target */
  followRoute(target) {
    const {x, y} = this.squares, {router, expected} = this;
    if (expected) router.learn(expected.x - x, expected.y - y);
    const step =
      router.refused.size < MOST_REFUSALS && router.firstStep(target.x - x, target.y - y);
    if (step) {
      this.expected = {x: x + step[0], y: y + step[1]};
      this.step(step);
    } else {
      this.abandonRoute();
    }
  }
}
