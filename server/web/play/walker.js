// Turns a held direction into steps, and a chosen square into a walk that the server leads. A step
// is sent only when the last has run, so the player stops as soon as they let go.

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
    /** @type {Map<string, number[]>} The direction of each key or button that is down. */
    this.held = new Map();
    this.isRepeating = false;
    this.mayBeWalking = false;  // A command that may be a long walk has yet to finish.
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
   * A press is one step, until repeat() says that it is being held. It also stops a long walk,
   * since a phone has no Escape.
   * @param {string} source
   * @param {number[]} direction
   */
  press(source, direction) {
    if (this.mayBeWalking) this.stop();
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
   * Sends a command that stop() can break off if it is a walk.
   * @param {string} line
   */
  run(line) {
    this.mark(null);
    this.link.command(line);
    this.mayBeWalking = true;
  }

  /**
   * @param {number} dx From the player's square.
   * @param {number} dy
   */
  goTo(dx, dy) {
    const x = this.squares.x + dx, y = this.squares.y + dy;
    this.run(`walkto ${x} ${y}`);
    this.mark({x, y});
  }

  stop() {
    this.run("walk_stop");
    this.mayBeWalking = false;
  }

  /** @param {{x: number, y: number} | null} target */
  mark(target) {
    if (target !== this.view.target) this.view.redraw();
    this.view.target = target;
  }

  // Call it when a tick's changes have all come.
  tick() {
    if (!this.link.isIdle) return;
    this.mayBeWalking = false;
    this.mark(null);
    if (this.isRepeating) this.step(this.heldDirection());
  }
}
