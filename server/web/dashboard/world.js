// The grid of tiles with the players on it, and the list of the maps that are on no grid.
import {byId, bytes, count, element, fillTable, seconds} from "./show.js";

const STATES = {
  "in use": "in use", idle: "idle", loading: "loading", leaving: "leaving",
  stored: "stored changes", failed: "failed", absent: "absent",
};

// Past these, there is no room for words on the grid.
const MOST_CAPTIONED_SIDE = 8;
const MOST_NAMED_PLAYERS = 12;

const tiled = new Set();  // The paths on every sheet.
let shown = new Map();    // By path, the tiles of the sheet on show, each with its `cell`.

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
  byId("sheet").style.width = `${100 * Math.min(1, columns / rows)}%`;
  byId("sheet").classList.toggle("dense", Math.max(columns, rows) > MOST_CAPTIONED_SIDE);
  shown = new Map(tiles.map(tile => {
    const [column, row] = [tile.column - west, tile.row - north];
    paint(terrain.getContext("2d"), tile, side, column, row);
    const cell = element("div", "tile");
    cell.dataset.path = tile.path;
    cell.style.gridArea = `${row + 1} / ${column + 1}`;
    return [tile.path, {...tile, cell}];
  }));
  byId("tiles").replaceChildren(...[...shown.values()].map(tile => tile.cell));
}

// Opens on the largest sheet.
export function showAtlas(atlas) {
  const bySheet = new Map();
  for (const tile of atlas.tiles) {
    tiled.add(tile.path);
    if (!bySheet.has(tile.sheet)) bySheet.set(tile.sheet, []);
    bySheet.get(tile.sheet).push(tile);
  }
  const sheets = [...bySheet.values()].sort((a, b) => b.length - a.length);
  byId("atlas-status").textContent = atlas.failure ? `The maps could not be read: ${atlas.failure}`
    : sheets.length ? "" : "This world has no tiled maps.";
  if (sheets.length === 0) return;

  const menu = byId("sheets");
  menu.append(...sheets.map(tiles => new Option(`${tiles.length} tiles from ${tiles[0].path}`)));
  menu.hidden = sheets.length === 1;
  menu.onchange = () => showSheet(sheets[menu.selectedIndex], atlas.sketch_side);
  menu.onchange();
}

const timeLeft = map => map.state === "idle" && map.leaves_in_ms !== null
  ? seconds(map.leaves_in_ms / 1000) : "";

function tooltip(map) {
  const size = map.objects ? `${count(map.objects)} objects, ${bytes(map.bytes)}` : "";
  return [map.name, map.path, `${STATES[map.state] ?? map.state} ${timeLeft(map)}`, size, map.failure]
    .filter(Boolean).join("\n");
}

function showTile(cell, map) {
  // Most of a large world is absent and stays so, and the browser need not draw that again.
  if (map.state === "absent" && cell.dataset.state === "absent") return;
  const life = timeLeft(map) && map.leaves_in_ms / (map.leaves_in_ms + map.idle_ms || 1);
  cell.dataset.state = map.state;
  cell.style.setProperty("--life", life);
  cell.title = tooltip(map);
  cell.replaceChildren(element("span", "caption", timeLeft(map) || map.name));
}

function showPlayers(players) {
  const here = players.filter(player => shown.has(player.map));
  byId("tiles").classList.toggle("crowded", here.length > MOST_NAMED_PLAYERS);
  for (const player of here) {
    const tile = shown.get(player.map);
    const dot = element("div", "player", element("span", "", player.name));
    dot.style.left = `${100 * (player.x + 0.5) / tile.width}%`;
    dot.style.top = `${100 * (player.y + 0.5) / tile.height}%`;
    tile.cell.append(dot);
  }
}

function showLegend(states) {
  byId("states").replaceChildren(...Object.entries(STATES).map(([state, label]) => {
    const tally = count(states.filter(each => each === state).length);
    const item = element("li", "", `${label} `, element("b", "", tally));
    item.dataset.state = state;
    return item;
  }));
}

function showUntiled(maps) {
  const rank = map => Object.keys(STATES).indexOf(map.state);
  const untiled = maps.filter(map => !tiled.has(map.path) && map.state !== "stored")
    .sort((a, b) => rank(a) - rank(b) || a.path.localeCompare(b.path));
  fillTable(byId("untiled"), untiled, map => ({
    cells: [map.name || map.path, `${map.state} ${timeLeft(map)}`],
    state: map.state,
    title: tooltip(map),
  }), "None in memory.");
}

export function showWorld(maps, players) {
  const known = new Map(maps.map(map => [map.path, map]));
  for (const [path, {cell}] of shown) showTile(cell, known.get(path) ?? {path, state: "absent"});
  showPlayers(players);
  showLegend([...shown.values()].map(tile => tile.cell.dataset.state));
  showUntiled(maps);
}
