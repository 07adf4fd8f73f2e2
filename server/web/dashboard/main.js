// Asks the server how things stand, a few times a second, and shows the answer.
import {showCharts} from "./charts.js";
import {byId, bytes, count, element, fillTable, nanoseconds, seconds} from "./show.js";
import {showAtlas, showWorld} from "./world.js";

const POLL_MS = 250;  // As often as the server takes a snapshot.
const PATIENCE_MS = 10000;

let hasAtlas = false;

const fileName = path => path.split("/").at(-1);

async function get(path) {
  const response = await fetch(path, {signal: AbortSignal.timeout(PATIENCE_MS)});
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

function showHealth(trouble) {
  byId("health").textContent = trouble ?? "healthy";
  byId("health").classList.toggle("ok", !trouble);
}

function showFigures({status, ticks}) {
  const wanted = status.prefetch_hits + status.prefetch_misses;
  const figures = {
    "Players": count(status.players),
    "Maps in memory": count(status.maps_resident),
    "Objects": count(status.objects),
    "Resident memory": bytes(status.rss_bytes),
    "Median tick": nanoseconds(ticks.p50_ns),
    "99th percentile": nanoseconds(ticks.p99_ns),
    "Loaded in advance": wanted ? `${Math.round(100 * status.prefetch_hits / wanted)}%` : "–",
  };
  byId("about").textContent = `${status.backend} backend · up ${seconds(status.uptime_s)}`;
  byId("figures").replaceChildren(...Object.entries(figures).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
}

function show(live) {
  showHealth(live.trouble);
  showFigures(live);
  showWorld(live.maps, live.players);
  showCharts(live.history);
  fillTable(byId("players"), live.players, ({name, map, x, y}) => ({
    cells: [name, `${fileName(map)} ${x},${y}`],
    title: `${name} is at ${map} ${x},${y}`,
  }), "Nobody is playing.");
  fillTable(byId("slow"), live.slow_ticks, tick => ({
    cells: [`${tick.phase} ${fileName(tick.map)}`, nanoseconds(tick.ns),
            `${seconds(tick.age_ms / 1000)} ago`],
    title: `${tick.phase} ${tick.map}`,
  }), "None so far.");
}

// Returns undefined if the server does not answer.
async function fetchNews() {
  try {
    const live = await get("live.json");
    return {live, atlas: live.surveyed && !hasAtlas && await get("atlas.json")};
  } catch {
    return undefined;
  }
}

async function poll() {
  const news = document.hidden ? {} : await fetchNews();
  setTimeout(poll, POLL_MS);
  if (!news) return showHealth("the server does not answer");
  if (news.atlas) showAtlas(news.atlas);
  hasAtlas ||= Boolean(news.atlas);
  if (news.live) show(news.live);
}

poll();
