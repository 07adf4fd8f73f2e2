// Under the grid, the figures of the chosen map, or of the largest while none is chosen.
import {byId, element, setText} from "../play/shared.js";
import {STATES, ownName, unloaded} from "./catalogue.js";
import {bytes, count, nanoseconds, seconds} from "./show.js";

/** @typedef {import("./feed.js").LiveMap} LiveMap */
/** @typedef {import("./feed.js").Player} Player */

// The box grows to hold its text, and a crowd's names would squeeze out the grid.
const MOST_NAMES = 8;

/** @param {?number} milliseconds */
const countdown = milliseconds => milliseconds === null ? "" : seconds(milliseconds / 1000);

/** @type {[string, (map: LiveMap) => string][]} */
const FIGURES = [
  ["State", map => STATES[map.state]],
  ["Objects", map => map.bytes ? count(map.objects) : ""],
  ["Memory", map => map.bytes ? bytes(map.bytes) : ""],
  ["Last load", map => map.load_ns ? nanoseconds(map.load_ns) : ""],
  ["Leaves in", map => countdown(map.leaves_in_ms)],
  ["Resets in", map => countdown(map.resets_in_ms)],
];

const values = FIGURES.map(([name]) => {
  const value = element("dd");
  byId("details-figures").append(element("div", "", element("dt", "", name), value));
  return value;
});

/**
 * @param {import("./explorer.js").Choice} choice
 * @param {Player[]} players
 */
function whoIsThere(choice, players) {
  const here = players.filter(player => player.map === choice.map);
  const chosen = here.find(player => player.name === choice.player);
  const names = here.filter(player => player !== chosen).map(player => player.name);
  const others = names.slice(0, MOST_NAMES).join(", ") +
    (names.length > MOST_NAMES ? ` and ${count(names.length - MOST_NAMES)} more` : "");
  return [
    choice.player &&
      `${choice.player} ${chosen ? `is at ${chosen.x},${chosen.y}` : "is no longer here"}.`,
    others && `${chosen ? "Also here" : "Here"}: ${others}.`,
  ];
}

/** @param {?import("./catalogue.js").Spot} spot */
function whereItIs(spot) {
  if (!spot) return "It is not on the grid.";
  const {entrance} = spot;
  return entrance && `The way in is at ${entrance.map} ${entrance.x},${entrance.y}.`;
}

/** @param {Map<string, LiveMap>} maps */
const largest = maps =>
  [...maps.values()].reduce((a, b) => b.bytes > a.bytes ? b : a, unloaded("", null));

/**
 * @param {import("./explorer.js").Choice} choice
 * @param {Map<string, LiveMap>} maps
 * @param {?import("./catalogue.js").Spot} spot
 * @param {Player[]} players
 */
export function showDetails(choice, maps, spot, players) {
  const map = maps.get(choice.map) || largest(maps);
  const isChosen = map.path === choice.map;
  byId("details-map").hidden = !map.path;
  byId("details-map").dataset.state = map.state;
  setText("details-path", map.path);
  setText("details-name", ownName(map));
  setText("details-failure", map.failure);
  FIGURES.forEach(([, text], i) => setText(values[i], text(map) || "–"));
  setText("details-place", isChosen
    ? [whereItIs(spot), ...whoIsThere(choice, players)].filter(Boolean).join(" ")
    : "This is the largest map in memory. Choose a tile or a row to see another.");
}
