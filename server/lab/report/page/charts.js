// Elements, tables and charts. Strings only ever become text nodes or attribute values, so no name
// from a map can become markup.
//
// A chart places things by percentages and is never scaled, so its labels are the same size on any
// screen.

/**
 * @typedef {Node | string | Children} Child
 * @typedef {Child[]} Children
 * @typedef {Record<string, string | number>} Attributes
 * @typedef {{name: string, series: number}} Contender `series` chooses its colour and its dashes.
 */

/** @type {(element: Element, children: Children) => void} */
function append(element, children) {
  for (const child of children) {
    if (Array.isArray(child)) append(element, child);
    else element.append(child);
  }
}

/** @type {(element: Element, attributes: Attributes, children: Children) => Element} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  append(element, children);
  return element;
}

/** @type {(tag: string, attributes: Attributes, ...children: Children) => Element} */
export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {typeof html} */
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(value: number, digits?: number) => string} */
export const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(2)}%`;

/** @param {number[]} values */
export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {Contender} contender */
export const paint = ({ series }) => `series-${series && 1 + ((series - 1) % 6)}`;

/**
 * A column for each contender, so that the table is narrow enough for a phone. A row's `about`
 * explains its term, and takes the whole width under the figures.
 * @typedef {{term: string, cells?: Children, about?: string}} Row
 * @param {string} corner
 * @param {(Contender | {name: string})[]} contenders Or plain headings.
 * @param {Row[]} rows
 */
export function table(corner, contenders, rows) {
  const whole = { colspan: contenders.length + 1 };
  return html("div", { class: "table" }, html("table", {},
    html("thead", {}, html("tr", {},
      html("th", { scope: "col" }, corner),
      contenders.map((each) =>
        html("th", { scope: "col", ...("series" in each ? { class: paint(each) } : {}) },
          each.name)))),
    rows.map(({ term, cells, about }) => html("tbody", {},
      html("tr", {},
        html("th", { scope: "row", ...(cells ? {} : whole) }, term),
        (cells || []).map((cell) => html("td", {}, cell))),
      about ? html("tr", {}, html("td", { class: "about", ...whole }, about)) : []))));
}

/** @param {[string, string][]} pairs */
export const definitions = (pairs) =>
  html("dl", {}, pairs.map(([term, text]) =>
    html("div", {}, html("dt", {}, term), html("dd", {}, text))));

/**
 * An axis from 0 to at least `most`, in no more round steps than fit across a phone.
 * @param {number} most
 */
function axis(most) {
  const rough = (most || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) || 10);
  const steps = Math.ceil((most || 1) / step);
  const digits = step < 1 ? Math.ceil(-Math.log10(step)) : 0;
  /** @param {number} value */
  const label = (value) =>
    (step > 1000 ? value.toLocaleString("en", { notation: "compact" })
      : number(value, value && digits));
  return {
    end: steps * step,
    ticks: Array.from({ length: steps + 1 },
      (_, i) => ({ share: i / steps, label: label(i * step) })),
  };
}

/** @type {(x: ReturnType<typeof axis>, title: string) => Children} */
const labelsUnder = (x, title) => [
  x.ticks.map(({ share, label }) =>
    svg("text", { class: "middle", x: percent(share), y: "100%", dy: 17 }, label)),
  svg("text", { class: "middle", x: "50%", y: "100%", dy: 35 }, title),
];

/**
 * A row of dots for each set, with its name above it.
 * @param {(Contender & {values: number[], mean: number, stddev: number})[]} sets
 * @param {string} unit
 */
export function stripChart(sets, unit) {
  const [row, band] = [68, 36];
  const values = sets.flatMap((set) => set.values);
  const most = values.reduce((a, b) => Math.max(a, b));
  // One disturbed sample must not squash the rest, so the far ones are left hollow at the edge.
  const x = axis(Math.min(most, 2.5 * Math.max(...sets.map((set) => median(set.values)))));
  /** @param {number} value */
  const share = (value) => Math.min(Math.max(value / x.end, 0), 1);
  const rows = sets.map((set, i) => {
    const top = (i + 1) * row - band - 6;
    const [low, high] = [share(set.mean - set.stddev), share(set.mean + set.stddev)];
    const centre = percent(share(median(set.values)));
    return svg("g", { class: paint(set) },
      svg("text", { class: "name", x: 0, y: top - 6 }, set.name),
      x.ticks.map(({ share: at }) =>
        svg("line", { class: "grid", x1: percent(at), x2: percent(at), y1: top, y2: top + band })),
      svg("rect", { x: percent(low), width: percent(high - low), y: top, height: band, rx: 4 }),
      // Steps of the golden ratio spread the dots evenly, and the same way every time.
      set.values.map((value, n) =>
        svg("circle", { class: value > x.end ? "sample far" : "sample", r: 2.5,
                        cx: percent(share(value)), cy: top + 4 + ((n * 0.618) % 1) * (band - 8) })),
      svg("line", { class: "median", x1: centre, x2: centre, y1: top, y2: top + band }));
  });
  return html("figure", { class: "strips" },
    svg("svg", { height: sets.length * row, role: "img", "aria-label": `Samples in ${unit}` },
      rows, labelsUnder(x, most > x.end ? `${unit}; hollow dots lie further out` : unit)));
}

/** @type {(line: Contender, cx: string, cy: string) => Element} */
const dot = (line, cx, cy) =>
  svg("circle", { class: `dot ${paint(line)}`, r: line.series ? 3.5 : 6, cx, cy });

/**
 * Names the points, but for any so near a named one that the two names would overlap on a phone.
 * @param {string[]} names
 * @param {number[][]} places Each point's share of the way across and down.
 */
function nameDots(names, places) {
  /** @type {number[][]} */
  const named = [];
  return names.flatMap((name, index) => {
    const [across, down] = places[index];
    if (named.some(([x, y]) => Math.abs(x - across) < 0.16 && Math.abs(y - down) < 0.09)) return [];
    named.push(places[index]);
    return [svg("text",
      { class: "name middle", x: percent(across), y: percent(down), dx: 8, dy: -9 }, name)];
  });
}

/**
 * Each line has dashes of its own, so that none hides another. `top` lets charts share a scale.
 * @param {(Contender & {points: number[][], isDotted?: boolean, names?: string[]})[]} lines
 * @param {{xTitle: string, yTitle: string, top?: number}} options
 */
export function lineChart(lines, { xTitle, yTitle, top }) {
  const points = lines.flatMap((line) => line.points);
  const x = axis(Math.max(...points.map(([across]) => across)));
  const y = axis(top || Math.max(...points.map(([, up]) => up)));
  /** @param {number[]} point */
  const place = ([across, up]) => `${(100 * across) / x.end},${100 - (100 * up) / y.end}`;
  return html("figure", { class: "lines" },
    svg("svg", { role: "img", "aria-label": `${yTitle} by ${xTitle}` },
      svg("text", { x: 0, dx: -44, y: -15 }, yTitle),
      y.ticks.map(({ share, label }) => {
        const level = percent(1 - share);
        return [svg("line", { class: "grid", x1: 0, x2: "100%", y1: level, y2: level }),
                svg("text", { class: "end", x: -7, y: level, dy: 4 }, label)];
      }),
      labelsUnder(x, xTitle),
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        lines.map((line) =>
          svg("polyline", { class: paint(line), points: line.points.map(place).join(" ") }))),
      lines.filter((line) => line.isDotted).map((line) => line.points.map(([across, up]) =>
        dot(line, percent(across / x.end), percent(1 - up / y.end)))),
      lines.map((line) => nameDots(line.names || [],
        line.points.map(([across, up]) => [across / x.end, 1 - up / y.end])))),
    html("figcaption", {}, lines.map((line) =>
      html("span", { class: paint(line) },
        svg("svg", { "aria-hidden": "true" },
          line.points.length > 1 ? svg("line", { x2: "100%", y1: "50%", y2: "50%" }) : [],
          line.isDotted ? dot(line, "50%", "50%") : []),
        line.name))));
}
