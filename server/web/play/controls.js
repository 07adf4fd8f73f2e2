// Keys, clicks and touches on the world and on the buttons over it.
import {byId} from "./shared.js";

const HOLD_MS = 300;  // A touch that is shorter than this is one step.

/** @type {Record<string, number[] | undefined>} By the key's place on the keyboard. */
const DIRECTIONS = {
  ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0],
  Numpad7: [-1, -1], Numpad8: [0, -1], Numpad9: [1, -1], Numpad4: [-1, 0],
  Numpad6: [1, 0], Numpad1: [-1, 1], Numpad2: [0, 1], Numpad3: [1, 1],
  Home: [-1, -1], PageUp: [1, -1], End: [-1, 1], PageDown: [1, 1],
};

/** @type {Record<string, string | undefined>} */
const COMMANDS = {"a": "apply", "g": "get all", ",": "get all", "?": "help"};

/** @type {Record<string, string | undefined>} What each key begins the command line with. */
const OPENINGS = {"Enter": "", "'": "", "/": "", "t": "say ", '"': "say "};

/**
 * @typedef {object} Parts
 * @property {import("./link.js").Link} link
 * @property {import("./walker.js").Walker} walker
 * @property {import("./view.js").View} view
 * @property {import("./prompt.js").Prompt} prompt
 */

/** @param {Parts} parts */
function listenToKeys({link, walker, prompt}) {
  addEventListener("keydown", event => {
    const focus = /** @type {Element} */ (event.target);
    const isTaken = focus.matches(event.key === "Enter" ? "input, button, a" : "input, #log");
    if (event.key === "Escape") walker.stop();

    // The command line opens during an outage too, or what is typed would end as game keys.
    if (isTaken || prompt.input.disabled || event.ctrlKey || event.altKey || event.metaKey) return;
    const direction = DIRECTIONS[event.code];
    const command = COMMANDS[event.key], opening = OPENINGS[event.key];
    if (direction && event.repeat) walker.repeat();
    else if (direction) walker.press(event.code, direction);
    else if (opening !== undefined) prompt.open(opening);
    else if (!command) return;
    else if (!event.repeat) link.command(command);
    event.preventDefault();
  });
  addEventListener("keyup", event => walker.release(event.code));
  addEventListener("blur", () => walker.held.clear());
}

/** @param {Parts} parts */
function listenToWorld({link, walker, view}) {
  view.canvas.onclick = event => {
    const {dx, dy} = view.squareAt(event);
    if (dx || dy) walker.goTo(dx, dy);
    else link.command("apply");
  };
  view.canvas.oncontextmenu = event => {
    const {dx, dy} = view.squareAt(event);
    link.command(`lookat ${dx} ${dy}`);
    event.preventDefault();
  };
}

/** @param {Parts} parts */
function listenToButtons({link, walker, prompt}) {
  for (const button of byId("pad").querySelectorAll("button")) {
    const direction = String(button.dataset.step).split(" ").map(Number);
    let timer = 0;
    button.onpointerdown = () => {
      walker.press("pad", direction);
      timer = setTimeout(() => walker.repeat(), HOLD_MS);
    };
    button.onpointerup = button.onpointerleave = () => {
      clearTimeout(timer);
      walker.release("pad");
    };
    button.oncontextmenu = event => event.preventDefault();
    button.onclick = event => {
      if (event.detail === 0) walker.step(direction);  // From a keyboard or a screen reader.
    };
  }
  for (const button of byId("actions").querySelectorAll("button")) {
    const {command} = button.dataset;
    button.onmousedown = event => event.preventDefault();  // The focus stays where it was.
    button.onclick = () => command ? link.command(command) : prompt.open("say ");
  }
  byId("enlarge").onclick = () => {
    const isLarge = document.body.classList.toggle("reading");
    byId("enlarge").setAttribute("aria-pressed", String(isLarge));
  };
}

/** @param {Parts} parts */
export function listen(parts) {
  listenToKeys(parts);
  listenToWorld(parts);
  listenToButtons(parts);
}
