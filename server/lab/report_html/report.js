// The sections of the report, drawn from the JSON that `bench report --json` also prints.

const MIB = 1024 * 1024;
const report = JSON.parse(document.getElementById("data").textContent);
const backends = [...new Set(report.alloc.results.map((result) => result.backend))];
const paintOf = (result) => colour(backends.indexOf(result.backend));
const keyOf = (result) => key(result.backend, paintOf(result));

function groupBy(results, name) {
  const groups = new Map();
  for (const result of results)
    groups.set(name(result), [...(groups.get(name(result)) ?? []), result]);
  return [...groups];
}

function describeDifference(difference) {
  if (!difference) return "baseline";
  if (!difference.proven) return "none proven";
  const sign = difference.percent > 0 ? "+" : "";
  return `${sign}${number(difference.percent, 1)}% ± ${number(difference.margin_percent, 1)}%`;
}

function drawLoad({ map, results }) {
  const [first] = results;
  const sets = results.map((result) => ({
    name: result.backend, paint: paintOf(result), values: result.samples_us,
    mean: result.mean_us, stddev: result.stddev_us,
  }));
  const phases = first.phases.map(({ phase }, i) => [
    phase,
    ...results.map(({ phases: { [i]: cost } }) =>
      [number(cost.us, 1), html("small", {}, ` / ${number(cost.page_faults)}`)]),
  ]);
  const summaries = results.map((result) => [
    keyOf(result),
    ...["min_us", "max_us", "median_us", "mean_us", "stddev_us"].map((f) => number(result[f], 1)),
    number(median(result.page_faults)),
    describeDifference(result.difference),
  ]);
  return [
    html("p", {}, `${map}, ${number(first.objects)} objects, ${first.n} loads on each backend. `,
      "The line is the median, and the band one standard deviation about the mean."),
    html("div", { class: "columns" },
      stripChart(sets, "microseconds"),
      table(["phase: µs / page faults", ...results.map(keyOf)], phases)),
    table(["µs", "min", "max", "median", "mean", "stddev", "page faults",
           "difference at 95% confidence"], summaries),
  ];
}

function drawStorm({ map, results, tick_ms: tick }) {
  const lineOf = (result) => ({
    name: result.backend, paint: paintOf(result),
    points: result.tick_cpu_us[0].map((_, i) =>
      [i + 1, median(result.tick_cpu_us.map((run) => run[i]))]),
  });
  const top = Math.max(...results.flatMap((result) => lineOf(result).points.map(([, us]) => us)));
  const panels = groupBy(results, (result) => result.scenario).map(([scenario, group]) =>
    html("div", {},
      html("h3", {}, `${scenario}: ${number(group[0].swaps)} swapped out`),
      lineChart(group.map(lineOf),
        { width: 260, height: 190, xTitle: "tick", yTitle: "CPU µs", top })));
  return [
    html("p", {}, `${number(results[0].idle_maps)} maps are idle. A player enters ${map}, or in `,
      `the last chart they all time out. Medians of the runs, with ticks of ${tick} ms.`),
    html("div", { class: "panels" }, panels),
  ];
}

function drawMemory({ tiles, results, reserve_bytes: reserve }) {
  const lines = results.map((result) => ({
    name: result.backend, paint: paintOf(result),
    points: result.timeline.map(([seconds, bytes]) => [seconds, bytes / MIB]),
  }));
  const rows = results.map((result) => [
    keyOf(result),
    ...[result.start_bytes, result.peak_bytes, result.after_each_tour_bytes[0]]
      .map((bytes) => number(bytes / MIB, 1)),
  ]);
  return [
    html("p", {}, `A tour of ${tiles} tiles, which then time out. `,
      `Free memory is released after ${results[0].release_after}. `,
      `The start includes a reserve of ${number(reserve / MIB, 1)} MiB, which the first maps use.`),
    lineChart(lines, { width: 520, height: 210, xTitle: "seconds", yTitle: "MiB" }),
    table(["MiB", "at the start", "after the tour", "at the end"], rows),
  ];
}

function drawAllocators({ results }) {
  const trials =
    groupBy(results, (result) => [result.workload, result.size, result.objects].join());
  const rows = trials.map(([, group]) => {
    const costs = group.map((result) => median(result.ns_per_object));
    const mark = (cost) => (cost === Math.min(...costs) ? "b" : "span");
    return [group[0].workload, number(group[0].size), number(group[0].objects),
            ...costs.map((cost) => html(mark(cost), {}, number(cost, 1)))];
  });
  return [
    html("p", {}, "Median nanoseconds to allocate, zero and free an object (aligned: not to free ",
      "it). The least of each row is marked."),
    table(["workload", "bytes", "objects", ...trials[0][1].map(keyOf)], rows),
  ];
}

const drawMachine = (machine) => [
  definitions([
    ["Processor", machine.processor ?? "unknown"],
    ["Cores", number(machine.cores)],
    ["Kernel", `Linux ${machine.kernel}`],
    ["calloc() from", machine.calloc_provider],
    ["Firebreak", report.version],
    ["World", report.world],
    ["Maps", number(report.maps)],
  ]),
];

const drawVerdict = ({ findings, headline }) => [
  definitions(findings.map(({ measure, text }) => [measure, text.replaceAll("+/-", "±")])),
  html("p", { id: "headline" }, headline.replaceAll("+/-", "±")),
];

const sections = {
  load: drawLoad, storm: drawStorm, rss: drawMemory, alloc: drawAllocators,
  machine: drawMachine, verdict: drawVerdict,
};
for (const [name, draw] of Object.entries(sections)) {
  const cause = report[name].left_out;
  document.getElementById(name).append(
    ...(cause ? [html("p", { class: "left-out" }, `Left out: ${cause}.`)] : draw(report[name])));
}
document.getElementById("subtitle").append(
  `World: ${report.world} · ${report.date}`,
  report.quick ? " · a quick run, so the figures are rough" : "");
document.getElementById("legend").append(...backends.map((backend) => keyOf({ backend })));
