// Every map of the world, from /atlas.json and /live.json, and its place on the grid.
import {seconds} from "./show.js";

/** @typedef {import("./feed.js").LiveMap} LiveMap */
/** @typedef {import("./feed.js").Square} Square */
/**
 * @typedef {object} Spot
 * @property {string} tile
 * @property {number} across From 0 to 1 over the tile.
 * @property {number} down
 * @property {?Square} entrance Set if the spot is only the way to a map that is no tile.
 */

/**
 * The label of each state of a map, in the order in which lists show them.
 * @type {Record<string, string>}
 */
export const STATES = {
  "failed": "failed", "in use": "in use", "loading": "loading", "resetting": "resetting",
  "leaving": "leaving", "idle": "idle", "stored": "stored changes", "absent": "absent",
};

/** Puts "guest 9" before "guest 10". */
export const compareText = new Intl.Collator("en", {numeric: true}).compare;

/** @param {LiveMap} map */
export const timeLeft = map =>
  map.state === "idle" && map.leaves_in_ms !== null ? seconds(map.leaves_in_ms / 1000) : "";

/**
 * The map's name, or "" if that says no more than its path.
 * @param {LiveMap} map
 */
export const ownName = map => map.path.endsWith(`/${map.name}`) || map.name === map.path
  ? "" : map.name;

/**
 * The state of a map that /live.json does not list.
 * @param {string} path
 * @param {?string} failure Why its file does not load.
 * @returns {LiveMap}
 */
export const unloaded = (path, failure) => ({
  path, state: failure ? "failed" : "absent", name: "", failure: failure || "", objects: 0,
  bytes: 0, load_ns: 0, idle_ms: 0, leaves_in_ms: null, resets_in_ms: null,
});

export class Catalogue {
  /** @param {?import("./feed.js").Atlas} atlas */
  constructor(atlas) {
    const {tiles, untiled} = atlas || {tiles: [], untiled: []};
    this.atlas = atlas;
    this.tiles = new Map(tiles.map(tile => [tile.path, tile]));
    this.entrances = new Map(untiled.map(map => [map.path, map.entrance]));
    this.files = new Map([...tiles, ...untiled].sort((a, b) => compareText(a.path, b.path))
      .map(({path, failure}) => [path, unloaded(path, failure)]));
  }

  /**
   * All the maps by path. /live.json lists some that have no file, such as a dungeon's levels.
   * @param {LiveMap[]} known
   */
  merge(known) {
    const maps = new Map(this.files);
    for (const map of known) {
      const file = this.files.get(map.path);
      if (map.state !== "stored" || !file || !file.failure) maps.set(map.path, map);
    }
    return maps;
  }

  /**
   * Where a map lies on the grid, or null if no exit leads to it from any tile.
   * @param {string} path
   * @param {Square} [square] On that map. By default it is the middle.
   * @returns {?Spot}
   */
  locate(path, square) {
    const original = path.replace(/^\/~[^/]+/, "");
    const entrance = this.tiles.has(path) ? null : this.entrances.get(original) || null;
    const tile = this.tiles.get(entrance ? entrance.map : path);
    if (!tile) return null;
    const at = tile.width > 0 && (entrance || square);
    return {
      tile: tile.path, entrance,
      across: at ? (at.x + 0.5) / tile.width : 0.5,
      down: at ? (at.y + 0.5) / tile.height : 0.5,
    };
  }
}
