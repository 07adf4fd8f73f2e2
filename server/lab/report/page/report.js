// The sections of the report, drawn from the JSON that `bench report --json` also prints.
import { definitions, html, lineChart, median, number, paint, percent, stripChart, table }
  from "./charts.js";

/**
 * @typedef {import("./charts.js").Children} Children
 * @typedef {import("./charts.js").Row} Row
 * @typedef {{backend: string}} Result
 * @typedef {Result & Record<string, number[]>} Samples A result with a list for each figure.
 * @typedef {object} Finding See report.h.
 * @property {string} measure
 * @property {string} about
 * @property {string} outcome
 * @property {string | null} winner
 * @property {number} samples
 * @property {string} text
 * @property {(Result & {mean: number, text: string})[]} figures
 */

const MIB = 1024 * 1024;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const report = JSON.parse(byId("data").textContent || "");

/** @type {Record<string, string>} */
const BACKENDS = {
  pool: "Firebreak's own allocator, which keeps each map's objects in blocks of their own.",
  calloc: `one calloc() for each object, here from ${report.machine.calloc_provider}.`,
  jemalloc: "the general-purpose allocator of that name, called directly.",
  mimalloc: "Microsoft's general-purpose allocator, opened at run time.",
  tcmalloc: "Google's general-purpose allocator, opened at run time.",
};

/** @type {Record<string, string>} */
const PHASES = {
  open: "Finding, opening and closing the file.",
  read: "Fetching its bytes.",
  parse: "Making objects from those, and linking them to their squares.",
  allocate: "Asking the backend for memory.",
  "stored squares": "Applying what players have changed, which here is nothing.",
  tails: "Building the other parts of objects that cover several squares.",
  adopt: "The game's loop taking the finished map from the thread that loaded it.",
};

/** @type {Record<string, string>} */
const SCENARIOS = {
  "limit off": "A player enters a map. Objects have no limit, so no map has to leave.",
  "limit on": "That map passes swap.max_objects, so idle maps leave until the limit is met.",
  "low-water mark": "The same, but they leave until half is left, by swap.max_objects_low.",
  timeouts: "Nobody moves. All the idle maps reach swap.timeout in one tick.",
  "2020 model, limit": "As for limit on, but the tick searches for each map and writes it whole.",
  "2020 model, low-water": "As for the low-water mark, with the same searching and writing.",
};

/** @type {Record<string, string>} */
const WORKLOADS = {
  bulk: "A map's objects arrive and leave, in the batches that the server uses.",
  "bulk, singly": "The same, with a call for each object.",
  churn: "Objects chosen at random are freed and replaced.",
  "two threads": "One thread allocates while another frees.",
  aligned: "Allocating on 64-byte boundaries in a heap that is full of holes. Nothing is freed.",
};

/** @type {string[]} */
const backends = [...new Set(report.load.results.map((/** @type {Result} */ r) => r.backend))];

/**
 * A library that was given by its path is shown by its file's name.
 * @param {string} backend
 */
const shortName = (backend) => backend.slice(backend.lastIndexOf("/") + 1);

/**
 * Series 0 is grey, for what is not a backend.
 * @param {Result} result
 */
const contender = ({ backend }) =>
  ({ name: shortName(backend), series: backends.indexOf(backend) + 1 });

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} runs */
const mediansOf = (runs) => (runs > 1 ? `medians of ${number(runs)} runs` : "from one run");

/** @param {number} value */
const figure = (value) => number(value, value < 1000 ? 1 : 0);

/**
 * The verdict is written in ASCII, for a terminal.
 * @param {string} text
 */
const typeset = (text) => text
  .replace(/\d{4,}(?= )/g, (digits) => number(Number(digits)))
  .replace(/ us\b/g, "\u00a0µs")
  .replaceAll(" +/- ", "\u00a0±\u00a0");

/** @type {(...children: Children) => Element} */
const note = (...children) => html("p", { class: "note" }, children);

/** @type {(...children: Children) => Element} */
const columns = (...children) =>
  html("div", { class: "columns" }, children.map((child) => html("div", {}, child)));

/** @type {<T>(items: T[], name: (item: T) => string) => [string, T[]][]} */
function groupBy(items, name) {
  const groups = new Map();
  for (const item of items) groups.set(name(item), [...(groups.get(name(item)) || []), item]);
  return [...groups];
}

