// Every map of the world, from /atlas.json and /live.json, and its place on the grid.
import {seconds} from "./show.js";

/** @typedef {import("./feed.js").LiveMap} LiveMap */
/** @typedef {import("./feed.js").Square} Square */
/**
 * @typedef {object} Spot
 * @property {string} tile
 * @property {number} across From 0 to 1 over the tile.
 * @property {number} down
 * @property {?Square} entrance Set if the spot is only the way in, and not the place itself.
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

/**
 * When an idle map will swap out, or "".
 * @param {LiveMap} map
 */
export const timeLeft = map => map.state === "idle" && map.leaves_in_ms !== null
  ? `leaves in ${seconds(map.leaves_in_ms / 1000)}` : "";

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
  bytes: 0, load_ns: 0, idle_ms: 0, leaves_in_ms: null, resets_in_ms: null, changed: false,
  entrance: null,
});

/**
 * For a player's own copy of a map, the path of the original.
 * @param {string} path
 */
const originalOf = path => path.replace(/^\/~[^/]+/, "");

export class Catalogue {
  /** @param {?import("./feed.js").Atlas} atlas */
  constructor(atlas) {
    const {tiles, untiled} = atlas || {tiles: [], untiled: []};
    this.atlas = atlas;
    this.tiles = new Map(tiles.map(tile => [tile.path, tile]));
    this.entrances = new Map([...tiles, ...untiled].map(map => [map.path, map.entrance]));
    this.files = new Map([...tiles, ...untiled].sort((a, b) => compareText(a.path, b.path))
      .map(({path, failure}) => [path, unloaded(path, failure)]));
  }

  /**
   * All the maps by path. /live.json lists some that have no file, such as a dungeon's levels.
   * @param {LiveMap[]} known
   */
  merge(known) {
    const maps = new Map(this.files);
    for (const map of known) maps.set(map.path, this.withFile(map));
    return maps;
  }

  /**
   * The server remembers a failed load until somebody next needs the map, but the atlas follows the
   * files. So the atlas has the last word on a failure that blames the map's file.
   * @param {LiveMap} map
   * @returns {LiveMap}
   */
  withFile(map) {
    const file = this.files.get(map.path) || this.files.get(originalOf(map.path));
    if (!file || map.state !== "stored" && !map.failure.includes(`${file.path}:`)) return map;
    const state = file.failure ? "failed" : map.changed ? "stored" : "absent";
    return {...map, state, failure: file.failure};
  }

  /**
   * The exits on tiles that lead to a map by the shortest way, the outermost first.
   * @param {string} path
   * @param {Map<string, LiveMap>} maps
   * @returns {Square[]}
   */
  waysTo(path, maps) {
    const ways = [];
    for (const seen = new Set(); !seen.has(path);) {
      seen.add(path);
      const map = maps.get(path);
      const way = map && map.entrance ||
        this.entrances.get(this.entrances.has(path) ? path : originalOf(path));
      if (!way) break;
      if (this.tiles.has(way.map)) ways.unshift(way);
      path = way.map;
    }
    return ways;
  }

  /**
   * Where a map or a player lies on the grid: one spot on each sheet along the way there, the
   * outermost first. There is none if no exit leads there from any tile.
   * @param {{map: string, x?: number, y?: number, entrances?: Square[]}} place Without a square, it
   *   is the map's middle. Where the entrances that were taken are not known, the nearest stand in.
   * @param {Map<string, LiveMap>} maps
   * @returns {Spot[]}
   */
  locate(place, maps) {
    const taken = (place.entrances || []).filter(way => this.tiles.has(way.map));
    const ways = [...this.waysTo((taken[0] || place).map, maps), ...taken];
    /** @type {(Spot & {sheet: number})[]} */
    const spots = [];
    for (const [i, {map, x, y}] of [...ways, place].entries()) {
      const tile = this.tiles.get(map);
      if (!tile) continue;

      // Coming back to a sheet undoes the way that led from it.
      const earlier = spots.findIndex(spot => spot.sheet === tile.sheet);
      if (earlier >= 0) spots.length = earlier;
      spots.push({
        tile: map, sheet: tile.sheet, entrance: ways[i] || null,
        across: x !== undefined && tile.width > 0 ? (x + 0.5) / tile.width : 0.5,
        down: y !== undefined && tile.height > 0 ? (y + 0.5) / tile.height : 0.5,
      });
    }
    return spots;
  }
}
