// Draws the charts that survey/review/charts.py describes. Their text is escaped there.

import { colour, draw, follow } from "./charts.js";

const COLOURS = ["accent", "series-1", "series-2", "series-3", "muted"];
const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "cross", "star"];

function trace(chart, { name, points }, index, [across, up]) {
  const color = colour(COLOURS[index % COLOURS.length]);
  const format = (value) => (chart.percent ? `${(100 * value).toFixed(0)}%` : +value.toFixed(1));
  const range = (point) => (point.low === null ? "" : ` (${format(point.low)} to ${format(point.high)})`);
  const reach = (end) => points.map((point) => (point?.[end] == null ? 0 : Math.abs(point[end] - point.value)));
  const shared = {
    name,
    [up]: points.map((point) => point?.value ?? null),
    hovertext: points.map((point) => point && `${name}<br>${format(point.value)}${range(point)}<br>People: ${point.people}`),
    hoverinfo: "text",
  };
  const count = chart.series.length;
  const aside = (index - (count - 1) / 2) * Math.min(0.14, 0.6 / count); // Or the intervals would overlap.
  const rows = chart.kind === "rows";
  return {
    ...shared,
    [across]: points.map((_, at) => at + aside),
    mode: chart.kind === "lines" ? "lines+markers" : "markers",
    cliponaxis: false,
    line: { color, width: 1.5 },
    marker: { color, size: rows ? 11 : 8, symbol: rows ? "diamond" : SYMBOLS[index % SYMBOLS.length] },
    [`error_${up}`]: { array: reach("high"), arrayminus: reach("low"), color, width: 0, thickness: rows ? 3 : 1.5 },
  };
}

function paint(element, chart) {
  const rows = chart.kind === "rows";
  const [across, up] = rows ? ["y", "x"] : ["x", "y"];
  const traces = chart.series.map((series, index) => trace(chart, series, index, [across, up]));
  if (chart.dots) {
    traces.unshift({
      [up]: chart.dots.flat(),
      [across]: chart.dots.flatMap((dots, at) => dots.map((_, k) => at + 0.6 * (((k * 0.618) % 1) - 0.5))),
      mode: "markers",
      hoverinfo: "skip",
      marker: { color: colour("muted"), size: 5, opacity: 0.7 },
    });
  }
  const ends = [-0.5, chart.labels.length - 0.5];
  const axes = {
    [across]: {
      title: chart.x,
      tickvals: chart.labels.map((_, at) => at),
      ticktext: chart.labels.map((label) => label.replace(/(.{16,}?) /g, "$1<br>")),
      range: rows ? ends.toReversed() : ends,
      showgrid: false,
    },
    [up]: { title: chart.y, rangemode: "tozero", tickformat: chart.percent ? ".0%" : "" },
  };
  if (chart.kind === "points" && chart.percent) axes.y.range = [0, 1];
  const reference = {
    type: "line",
    layer: "below",
    line: { color: colour("edge"), width: 1, dash: "dash" },
    [`${across}ref`]: "paper",
    [`${across}0`]: 0,
    [`${across}1`]: 1,
    [`${up}0`]: chart.reference,
    [`${up}1`]: chart.reference,
  };
  draw(element, traces, axes.x, axes.y, {
    shapes: "reference" in chart ? [reference] : [],
    showlegend: chart.series.length > 1,
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
  });
}

// A chart may arrive later, when a worker has finished.
const followed = new Set();
function start() {
  for (const { id } of document.querySelectorAll("[data-chart]")) {
    if (!followed.has(id)) follow(id, (chart) => paint(document.querySelector(`#${id} .plot`), chart));
    followed.add(id);
  }
}
addEventListener("refreshed", start);
start();
