// How large the sheet of tiles is drawn, and which part of it is in view. Panning is the browser's
// own scrolling, so a finger and a wheel need nothing here.
import {byId} from "../play/shared.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box In pixels on the sheet. */

const LARGEST_TILE = 300;
const STEP = 2;

// A pointer that moves less than this between pressing and letting go has clicked.
const DRAG_PIXELS = 5;

/** @type {HTMLElement} */
const viewport = byId("viewport");
/** @type {HTMLElement} */
const sheet = byId("sheet");

let columns = 1;
let rows = 1;
let zoom = 1;
let middle = {column: 0, row: 0};  // The middle of the view, which resizing keeps in place.
let changed = () => {};
let rescaled = () => {};

const fittedTile = () =>
  Math.min(viewport.clientWidth / columns, viewport.clientHeight / rows, LARGEST_TILE) || 1;

export const tileSize = () => fittedTile() * zoom;

/** @returns {Box} */
export const sheetBox = () =>
  ({x: 0, y: 0, width: columns * tileSize(), height: rows * tileSize()});

/**
 * The part of the sheet that is in view. It reaches past a sheet that does not fill the view.
 * @returns {Box}
 */
export const visibleBox = () => ({
  x: viewport.scrollLeft - sheet.offsetLeft,
  y: viewport.scrollTop - sheet.offsetTop,
  width: viewport.clientWidth,
  height: viewport.clientHeight,
});

function noteView() {
  // Resizing may scroll the view before refit() has run, and that scroll must not be recorded.
  if (Math.abs(sheet.offsetWidth - sheetBox().width) > 1) return;
  const {x, y, width, height} = visibleBox();
  middle = {column: (x + width / 2) / tileSize(), row: (y + height / 2) / tileSize()};
  changed();
}

/** @param {{column: number, row: number}} point In tiles, with a fraction. */
function centreOn({column, row}) {
  const {width, height} = visibleBox();
  viewport.scrollTo(column * tileSize() - width / 2, row * tileSize() - height / 2);
  noteView();
}

/**
 * Zooms so that the point under `anchor` stays where it is.
 * @param {number} factor
 * @param {{clientX: number, clientY: number}} [anchor] By default, the middle of the view.
 */
function zoomBy(factor, anchor) {
  const view = viewport.getBoundingClientRect();
  const {clientX, clientY} =
    anchor || {clientX: view.x + view.width / 2, clientY: view.y + view.height / 2};
  const before = sheet.getBoundingClientRect();
  const most = LARGEST_TILE / fittedTile();
  zoom = Math.max(1, Math.min(zoom * factor, most));
  sheet.style.width = `${sheetBox().width}px`;
  sheet.style.height = `${sheetBox().height}px`;
  sheet.classList.toggle("dense", tileSize() < 40);
  const after = sheet.getBoundingClientRect();
  const growth = after.width / before.width;
  viewport.scrollBy(after.x + (clientX - before.x) * growth - clientX,
                    after.y + (clientY - before.y) * growth - clientY);

  // These use aria-disabled, because a button with `disabled` would lose the focus.
  byId("zoom-in").setAttribute("aria-disabled", String(zoom === most));
  for (const id of ["zoom-out", "zoom-fit"]) {
    byId(id).setAttribute("aria-disabled", String(zoom === 1));
  }
  noteView();
}

function refit() {
  if (viewport.clientWidth === 0) return;
  const kept = middle;
  zoomBy(1);
  centreOn(kept);
  rescaled();
}

/**
 * Sets the sheet's size. The zoom and the scroll are kept if the size has not changed.
 * @param {number} across Tiles.
 * @param {number} down
 */
export function setShape(across, down) {
  const isSame = across === columns && down === rows;
  [columns, rows] = [across, down];
  byId("frame").style.setProperty("--shape", String(Math.max(1, Math.min(2, across / down))));
  if (isSame) refit();
  else zoomBy(0);
}

/**
 * Brings a point to the middle of the view, unless it is well within it already.
 * @param {number} column In tiles, with a fraction.
 * @param {number} row
 * @param {number} leastTile Zooms in if the tiles are smaller than this many pixels.
 */
export function reveal(column, row, leastTile) {
  const isTooSmall = tileSize() < leastTile;
  if (isTooSmall) zoomBy(leastTile / tileSize());
  const {width, height} = visibleBox();
  if (isTooSmall || Math.abs(column - middle.column) * tileSize() > width / 3 ||
      Math.abs(row - middle.row) * tileSize() > height / 3) centreOn({column, row});
}

function listenForDrags() {
  let travelled = 0;
  viewport.onpointerdown = () => travelled = 0;
  viewport.onpointermove = event => {
    if (event.pointerType !== "mouse" || event.buttons !== 1) return;
    travelled += Math.hypot(event.movementX, event.movementY);
    if (travelled < DRAG_PIXELS) return;
    viewport.setPointerCapture(event.pointerId);  // So ending a drag clicks no tile.
    viewport.scrollBy(-event.movementX, -event.movementY);
  };
}

function listenForPinches() {
  let spread = 0;
  /** @param {TouchEvent} event */
  function pinch(event) {
    if (event.touches.length !== 2) return;
    if (event.cancelable) event.preventDefault();
    const [a, b] = event.touches;
    const last = spread;
    spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
    if (event.type === "touchstart") return;
    zoomBy(spread / last,
           {clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2});
  }
  viewport.addEventListener("touchstart", pinch, {passive: false});
  viewport.addEventListener("touchmove", pinch, {passive: false});

  // A pinch on a touchpad also comes as a wheel event.
  viewport.addEventListener("wheel", event => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomBy(STEP ** Math.max(-0.5, Math.min(0.5, -event.deltaY / 50)), event);
  }, {passive: false});
}

/**
 * @param {() => void} onChange Called whenever another part of the sheet may be in view.
 * @param {() => void} onRescale Called after a resize, or a zoom that aims at no point.
 */
export function startZoom(onChange, onRescale) {
  changed = onChange;
  rescaled = onRescale;
  /** @type {Record<string, number>} */
  const factors = {"+": STEP, "=": STEP, "-": 1 / STEP, "0": 0};
  /** @param {string} key */
  const zoomFor = key => {
    zoomBy(factors[key]);
    rescaled();
  };
  byId("zoom-in").onclick = () => zoomFor("+");
  byId("zoom-out").onclick = () => zoomFor("-");
  byId("zoom-fit").onclick = () => zoomFor("0");
  viewport.addEventListener("keydown", event => {
    if (event.key in factors && !event.ctrlKey && !event.metaKey) zoomFor(event.key);
  });
  viewport.onscroll = noteView;
  new ResizeObserver(refit).observe(viewport);
  listenForDrags();
  listenForPinches();
}