/**
 * Makes a table's row from the median of each result's list under a key.
 * @type {(results: Samples[], unit: number) => (key: string, term: string, about: string) => Row}
 */
const medianRows = (results, unit) => (key, term, about) =>
  ({ term, about, cells: results.map((result) => figure(median(result[key]) / unit)) });

/** @param {Finding} finding */
function drawFinding({ measure, about, outcome, winner, samples, text, figures }) {
  const most = Math.max(...figures.map(({ mean }) => mean)) || 1;
  const isAlone = outcome === "alone";
  const badge = winner
    ? html("span", { class: `badge ${paint(contender({ backend: winner }))}` },
      `${shortName(winner)} wins`)
    : html("span", { class: "badge" }, outcome === "level" ? "the best are level" : outcome);
  return html("article", { class: "finding" },
    html("header", {}, html("h3", {}, measure), isAlone ? [] : badge),
    note(about),
    html("div", { class: "bars" }, figures.map((each) => [
      html("span", {}, shortName(each.backend)),
      html("span", {}, html("i",
        { class: paint(contender(each)), style: `width: ${percent(each.mean / most)}` })),
      html(each.backend === winner ? "b" : "span", { class: "value" }, typeset(each.text)),
    ])),
    note(samples > 1 ? `Means of ${number(samples)} runs` : "One run",
      isAlone ? "." : `: ${typeset(text)}.`));
}

/**
 * @param {{headline: string, reasons: string[], run_instead: string | null,
 *          policy?: string, findings: Finding[]}} verdict
 */
function drawVerdict({ headline, reasons, run_instead: command, policy, findings }) {
  return [
    html("p", { id: "headline" }, headline),
    html("ul", { id: "reasons" }, reasons.map((reason) => html("li", {}, typeset(reason)))),
    policy ? html("p", {}, policy, " ", html("a", { href: "#replay" }, "See why.")) : [],
    command ? html("p", { id: "advice" }, "For more samples, run this on a quiet machine: ",
      html("code", {}, command.split(/(?<= )/).map((word) => html("span", {}, word)))) : [],
    html("div", { class: "findings" }, findings.map(drawFinding)),
    columns(
      [html("h3", {}, "The backends"),
       note("A backend is where objects get their memory. The key allocator.backend chooses it."),
       html("ul", { class: "backends" }, backends.map((backend) =>
         html("li", { class: paint(contender({ backend })) },
           html("b", {}, backend),
           backend in BACKENDS ? ` is ${BACKENDS[backend]}` : " is a shared library.")))],
      [html("h3", {}, "How they are judged"),
       note("Less is better. A backend wins a measure if it beats each of the others by at least ",
         "5% in time, or by 2% and 1 MiB in memory (4 MiB once the maps have left), and Student's ",
         "t-test finds at 95% confidence that this is not chance. The ± is the margin at that ",
         "confidence. Backends that are closer are level. A backend is favoured if it alone wins ",
         "any measure.")]),
  ];
}

/**
 * @typedef {object} LoadFigures
 * @property {number} n
 * @property {number} objects
 * @property {number[]} samples_us
 * @property {number[]} page_faults
 * @property {{phase: string, us: number, page_faults: number}[]} phases
 * @typedef {Result & LoadFigures &
 *           Record<"min_us" | "max_us" | "median_us" | "mean_us" | "stddev_us", number>} Load
 */

/** @type {(results: Load[], more: Row[]) => Element} */
function drawLoads(results, more) {
  const contenders = results.map(contender);
  /** @type {(term: string, cell: (result: Load) => number, about?: string) => Row} */
  const row = (term, cell, about) => ({ term, about, cells: results.map((r) => figure(cell(r))) });
  const sets = results.map((result) => ({
    ...contender(result), values: result.samples_us, mean: result.mean_us, stddev: result.stddev_us,
  }));
  const phases = results[0].phases.map(({ phase }, i) => ({
    term: phase,
    about: PHASES[phase],
    cells: results.map(({ phases: { [i]: cost } }) => [figure(cost.us),
      cost.page_faults > 0 ? html("small", {}, count(cost.page_faults, "fault")) : []]),
  }));
  return columns(
    [stripChart(sets, "microseconds (µs)"),
     note("A dot is one load. The line is the median, and the band is one standard deviation ",
       "either side of the mean."),
     table("µs", contenders, [
       row("median", (result) => result.median_us),
       row("mean", (result) => result.mean_us),
       row("fastest", (result) => result.min_us),
       row("slowest", (result) => result.max_us),
       row("deviation", (result) => result.stddev_us, "The standard deviation of the samples."),
       { term: "page faults", cells: results.map((result) => number(median(result.page_faults))),
         about: "How often a load waited for the kernel to supply a page of memory." },
       ...more,
     ])],
    [table("phase, in µs", contenders, phases),
     note("Timing the phases slows a load, so they come from a separate one. Read them as ",
       "proportions. The faults are page faults.")]);
}

