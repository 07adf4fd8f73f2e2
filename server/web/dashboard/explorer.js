// Ties the grid, the lists and the details together: what is chosen in one is shown in all.
import {byId} from "../play/shared.js";
import {Catalogue, timeLeft} from "./catalogue.js";
import {showDetails} from "./details.js";
import {Lists} from "./lists.js";
import {showMarkers} from "./markers.js";
import {showAtlas, showSheetOf, showTiles, shown} from "./world.js";
import {reveal, startZoom} from "./zoom.js";

/** @typedef {import("./catalogue.js").Spot} Spot */
/** @typedef {import("./markers.js").Marker} Marker */
/**
 * @typedef {object} Choice
 * @property {string} map Empty if none is chosen.
 * @property {string} [player] The choice then follows this player from map to map.
 * @property {string} [tick] The slow tick that named the map.
 */

// Choosing a row of a list zooms the grid until its tiles have at least this many pixels.
const LEGIBLE_TILE = 60;

/** @type {Record<string, number[]>} */
const HEADINGS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

/** @type {import("./feed.js").News} */
let news = {live: null, atlas: null, outage: null, age: 0, restart: null};
let catalogue = new Catalogue(null);
let maps = catalogue.merge([]);
/** @type {Choice} */
let choice = {map: ""};
let followedSpots = "";
let world = "";

const players = () => news.live ? news.live.players : [];
const chosenPlayer = () => players().find(player => player.name === choice.player);
const chosenSpots = () => catalogue.locate(chosenPlayer() || choice, maps);

/**
 * The spot that is on the sheet that is shown, or else the innermost.
 * @param {Spot[]} spots
 */
const bestOf = spots => spots.find(spot => shown.has(spot.tile)) || spots.at(-1) || null;
const chosenSpot = () => bestOf(chosenSpots());

/**
 * The spot's column and row, or null unless it is on the sheet that is shown.
 * @param {?Spot} spot
 */
function onSheet(spot) {
  const tile = spot && shown.get(spot.tile);
  return spot && tile ? {column: tile.column + spot.across, row: tile.row + spot.down} : null;
}

function drawMarkers() {
  /** @type {Marker[]} */
  const dots = [];
  for (const player of players()) {
    const spot = bestOf(catalogue.locate(player, maps));
    const point = onSheet(spot);
    if (!spot || !point) continue;
    const dot = {...point, text: player.name, kind: spot.entrance ? "indoors" : ""};
    if (player.name === choice.player) dots.unshift({...dot, kind: `${dot.kind} chosen`});
    else dots.push(dot);
  }
  const spot = chosenSpot();
  const door = spot && spot.entrance && !chosenPlayer() && onSheet(spot);
  if (door) dots.unshift({...door, text: choice.map.replace(/.*\//, ""), kind: "door chosen"});

  /** @type {Marker[]} */
  const captions = [];
  for (const [path, {column, row}] of shown) {
    const map = maps.get(path);
    if (!map) continue;
    const left = timeLeft(map);
    const text = map.state === "failed" ? "failed" : left || map.name;
    if (text) captions.push({column, row, text, brief: left && `${left.split(" ").pop()} left`});
  }
  showMarkers(dots, captions);
}

function draw() {
  const spot = chosenSpot();
  showTiles(maps, spot && spot.tile);
  drawMarkers();
  showDetails(choice, maps, spot, players());
  lists.show(news, [...maps.values()], choice);
}

/**
 * Shows the innermost sheet that the choice has a spot on.
 * @param {number} leastTile
 */
function revealChoice(leastTile) {
  const spot = chosenSpots().at(-1) || null;
  if (spot) showSheetOf(spot.tile);
  const point = onSheet(spot);
  if (point) reveal(point.column, point.row, leastTile);
}

function keepPlayerInView() {
  const point = chosenPlayer() && onSheet(chosenSpot());
  if (point) reveal(point.column, point.row, 0);
}

/** @param {Choice} chosen */
function chooseRow(chosen) {
  choice = chosen;
  revealChoice(LEGIBLE_TILE);
  draw();
  // On a narrow page the grid is above the lists, and may have scrolled out of sight.
  const {top, bottom} = byId("frame").getBoundingClientRect();
  const isAbove = byId("world").offsetTop < byId("lists").offsetTop;
  if (choice.map && (isAbove || top < 0 || bottom > innerHeight)) {
    byId("world").scrollIntoView({block: "nearest"});
  }
}

/**
 * The nearest tile in a direction from the chosen tile. It skips any gap in the sheet.
 * @param {number[]} heading
 * @returns {string | undefined}
 */
function tileToward([east, south]) {
  const spot = chosenSpot();
  const from = spot && shown.get(spot.tile);
  if (!from) return shown.keys().next().value;
  let [best, least] = [from.path, Infinity];
  for (const tile of shown.values()) {
    const [across, down] = [tile.column - from.column, tile.row - from.row];
    const ahead = across * east + down * south;
    const distance = ahead + 2 * Math.abs(across * south + down * east);
    if (ahead > 0 && distance < least) [best, least] = [tile.path, distance];
  }
  return best;
}

const lists = new Lists(chooseRow);
startZoom(drawMarkers, keepPlayerInView);
byId("sheets").addEventListener("change", () => {
  showSheetOf(/** @type {HTMLSelectElement} */ (byId("sheets")).value);
  draw();
});
byId("tiles").onclick = (/** @type {MouseEvent} */ event) => {
  choice = {map: /** @type {HTMLElement} */ (event.target).dataset.path || ""};
  draw();
};
byId("viewport").addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
  if (event.key === "Escape") choice = {map: ""};
  else if (event.key in HEADINGS) choice = {map: tileToward(HEADINGS[event.key]) || ""};
  else return;
  event.preventDefault();
  revealChoice(0);
  draw();
});

/** @param {import("./feed.js").News} latest */
export function showWorld(latest) {
  // In another world, the same name is somebody else's.
  if (latest.live && latest.live.world !== world) [world, choice] = [latest.live.world, {map: ""}];
  news = latest;
  if (news.atlas !== catalogue.atlas) {
    catalogue = new Catalogue(news.atlas);
    showAtlas(news.atlas);
  }
  // Until /live.json lists the maps, those in memory would be shown as absent.
  maps = news.live && news.live.listed ? catalogue.merge(news.live.maps) : new Map();

  const player = chosenPlayer();
  if (player) choice = {...choice, map: player.map};

  // The view moves only when the player does, so that it can be panned while they stand still.
  const spots = JSON.stringify(player && chosenSpots());
  if (player && spots !== followedSpots) revealChoice(0);
  followedSpots = spots;

  // A map that the world no longer has is no longer chosen. It may be a level that has ended.
  if (news.atlas && maps.size > 0 && !maps.has(choice.map)) choice = {...choice, map: ""};
  draw();
}
