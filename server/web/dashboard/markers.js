// The dots and labels over the grid. A label is drawn only where it covers nothing else and lies
// wholly in view, so zooming in brings out more of them.
import {byId, element} from "../play/shared.js";
import {sheetBox, tileSize, visibleBox} from "./zoom.js";

/** @typedef {import("./zoom.js").Box} Box */
/**
 * @typedef {object} Marker
 * @property {number} column In tiles, with a fraction.
 * @property {number} row
 * @property {string} text
 * @property {string} [kind] Of a dot: its classes.
 * @property {string} [brief] Of a caption: what it says if `text` has no room. It is never cut.
 */

const DOT = 12;
const LABEL_HEIGHT = 16;
const PADDING = 5;
const GAP = 2;
const MOST_NAME_LETTERS = 20;
const LEAST_CAPTIONED_TILE = 48;
const LEAST_SHORTENED_CAPTION = 76;  // In pixels. A name that is cut shorter says nothing.

// Text is measured on a canvas, because that does not make the browser lay out the page.
const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));
ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`;

/** @param {string} text */
const widthOf = text => Math.ceil(ruler.measureText(text).width) + 2 * PADDING + 1;

/** @type {(a: Box, b: Box) => boolean} */
const touch = (a, b) => a.x < b.x + b.width + GAP && b.x < a.x + a.width + GAP &&
  a.y < b.y + b.height + GAP && b.y < a.y + a.height + GAP;

/** @type {(outer: Box, inner: Box) => boolean} */
const contains = (outer, inner) => inner.x >= outer.x && inner.y >= outer.y &&
  inner.x + inner.width <= outer.x + outer.width &&
  inner.y + inner.height <= outer.y + outer.height;

/**
 * Dots that would touch become one, which stands where the first of them does.
 * @param {Marker[]} dots
 * @param {number} size Of a tile.
 */
function cluster(dots, size) {
  /** @type {(Box & {first: Marker, others: number})[]} */
  const clusters = [];
  const {width, height} = sheetBox();
  /** @type {(tiles: number, most: number) => number} */
  const corner = (tiles, most) => Math.max(0, Math.min(tiles * size - DOT / 2, most - DOT));
  for (const dot of dots) {
    const box = {x: corner(dot.column, width), y: corner(dot.row, height), width: DOT, height: DOT};
    const near = clusters.find(each => touch(each, box));
    if (near) near.others++;
    else clusters.push({...box, first: dot, others: 0});
  }
  return clusters;
}

/**
 * Where two labels would overlap, the marker that comes first in its list gets the room.
 * @param {Marker[]} dots
 * @param {Marker[]} captions Each at the north-west corner of its tile.
 */
export function showMarkers(dots, captions) {
  const size = tileSize();
  const view = visibleBox();
  /** @type {Box[]} */
  const taken = [];
  /** @type {HTMLElement[]} */
  const drawn = [];

  /** @type {(box: Box, kind: string, text?: string) => void} */
  function draw(box, kind, text = "") {
    const made = element("div", kind, text);
    made.style.cssText =
      `left: ${box.x}px; top: ${box.y}px; width: ${box.width}px; height: ${box.height}px`;
    taken.push(box);
    drawn.push(made);
  }

  /** @type {(kind: string, text: string, width: number, corners: number[][]) => void} */
  function label(kind, text, width, corners) {
    const free = corners.map(([x, y]) => ({x, y, width, height: LABEL_HEIGHT}))
      .find(box => contains(view, box) && !taken.some(other => touch(other, box)));
    if (free) draw(free, `label ${kind}`, text);
  }

  const clusters = cluster(dots, size).filter(box => touch(view, box));
  for (const box of clusters) draw(box, `dot ${box.first.kind}`);
  for (const {x, y, first, others} of clusters) {
    const name = first.text.length > MOST_NAME_LETTERS
      ? `${first.text.slice(0, MOST_NAME_LETTERS - 1)}…` : first.text;
    const isDoor = first.kind === "door chosen";
    const text = !others ? name : isDoor ? `${name} (${others} near)` : `${name} +${others}`;
    const width = widthOf(text);
    const [east, west, centre] = [x + DOT + GAP + 1, x - width - GAP - 1, x + (DOT - width) / 2];
    const [south, north] = [y + DOT + GAP + 1, y - LABEL_HEIGHT - GAP - 1];
    const level = y + (DOT - LABEL_HEIGHT) / 2;
    label(first.kind || "", text, width, [[east, level], [west, level], [centre, north],
      [centre, south], [x, north], [x, south], [x + DOT - width, north], [x + DOT - width, south]]);
  }
  for (const {column, row, text: full, brief} of size < LEAST_CAPTIONED_TILE ? [] : captions) {
    const [x, y] = [column * size + PADDING, row * size + PADDING];
    const room = size - 2 * PADDING;
    const text = brief && room < widthOf(full) ? brief : full;
    if (room < Math.min(widthOf(text), brief ? Infinity : LEAST_SHORTENED_CAPTION)) continue;
    label("caption", text, Math.min(widthOf(text), room), [[x, y + room - LABEL_HEIGHT], [x, y]]);
  }
  // Replacing the markers with equal ones would make the browser paint the grid again.
  const old = byId("markers").children;
  if (old.length !== drawn.length || drawn.some((made, i) => !made.isEqualNode(old[i]))) {
    byId("markers").replaceChildren(...drawn);
  }
}
