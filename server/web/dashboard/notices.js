// The server's health, and the notices under it: outages, restarts, reloads and draining heaps.
import {byId, setText} from "../play/shared.js";
import {bytes, seconds} from "./show.js";

/** @typedef {import("./feed.js").News} News */
/** @typedef {import("./feed.js").Live} Live */

// How long news that needs no action stays up.
const GOOD_NEWS_MS = 30000;

const OUTAGES = {silent: "the server does not answer", stalled: "the loop has stopped ticking"};

/**
 * @param {string} id
 * @param {string} text Empty to hide the notice.
 * @param {string} [aside] Apart from the text, so that a screen reader is not told of each change.
 */
function notify(id, text, aside = "") {
  const notice = byId(id);
  notice.hidden = !text;
  setText(notice.children[0], text);
  setText(notice.children[1], aside);
}

/** @param {string} words */
const sentence = words =>
  words[0].toUpperCase() + words.slice(1) + (/[.?]$/.test(words) ? "" : ".");

/** @param {number} milliseconds */
const ago = milliseconds => `${seconds(milliseconds / 1000)} ago`;

/**
 * The name of the world's folder. Many are called `maps`, so that takes its parent's name too.
 * @param {Live} live
 */
const worldName = ({world}) => world.split("/").slice(world.endsWith("/maps") ? -2 : -1).join("/");

/** @param {News} news */
function showHealth({live, outage, age, restart}) {
  const trouble = outage ? OUTAGES[outage] : live && live.trouble;
  const world = live ? worldName(live) : "";
  setText("world-name", world);
  byId("world-name").title = live ? live.world : "";
  setText("health", trouble || "healthy");
  byId("health").classList.toggle("ok", !trouble);
  const alert = trouble || (restart && restart.seenAt === null && "restarted");
  document.title = [alert, world, "Firebreak"].filter(Boolean).join(" · ");
  document.body.classList.toggle("stale", Boolean(outage));
  notify("outage", outage ? `${sentence(OUTAGES[outage])} Nothing below is live.` : "",
         live ? `Last updated ${ago(age)}. Still trying.` : "Still trying.");
}

/**
 * The notice's time starts when somebody can see it.
 * @param {News["restart"]} restart
 * @param {?Live} live
 */
function showRestart(restart, live) {
  if (!restart || !live || restart.seenAt !== null &&
      performance.now() - restart.seenAt > GOOD_NEWS_MS) return notify("restart", "");
  const where = restart.isNewWorld ? ` on another world, ${worldName(live)}` : "";
  notify("restart", `The server has restarted${where}.`, ago(1000 * live.status.uptime_s));
}

/** @param {Live["reload"]} reload */
function showReload(reload) {
  if (!reload) return notify("reload", "");
  const needsRestart = reload.report.includes("needs a restart");
  const isDone = reload.applied && !needsRestart;
  byId("reload").className = `notice ${isDone ? "blue" : reload.applied ? "yellow" : "red"}`;
  notify("reload", isDone && reload.age_ms > GOOD_NEWS_MS ? "" : sentence(reload.report),
         ago(reload.age_ms));
}

/** @param {import("./feed.js").Heap[]} heaps */
function showDraining([inUse, ...old]) {
  if (old.length === 0) return notify("draining", "");
  const left = old.reduce((sum, heap) => sum + heap.live_bytes, 0);
  const backends = [...new Set(old.map(heap => heap.backend))].join(", ")
    .replace(/, (?!.*, )/, " and ");
  const which = old.length > 1 ? `${old.length} old ${backends} heaps are`
    : `The old ${backends} heap is`;
  notify("draining", `${which} draining, with ${bytes(left)} left.`,
         `Maps that load now go to the new ${inUse.backend} heap, which has ` +
         `${bytes(inUse.live_bytes)}.`);
  byId("draining").getElementsByTagName("progress")[0].value =
    inUse.live_bytes / (inUse.live_bytes + left || 1);
}

/** @param {News} news */
export function showNotices(news) {
  showHealth(news);
  const live = news.outage ? null : news.live;
  showRestart(news.restart, live);
  showReload(live && live.reload);
  showDraining(live ? live.heaps : []);
  setText("about",
          live ? `${live.status.backend} backend · up ${seconds(live.status.uptime_s)}` : "");
  byId("play").hidden = !live || !live.can_play;
}
