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

/**
 * @typedef {object} Parts
 * @property {import("./link.js").Link} link
 * @property {import("./walker.js").Walker} walker
 * @property {import("./view.js").View} view
 * @property {import("./prompt.js").Prompt} prompt
 * @property {import("./things.js").Things} things
 */

/** @type {Record<string, ((parts: Parts) => void) | undefined>} By key. */
const ACTIONS = {
  "a": ({link}) => link.command("apply"),
  "g": ({things}) => things.takeAll(),
  "?": ({link}) => link.command("help"),
  "t": ({prompt}) => prompt.open("say "),
  "Enter": ({prompt}) => prompt.open(""),
};

/** @type {Record<string, string | undefined>} Crossfire's keys for the same. */
const ALIASES = {",": "g", '"': "t", "'": "Enter", "/": "Enter"};

/** @param {Parts} parts */
function listenToKeys(parts) {
  const {walker, prompt} = parts;
  addEventListener("keydown", event => {
    const focus = /** @type {Element} */ (event.target);
    const isTaken = focus.matches(event.key === "Enter" ? "input, button, a" : "input, #log");
    if (event.key === "Escape") walker.stop();

    // The command line opens during an outage too, or what is typed would end as game keys.
    if (isTaken || prompt.input.disabled || event.ctrlKey || event.altKey || event.metaKey) return;
    const direction = DIRECTIONS[event.code];
    const action = ACTIONS[ALIASES[event.key] || event.key];
    if (direction && event.repeat) walker.repeat();
    else if (direction) walker.press(event.code, direction);
    else if (!action) return;
    else if (!event.repeat) action(parts);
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
function listenToButtons(parts) {
  const {walker} = parts;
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
    const action = ACTIONS[String(button.dataset.key)];
    button.onmousedown = event => event.preventDefault();  // The focus stays where it was.
    button.onclick = () => action && action(parts);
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
