// Elements, tables and charts. Strings only ever become text nodes or attribute values, so no name
// from a map can become markup.
"use strict";

const PALETTE_SIZE = 7;
const colour = (index) => `var(--series-${index % PALETTE_SIZE})`;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity));
  return element;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const key = (name, paint) =>
  html("span", { class: "key" }, html("i", { style: `background: ${paint}` }), name);

const table = (headings, rows) =>
  html("table", {},
    html("tr", {}, headings.map((heading) => html("th", {}, heading))),
    rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell)))));

const definitions = (pairs) =>
  html("dl", {}, pairs.map(([term, text]) => [html("dt", {}, term), html("dd", {}, text)]));

// Maps 0..most onto from..to, with about `count` round ticks.
function scale(most, from, to, count) {
  const rough = (most || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const steps = Math.ceil((most || 1) / step);
  const place = (value) => from + ((to - from) * value) / (steps * step);
  place.ticks = Array.from({ length: steps + 1 }, (_, i) => i * step);
  place.label = (value) => number(value, step < 1 ? Math.ceil(-Math.log10(step)) : 0);
  return place;
}

const chart = (width, height, title, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title }, children);

const xAxis = (x, top, bottom, title) => [
  x.ticks.map((tick) => [
    svg("line", { class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
    svg("text", { x: x(tick), y: bottom + 14, "text-anchor": "middle" }, x.label(tick)),
  ]),
  svg("text", { x: x(x.ticks.at(-1) / 2), y: bottom + 30, "text-anchor": "middle" }, title),
];

// A row of dots for each of `sets`, which have a name, a paint, values, a mean and a stddev.
function stripChart(sets, unit) {
  const [width, row, left] = [540, 62, 72];
  const bottom = sets.length * row;
  const most = Math.max(...sets.flatMap((set) => [...set.values, set.mean + set.stddev]));
  // One disturbed sample must not squash the rest, so the far ones are left hollow at the edge.
  const reach = 2.5 * Math.max(...sets.map((set) => median(set.values)));
  const axis = scale(Math.min(most, reach), left, width - 20, 8);
  const edge = axis.ticks.at(-1);
  const x = (value) => axis(Math.min(value, edge));
  const rows = sets.map((set, i) => {
    const middle = (i + 0.5) * row;
    const low = x(Math.max(set.mean - set.stddev, 0));
    const centre = x(median(set.values));
    // Steps of the golden ratio spread the dots evenly, and the same way every time.
    const spread = (n) => (((n * 0.618) % 1) - 0.5) * 32;
    return [
      svg("text", { class: "name", x: 0, y: middle + 4 }, set.name),
      svg("rect", { x: low, width: x(set.mean + set.stddev) - low, y: middle - 22, height: 44,
                    rx: 4, fill: set.paint, opacity: 0.13 }),
      set.values.map((value, n) =>
        svg("circle", { class: "sample", cx: x(value), cy: middle + spread(n), r: 2.5,
                        fill: value > edge ? "transparent" : set.paint, stroke: set.paint,
                        opacity: 0.75 },
          svg("title", {}, `${number(value, 1)} ${unit}`))),
      svg("line", { class: "median", x1: centre, x2: centre, y1: middle - 22, y2: middle + 22 }),
    ];
  });
  const isCut = sets.some((set) => Math.max(...set.values) > edge);
  const title = isCut ? `${unit} (hollow dots lie beyond the scale)` : unit;
  return chart(width, bottom + 36, `Samples in ${unit}`, xAxis(axis, 0, bottom, title), rows);
}

// Each of `lines` has a name, a paint and [x, y] points. `top` lets charts share a scale.
function lineChart(lines, { width, height, xTitle, yTitle, top }) {
  const points = lines.flatMap((line) => line.points);
  const [left, right, bottom] = [42, width - 12, height - 36];
  const x = scale(Math.max(...points.map(([across]) => across)), left, right, width / 40);
  const y = scale(top ?? Math.max(...points.map(([, up]) => up)), bottom, 22, 5);
  return chart(width, height, `${yTitle} by ${xTitle}`,
    svg("text", { x: 0, y: 11 }, yTitle),
    xAxis(x, bottom, bottom + 3, xTitle),
    y.ticks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, y.label(tick)),
    ]),
    lines.map((line) =>
      svg("polyline",
        { stroke: line.paint, points: line.points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") },
        svg("title", {}, line.name))));
}