/** @param {{map: string, results: Load[]}} load */
const drawTextLoad = ({ map, results }) => [
  note(`Each backend loaded ${map}, which has ${count(results[0].objects, "object")}, `,
    `${count(results[0].n, "time")} from its text. Each load was in a new process, with the file `,
    "already in the kernel's cache."),
  drawLoads(results, []),
];

/** @param {{results: Load[]}} load */
const drawCompiledLoad = ({ results }) => [
  note("After a map's first load, the server keeps a compiled copy, which needs no parsing as ",
    "text. These are loads of the same map from that copy, with the check that it is still fresh."),
  drawLoads(results, [{
    term: "speed-up",
    about: "The median load from text, over the median compiled load.",
    cells: results.map((result, i) =>
      `${number(report.load.results[i].median_us / result.median_us, 1)}×`),
  }]),
];

/**
 * @typedef {Result & {scenario: string, control?: boolean, swaps: number, idle_maps: number,
 *           tick_pass_cpu_us: number[][], pass_cpu_us: number[]}} Storm
 */

/**
 * The run whose costliest pass is the median, so that a line's peak is the table's figure.
 * @param {Storm} result
 */
const middleRun = ({ tick_pass_cpu_us: runs }) =>
  [...runs].sort((a, b) => Math.max(...a) - Math.max(...b))[runs.length >> 1];

/** @type {(results: Storm[], about: Element) => Children} */
function drawScenarios(results, about) {
  const scenarios = groupBy(results, (result) => result.scenario);
  const top = Math.max(...results.flatMap(middleRun));
  /** @param {Storm} result */
  const lineOf = (result) =>
    ({ ...contender(result), points: middleRun(result).map((us, tick) => [tick, us]) });
  return [
    html("div", { class: "panels" }, scenarios.map(([scenario, group]) =>
      html("div", {},
        html("h3", {}, `${scenario}: ${count(group[0].swaps, "swap")}`),
        note(SCENARIOS[scenario]),
        lineChart(group.map(lineOf), { xTitle: "tick", yTitle: "costliest pass, µs", top })))),
    columns(
      table("costliest pass, µs", scenarios[0][1].map(contender), scenarios.map(([term, group]) =>
        ({ term, cells: group.map((result) => figure(Math.max(...middleRun(result)))) }))),
      about),
  ];
}

/** @param {{map: string, tick_ms: number, results: Storm[]}} storm */
function drawStorm({ map, results, tick_ms: tick }) {
  const runs = results[0].pass_cpu_us.length;
  return [
    note("To swap a map out is to save its changes and free it, and in a storm many maps go at ",
      `once. The server holds ${count(results[0].idle_maps, "idle map")}, which no player is `,
      `near, and the map that a player enters is ${map}. A tick is one step of the game, here `,
      `${number(tick)}\u00a0ms. The charts show the CPU time of the costliest pass in each tick, `,
      runs > 1 ? `from the middle one of ${number(runs)} runs.` : "from one run."),
    drawScenarios(results.filter((result) => !result.control),
      note("A pass is one turn of the loop, between two looks at the network. A tick has several. ",
        "A command that arrives during a pass waits for it, so the costliest pass is the most ",
        "that a storm adds to a player's wait.")),
    html("div", { class: "control" }, drawScenarios(results.filter((result) => result.control),
      note("This is a control, on a scale of its own: our model of how Crossfire swapped until ",
        "2020. It is not Crossfire's code. It has Firebreak's smaller objects and faster writer, ",
        "so the real thing cost more."))),
  ];
}

