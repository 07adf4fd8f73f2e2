// Asks the server how things stand, a few times a second, and keeps the atlas in step with it.

/**
 * @typedef {object} LiveMap
 * @property {string} path
 * @property {string} state
 * @property {string} name
 * @property {string} failure
 * @property {number} objects
 * @property {number} bytes
 * @property {number} load_ns
 * @property {number} idle_ms
 * @property {?number} leaves_in_ms
 * @property {?number} resets_in_ms
 * @property {boolean} changed
 * @property {?Square} entrance Into its dungeon, if it is a random level that is in memory.
 */
/** @typedef {{map: string, x: number, y: number}} Square */
/** @typedef {Square & {name: string, entrances: Square[]}} Player The exits taken, in order. */
/** @typedef {{number: number, age_ms: number, ns: number, phase: string, map: string}} SlowTick */
/** @typedef {{backend: string, live_bytes: number}} Heap */
/**
 * @typedef {object} Live
 * @property {?string} trouble
 * @property {string} version
 * @property {string} world The path of its folder.
 * @property {number} run
 * @property {number} age_ms Of the loop's snapshot.
 * @property {number} atlas_revision
 * @property {boolean} can_play
 * @property {{backend: string, uptime_s: number}} status
 * @property {?{age_ms: number, applied: boolean, report: string}} reload
 * @property {boolean} listed If not, the next three are empty because they are not known.
 * @property {LiveMap[]} maps
 * @property {Player[]} players
 * @property {Heap[]} heaps
 * @property {SlowTick[]} slow_ticks
 */
/** @typedef {{path: string, entrance: ?Square, failure: ?string}} Untiled */
/** @typedef {Untiled & {sheet: number, width: number, height: number}} Tile */
/** @typedef {{failure: ?string, tiles: Tile[], untiled: Untiled[]}} Atlas */
/**
 * @typedef {object} Restart
 * @property {boolean} isNewWorld
 * @property {?number} seenAt When the page was first visible after it, by performance.now().
 */
/**
 * @typedef {object} News
 * @property {?Live} live The last answer.
 * @property {?Atlas} atlas Of the same run of the server.
 * @property {?("silent"|"stalled")} outage Why the figures are not live.
 * @property {number} age How old they are, in milliseconds.
 * @property {?Restart} restart The latest that the page has noticed.
 */

const POLL_MS = 250;  // As often as the server takes a snapshot.
const RETRY_MS = 1000;
const HIDDEN_POLL_MS = 3000;
const PATIENCE_MS = 10000;

// Longer than a busy machine takes over an answer or a snapshot.
const LATE_MS = 2500;

/** @type {News} */
const news = {live: null, atlas: null, outage: null, age: 0, restart: null};
let takenAt = 0;
let atlasRevision = 0;
let isFetchingAtlas = false;

/**
 * Returns null if the server does not answer.
 * @param {string} path
 */
async function get(path) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), PATIENCE_MS);
  try {
    const response = await fetch(path, {signal: controller.signal});
    return response.ok ? await response.json() : null;
  } catch (error) {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * A large atlas takes a while to fetch, so the other figures do not wait for it.
 * @param {Live} live
 */
function refreshAtlas(live) {
  if (isFetchingAtlas || live.atlas_revision === atlasRevision) return;
  isFetchingAtlas = true;
  get("atlas.json").then(atlas => {
    isFetchingAtlas = false;
    if (!atlas || !news.live || news.live.run !== live.run) return;
    news.atlas = atlas;
    atlasRevision = live.atlas_revision;
  });
}

/** @param {Live} live */
function accept(live) {
  const last = news.live;
  if (last && last.run !== live.run) {
    if (last.version !== live.version) location.reload();
    const isUnseen = news.restart && news.restart.seenAt === null && news.restart.isNewWorld;
    news.restart = {isNewWorld: isUnseen || last.world !== live.world, seenAt: null};
    news.atlas = null;
    atlasRevision = 0;
  } else if (last && !live.listed) {
    const {listed, maps, players, heaps} = last;
    Object.assign(live, {listed, maps, players, heaps});
  }
  news.live = live;
  takenAt = performance.now() - live.age_ms;
  if (document.hidden) return;
  if (news.restart && news.restart.seenAt === null) news.restart.seenAt = performance.now();
  refreshAtlas(live);
}

/**
 * Calls `show` after each answer, and each second while there is none. A page that is hidden asks
 * seldom, and only for a glance, so that the server stops making its lists.
 * @param {(news: News) => void} show
 */
export function follow(show) {
  /** @param {News["outage"]} outage */
  const tell = outage => show(Object.assign(news, {outage, age: performance.now() - takenAt}));

  let askedAt = -Infinity;

  async function poll() {
    if (document.hidden && performance.now() - askedAt < HIDDEN_POLL_MS) {
      setTimeout(poll, POLL_MS);
      return;
    }
    askedAt = performance.now();
    const watchdog = setInterval(() => {
      if (performance.now() - askedAt > LATE_MS) tell("silent");
    }, RETRY_MS);
    const live = await get(document.hidden ? "glance.json" : "live.json");
    clearInterval(watchdog);
    setTimeout(poll, live ? POLL_MS : RETRY_MS);
    if (live) accept(live);
    tell(!live ? "silent" : live.age_ms > LATE_MS ? "stalled" : null);
  }
  poll();
}
