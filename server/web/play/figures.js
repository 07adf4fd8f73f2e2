// The figures over the view and beside it.
import {byId, setText} from "./shared.js";
import {bytes, count, fileName, nanoseconds} from "./units.js";

const STAT = {HEALTH: 1, MOST_HEALTH: 2};
const PATIENCE_MS = 5000;

/** @param {import("./packet.js").Packet} packet A `stats`. This server's are all of two bytes. */
export function showHealth(packet) {
  const stats = new Map();
  while (packet.hasMore) stats.set(packet.number(1), packet.number(2));
  const now = stats.get(STAT.HEALTH), most = stats.get(STAT.MOST_HEALTH);
  /** @type {HTMLMeterElement} */ (byId("health")).value = now / Math.max(1, most);
  setText("hit-points", `${now}/${most}`);
}

/** @param {import("./tiles.js").Nearby} nearby */
export function showPlace({name, x, y, last_load: load}) {
  setText("place", name);
  setText("square", `${x}, ${y}`);
  setText("last-load", load.path ? nanoseconds(load.ns) : "–");
  setText("last-map", fileName(load.path));
  byId("last-map").title = load.path;
}

// The server's figures come over HTTP, whose thread can read the resident memory without holding
// up the game. Returns whether the server answered.
export async function showStatus() {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), PATIENCE_MS);
  const status = await fetch("status.json", {signal: controller.signal})
    .then(response => response.json()).catch(() => null);
  byId("figures").classList.toggle("stale", !status);
  if (!status) return false;
  setText("backend", status.backend);
  setText("players", count(status.players, "player"));
  setText("map-bytes", bytes(status.map_bytes));
  setText("maps", count(status.maps_resident, "map"));
  setText("resident", bytes(status.rss_bytes));
  setText("objects", count(status.objects, "object"));
  return true;
}