/**
 * @typedef {{scenario: string, loads: number, waited_loads: number, mean_bytes: number,
 *            peak_bytes: number, rss_bytes: number}} Replay
 * @param {{trace: {file: string | null, players: number, seconds: number, maps: number},
 *          results: Replay[], crossfire: Replay, notes: string[],
 *          foresight: {mean_bytes: number, loads: number}[],
 *          advice: {text: string, config: string}}} replay
 */
function drawReplay({ trace, results, crossfire, foresight, advice, notes }) {
  const all = [...results, crossfire];
  const most = Math.max(...all.map((each) => each.mean_bytes));
  /** @param {{mean_bytes: number, loads: number}} each */
  const point = (each) => [each.mean_bytes / MIB, each.loads];
  /** @param {Replay} each */
  const nameOf = ({ scenario }) =>
    scenario.replace("swap.timeout=", "").replace(" swap.max_memory=", "*, at most ");
  const byMemory = [...results].sort((a, b) => a.mean_bytes - b.mean_bytes);
  const lines = [
    { name: "foresight", series: 3,
      points: foresight.filter((each) => each.mean_bytes <= most).map(point) },
    { name: "swap.timeout", series: 1, points: byMemory.map(point), isDotted: true,
      names: byMemory.map((each) => nameOf(each).split(",")[0]) },
    { name: crossfire.scenario, series: 0, points: [point(crossfire)], isDotted: true },
  ];
  const heads = ["loads", "waited", "mean", "peak", "RSS"].map((name) => ({ name }));
  return [
    note(trace.file ? `The trace ${trace.file}`
      : `A made-up trace of ${count(trace.players, "player")}`,
    ` covers ${count(Math.round(trace.seconds / 60), "minute")} and ${count(trace.maps, "map")}. `,
    "It was replayed under each swap.timeout, which is how long a map stays once nobody is near. ",
    "A longer one takes more memory, and loads each map less often. Foresight is the best that a ",
    "policy could do if it knew the future."),
    notes.map((text) => note(text)),
    columns(
      lineChart(lines, { xTitle: "mean memory of maps, MiB", yTitle: "loads" }),
      [table("timeout", heads, all.map((each) => ({
        term: nameOf(each),
        cells: [number(each.loads), number(each.waited_loads),
          ...[each.mean_bytes, each.peak_bytes, each.rss_bytes].map((size) => figure(size / MIB))],
      }))),
      note("A player waited for a load unless the map was fetched ahead of them. The mean and the ",
        "peak are MiB of maps, and RSS is the peak of the whole process."),
      html("p", {}, typeset(advice.text)),
      html("pre", { id: "policy" }, advice.config)]),
  ];
}

/** @param {{maps: number, objects: number, results: Samples[]}} memory */
function drawMemory({ maps, objects, results }) {
  const row = medianRows(results, MIB);
  return [
    note(`A process loads ${count(maps, "map")}, with ${count(objects, "object")}, and then lets `,
      "them go. The figures are its resident memory: the RAM that the kernel counts as in use by ",
      `it. They are ${mediansOf(results[0].peak_bytes.length)}.`),
    table("MiB", results.map(contender), [
      row("start_bytes", "at the start",
        `Before any map. It includes the reserve of ${figure(report.load.reserve_bytes / MIB)} ` +
        "MiB, which is memory made ready so that the first loads need not wait for the kernel."),
      row("peak_bytes", "every map", "With all of them in memory at once."),
      row("after_bytes", "afterwards",
        "When all have been freed, and allocator.release_after has passed. The pool keeps its " +
        "reserve."),
    ]),
  ];
}

/**
 * @param {{tiles: number, results: (Result & {timeline: number[][], release_after: string,
 *          start_bytes: number, peak_bytes: number, after_each_tour_bytes: number[]})[]}} rss
 */
