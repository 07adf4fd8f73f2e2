// @ts-nocheck
// The grid of tiles, each over a sketch of its ground.
import {byId, element} from "../play/shared.js";
import {STATES, ownName, timeLeft} from "./catalogue.js";
import {bytes, count} from "./show.js";
import {setShape} from "./zoom.js";

// By path, the tiles of the sheet on show. Each has its `cell`, and its `column` and `row` from 0.
export let shown = new Map();

let sheets = [];  // The largest first.
let sketchSide = 0;
let lastShown;    // The path of a tile of the sheet on show, to find that sheet in the next atlas.

// Colours 16 to 231 are a cube and the rest are greys. The sixteen below them are left clear.
function xterm(index) {
  if (index < 16) return [0, 0, 0, 0];
  if (index >= 232) return [...Array(3).fill(8 + 10 * (index - 232)), 255];
  const level = step => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / step) % 6];
  return [level(36), level(6), level(1), 255];
}
const PALETTE = Array.from({length: 256}, (_, index) => xterm(index));

function paint(context, tile, side, column, row) {
  const image = new ImageData(side, side);
  [...atob(tile.sketch)].forEach((colour, i) => image.data.set(PALETTE[colour.charCodeAt(0)], 4 * i));
  context.putImageData(image, column * side, row * side);
}

function extent(values) {
  const least = Math.min(...values);
  return [least, Math.max(...values) - least + 1];
}

function showSheet(tiles, side) {
  const [west, columns] = extent(tiles.map(tile => tile.column));
  const [north, rows] = extent(tiles.map(tile => tile.row));
  const terrain = Object.assign(byId("terrain"), {width: columns * side, height: rows * side});
  shown = new Map(tiles.map(tile => {
    const [column, row] = [tile.column - west, tile.row - north];
    paint(terrain.getContext("2d"), tile, side, column, row);
    const cell = element("div", "tile");
    cell.dataset.path = tile.path;
    cell.id = `tile-${column}-${row}`;
    cell.setAttribute("role", "option");
    cell.style.gridArea = `${row + 1} / ${column + 1}`;
    return [tile.path, {...tile, column, row, cell}];
  }));
  byId("tiles").replaceChildren(...[...shown.values()].map(tile => tile.cell));
  byId("sheets").value = lastShown = tiles[0].path;
  setShape(columns, rows);
}

const sheetOf = path => sheets.find(tiles => tiles.some(tile => tile.path === path));

export function showSheetOf(path) {
  if (!shown.has(path)) showSheet(sheetOf(path), sketchSide);
}

// Opens on the largest sheet. `atlas` is null while the server is making it.
export function showAtlas(atlas) {
  const bySheet = new Map();
  for (const tile of atlas?.tiles ?? []) {
    if (!bySheet.has(tile.sheet)) bySheet.set(tile.sheet, []);
    bySheet.get(tile.sheet).push(tile);
  }
  sheets = [...bySheet.values()].sort((a, b) => b.length - a.length);
  byId("atlas-status").textContent = !atlas ? "Reading the world's maps…"
    : atlas.failure ? `The maps could not be read: ${atlas.failure}`
    : sheets.length ? "" : "This world has no tiled maps.";

  const menu = byId("sheets");
  menu.replaceChildren(...sheets.map(tiles =>
    new Option(`${tiles.length} tiles from ${tiles[0].path}`, tiles[0].path)));
  menu.hidden = sheets.length < 2;
  byId("world").classList.toggle("tiled", sheets.length > 0);
  shown = new Map();
  byId("tiles").replaceChildren();
  sketchSide = atlas?.sketch_side;
  if (sheets.length > 0) showSheet(sheetOf(lastShown) ?? sheets[0], sketchSide);
}

function tooltip(map) {
  const size = map.objects ? `${count(map.objects)} objects, ${bytes(map.bytes)}` : "";
  return [ownName(map), map.path, STATES[map.state], timeLeft(map), size, map.failure]
    .filter(Boolean).join("\n");
}

function showTile(cell, map) {
  // Most of a large world is absent and stays so, and the browser need not draw that again.
  if (map.state === "absent" && cell.dataset.state === "absent") return;
  // The time left is rounded to coarse steps, because each change starts a CSS transition.
  const life = timeLeft(map) &&
    Math.round(25 * map.leaves_in_ms / (map.leaves_in_ms + map.idle_ms || 1)) / 25;
  if (cell.dataset.state !== map.state) cell.dataset.state = map.state;
  cell.style.setProperty("--life", life);
  cell.title = tooltip(map);
}

// `maps` is by path, and `chosen` is the path of a tile or null.
export function showTiles(maps, chosen) {
  for (const [path, {cell}] of shown) {
    showTile(cell, maps.get(path) ?? {path, state: "absent"});
    if (cell.ariaSelected !== String(path === chosen)) cell.ariaSelected = path === chosen;
  }
  byId("viewport").setAttribute("aria-activedescendant", shown.get(chosen)?.cell.id ?? "");
}
