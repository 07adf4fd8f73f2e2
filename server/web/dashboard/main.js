// Shows each answer of the server's, starting with the headline figures.
import {byId, element} from "../play/shared.js";
import {showCharts} from "./charts.js";
import {showWorld} from "./explorer.js";
import {follow} from "./feed.js";
import {showNotices} from "./notices.js";
import {bytes, count, nanoseconds} from "./show.js";

function showFigures({status, ticks}, isLive) {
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
  byId("figures").replaceChildren(...Object.entries(figures).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", isLive ? value : "–"))));
}

follow(news => {
  showNotices(news);
  if (news.live) {
    showFigures(news.live, !news.outage);
    showCharts(news.live.history, !news.outage);
  }
  showWorld(news);
});