function drawTour({ tiles, results }) {
  const lines = results.map((result) => ({
    ...contender(result), points: result.timeline.map(([seconds, bytes]) => [seconds, bytes / MIB]),
  }));
  /** @type {(term: string, bytes: (result: typeof results[0]) => number) => Row} */
  const row = (term, bytes) => ({ term, cells: results.map((each) => figure(bytes(each) / MIB)) });
  return [
    note(`A tour visits ${count(tiles, "tile")}, which are maps that join edge to edge. They then `,
      `swap out, and free memory goes back to the kernel after ${results[0].release_after}.`),
    lineChart(lines, { xTitle: "seconds of game time", yTitle: "resident memory, MiB" }),
    table("MiB", results.map(contender), [
      row("at the start", (result) => result.start_bytes),
      row("after the tour", (result) => result.peak_bytes),
      row("at the end", (result) => result.after_each_tour_bytes[0]),
    ]),
  ];
}

/** @param {{maps: number, objects: number, size: number, runs: number, results: Samples[]}} host */
function drawHost({ maps, objects, size, runs, results }) {
  const contenders = results.map(contender);
  const [time, memory] = [medianRows(results, 1000), medianRows(results, MIB)];
  return [
    note("A host is another server that uses Firebreak as a library. The example host builds ",
      `${count(objects, "object")} of its own, of ${size} bytes each, from ${count(maps, "map")}. `,
      "It takes them from Firebreak's slab, which hands out objects of one size, on each backend. ",
      "The free list is Crossfire's way: it keeps freed objects for reuse, and gives nothing ",
      `back. The figures are ${mediansOf(runs)}. They do not count in the verdict, as this `,
      "server does not use the slab."),
    columns(
      table("ms", contenders, [
        time("open_us", "open", "Starting the slab, which makes its reserve ready."),
        time("loads_us", "all loads", "Building the objects. Reading the maps is not timed."),
        time("swap_out_us", "swap-out", "Freeing them."),
        time("end_ticks_us", "tick ends", "Refilling the reserve, and giving memory back."),
        time("total_us", "total", "The four together."),
      ]),
      table("MiB", contenders, [
        memory("start_bytes", "start", "Resident memory before the first load."),
        memory("peak_bytes", "peak", "After the last load."),
        memory("after_bytes", "after", "When the maps have gone, and release_after has passed."),
        { term: "returned",
          about: "The share of the growth that came back. It passes 100% if the reserve goes too.",
          cells: results.map((result) => `${number(median(result.returned_percent))}%`) },
      ])),
  ];
}

/**
 * @param {{results: (Result & {workload: string, size: number, objects: number,
 *          ns_per_object: number[]})[]}} alloc
 */
function drawAllocators({ results }) {
  const workloads = groupBy(results, (result) => result.workload).map(([workload, all]) => {
    const trials = groupBy(all, ({ size, objects }) => `${number(objects)} × ${size}\u00a0B`);
    const rows = trials.map(([term, group]) => {
      const costs = group.map((result) => median(result.ns_per_object));
      const least = group.length > 1 ? Math.min(...costs) : null;
      const cells = costs.map((cost) => html(cost === least ? "b" : "span", {}, figure(cost)));
      return { term, cells };
    });
    return html("div", {}, html("h3", {}, workload), note(WORKLOADS[workload]),
      table("ns", trials[0][1].map(contender), rows));
  });
  return [
    note("Median nanoseconds (ns) to allocate, zero and free one object, with no maps involved. ",
      "A row gives the number of objects and their size: Firebreak's have 48 bytes, and ",
      "Crossfire's 656 or 664. The least of each row is in bold."),
    html("div", { class: "workloads" }, workloads),
  ];
}

/** @param {{processor: string | null, cores: number, kernel: string}} machine */
const drawMachine = (machine) => [
  definitions([
    ["Processor", machine.processor || "unknown"],
    ["Cores", number(machine.cores)],
    ["Kernel", `Linux ${machine.kernel}`],
    ["Firebreak", report.version],
    ["World", report.world],
    ["Maps", number(report.maps)],
  ]),
];

const sections = {
  verdict: drawVerdict, replay: drawReplay, load: drawTextLoad, compiled: drawCompiledLoad,
  storm: drawStorm, memory: drawMemory, rss: drawTour, host: drawHost, alloc: drawAllocators,
  machine: drawMachine,
};
for (const [name, draw] of Object.entries(sections)) {
  const cause = report[name].left_out;
  byId(name).append(html("div", {}, cause ? note(`Left out: ${cause}.`) : draw(report[name])));
}
byId("subtitle").append(
  `World: ${report.world} · ${report.date}`,
  report.quick ? " · a quick run, so the figures are rough" : "");
