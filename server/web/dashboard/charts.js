// The charts, drawn afresh from the server's history of one sample a second.
import {byId, element} from "../play/shared.js";
import {bytes, count, nanoseconds, seconds} from "./show.js";

// `base` is the step between the units of a chart's figures. Each series is [key, label, colour],
// and an optional series is left out while it has been zero throughout.
const CHARTS = [
  {title: "Tick time", format: nanoseconds, base: 1000,
   series: [["tick_max_ns", "slowest", "orange"], ["tick_mean_ns", "mean", "blue"]]},
  {title: "Memory", format: bytes, base: 1024,
   series: [["rss_bytes", "resident", "violet"], ["held_bytes", "held", "blue"],
            ["live_bytes", "live", "green"], ["draining_bytes", "draining", "yellow", "optional"]]},
  {title: "Loads and swaps a second", format: count, base: 1000,
   series: [["loads", "loads", "orange"], ["swaps", "swaps", "blue"]]},
];

// The least round figure that is no lower than `value`, and whose half is round too.
function ceiling(value, base) {
  let unit = 1;
  while (value >= unit * base) unit *= base;
  return unit * [2, 4, 6, 10, 20, 30, 40, 60, 100, 200, 300, 400, 600, base]
    .find(round => round * unit >= value);
}

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// A figure that is unknown is null, so the line is only of the samples since the last such one.
function trace(all, [key, , colour], span, top) {
  const history = all.slice(all.findLastIndex(sample => sample[key] === null) + 1);
  if (history.length === 0) return "";
  const now = history.at(-1).time_ms;
  const xs = history.map(sample => (100 - 100 * (now - sample.time_ms) / span).toFixed(2));
  const line = history.map((sample, i) => `${xs[i]},${(100 - 100 * sample[key] / top).toFixed(2)}`)
    .join(" ");
  return svg("g", {class: colour}, svg("path", {class: "area", d: `M${xs[0]},100 ${line} 100,100`}),
             svg("path", {d: `M${line}`}));
}

function chart({title, format, base, series: all}, history, isLive) {
  const series = all.filter(([key, , , optional]) => !optional || history.some(each => each[key]));
  const last = history.at(-1);
  const span = Math.max(last.time_ms - history[0].time_ms, 1000);
  const top = ceiling(Math.max(...series.flatMap(([key]) => history.map(each => each[key]))), base);
  const figure = value => !isLive ? "–" : value === null ? "unknown" : format(value);
  const axis = (name, labels) =>
    element("div", `axis ${name}`, ...labels.map(label => element("span", "", label)));
  return element("section", "chart",
    element("h2", "", title),
    element("ul", "legend", ...series.map(([key, label, colour]) =>
      element("li", colour, `${label} `, element("b", "", figure(last[key]))))),
    element("div", "plot",
      svg("svg", {viewBox: "0 0 100 100", preserveAspectRatio: "none"},
          svg("path", {class: "rules", d: "M0,0H100M0,50H100M0,100H100"}),
          ...series.map(one => trace(history, one, span, top))),
      axis("y", [format(top), format(top / 2), "0"]),
      axis("x", [`${seconds(span / 1000)} ${isLive ? "ago" : "before"}`,
                 isLive ? "now" : "last update"])));
}

let drawn;

export function showCharts(history, isLive) {
  const latest = `${history.at(-1).time_ms} ${isLive}`;
  if (latest === drawn) return;
  drawn = latest;
  byId("charts").replaceChildren(...CHARTS.map(each => chart(each, history, isLive)));
}
