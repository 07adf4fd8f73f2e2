// The tiles around the player, each in the colour of its state, and a log of their changes.
import {byId, element, setText} from "./shared.js";
import {bytes, count, fileName, nanoseconds} from "./units.js";

/**
 * @typedef {object} Tile
 * @property {string} path
 * @property {number} column From the player's tile.
 * @property {number} row
 * @property {string} state
 * @property {number} objects
 * @property {number} bytes
 * @property {number} load_ns
 * @property {number} idle_ms
 * @property {number | null} leaves_in_ms
 *
 * @typedef {object} Nearby The answer to `requestinfo nearby`.
 * @property {string} name Of the player's map.
 * @property {number} width
 * @property {number} height
 * @property {number} x
 * @property {number} y
 * @property {Tile[]} tiles The player's comes first.
 * @property {string[]} [left] The maps that have left memory since they went off the grid.
 * @property {{path: string, ns: number}} last_load
 */

const MOST_CHANGES = 12;
const ALWAYS_IN_LEGEND = ["in use", "idle", "absent"];

/** @type {Record<string, string>} */
const LABELS = {
  "in use": "in use", "idle": "idle", "loading": "loading", "leaving": "leaving",
  "resetting": "resetting", "failed": "failed", "stored": "stored", "absent": "on disk",
};

/** @param {Tile} tile */
const isInMemory = tile => tile.objects > 0 || tile.state === "in use" || tile.state === "idle";

/** @param {Tile} tile */
function describe(tile) {
  const facts = [LABELS[tile.state]];
  if (isInMemory(tile)) facts.push(count(tile.objects, "object"), bytes(tile.bytes));
  if (tile.state === "idle" && tile.leaves_in_ms !== null) {
    facts.push(`leaves in ${Math.ceil(tile.leaves_in_ms / 1000)} s`);
  }
  return `${tile.path}: ${facts.join(", ")}`;
}

/**
 * The share of an idle map's time that is left, from 1 down to 0.
 * @param {Tile} tile
 */
function lifeOf({state, idle_ms: idle, leaves_in_ms: left}) {
  return state === "idle" && left !== null ? left / Math.max(1, idle + left) : 1;
}

/**
 * @param {string} state
 * @param {string} label
 * @param {number} total
 */
function legendItem(state, label, total) {
  const item = element("li", "", `${label} `, element("b", "", String(total)));
  item.dataset.state = state;
  return item;
}

/**
 * @param {Tile} tile
 * @param {string} state It gives the line its colour.
 * @param {string} change
 */
function logChange({path}, state, change) {
  const list = byId("changes");
  const item = element("li", "", element("span", "", fileName(path)),
                       element("span", "quiet", change));
  item.dataset.state = state;
  list.prepend(item);
  if (list.childElementCount > MOST_CHANGES) list.children[MOST_CHANGES].remove();
}

export class Tiles {
  /** @param {import("./sketches.js").Sketches} sketches */
  constructor(sketches) {
    this.sketches = sketches;
    /** @type {Map<string, HTMLButtonElement>} */
    this.buttons = new Map();
    /** @type {Map<string, Tile>} As last reported, by path, even if it has gone off the grid. */
    this.last = new Map();
    this.departures = 0;
    this.chosen = "";
  }

  clear() {
    this.last.clear();
    this.departures = 0;
    this.sketches.canvases.clear();
    byId("changes").replaceChildren();
  }

  /** @param {Nearby} nearby */
  show(nearby) {
    const {tiles, width, height} = nearby;
    this.sketches.add(nearby);
    const around = byId("around"), longest = Math.max(width, height);
    around.classList.toggle("alone", tiles.length === 1);
    const measures = {wide: width / longest, high: height / longest,
                      x: (nearby.x + 0.5) / width, y: (nearby.y + 0.5) / height};
    for (const [name, value] of Object.entries(measures)) {
      around.style.setProperty(`--${name}`, String(value));
    }
    this.showGrid(tiles);
    this.showChanges(nearby);
    this.showLegend(tiles);
    setText("chosen", describe(tiles.find(tile => tile.path === this.chosen) || tiles[0]));
  }

  /**
   * Each map keeps its button, which slides when the player crosses an edge, and keeps the focus.
   * @param {Tile[]} tiles
   */
  showGrid(tiles) {
    const old = this.buttons;
    this.buttons = new Map();
    for (const tile of tiles) {
      let key = tile.path;
      while (this.buttons.has(key)) key += "\n";  // A world that wraps round has a map twice.
      const button = old.get(key) || byId("tiles").appendChild(element("button", "tile"));
      old.delete(key);
      this.buttons.set(key, button);
      button.dataset.state = tile.state;
      button.dataset.path = tile.path;
      button.title = describe(tile);
      button.style.setProperty("--column", String(tile.column));
      button.style.setProperty("--row", String(tile.row));
      button.style.setProperty("--life", lifeOf(tile).toFixed(2));
      button.onclick = () => { this.chosen = tile.path; };
      const sketch = key === tile.path && this.sketches.canvases.get(key);
      if (sketch && sketch.parentNode !== button) button.replaceChildren(sketch);
    }
    for (const button of old.values()) button.remove();
  }

  /**
   * It ends with a count of the maps that have left, as a small screen has no room for the log.
   * @param {Tile[]} tiles
   */
  showLegend(tiles) {
    const items = Object.entries(LABELS).flatMap(([state, label]) => {
      const total = tiles.filter(tile => tile.state === state).length;
      return total || ALWAYS_IN_LEGEND.includes(state) ? [legendItem(state, label, total)] : [];
    });
    if (this.departures) items.push(legendItem("leaving", "left so far", this.departures));
    const text = items.map(item => item.textContent).join("");
    if (byId("legend").textContent !== text) byId("legend").replaceChildren(...items);
  }

  /** @param {Nearby} nearby */
  showChanges({tiles, left = []}) {
    for (const path of left) {
      const before = this.last.get(path);
      if (before) this.noteDeparture(before);
      this.last.delete(path);
    }
    const now = new Map(tiles.map(tile => [tile.path, tile]));
    for (const tile of now.values()) {
      const before = this.last.get(tile.path);
      if (!before || isInMemory(before) === isInMemory(tile)) continue;
      if (isInMemory(tile)) logChange(tile, "idle", `loaded in ${nanoseconds(tile.load_ns)}`);
      else this.noteDeparture(before);
    }
    this.last = new Map([...[...this.last].filter(([, tile]) => isInMemory(tile)), ...now]);
  }

  /** @param {Tile} tile As it last was in memory. */
  noteDeparture(tile) {
    this.departures++;
    logChange(tile, "leaving", `left, freeing ${bytes(tile.bytes)}`);
  }
}
