// A robot run's page: its curves and archives, and keeping one robot beside another.

import "./archives.js";
import { colour, draw, follow } from "./charts.js";
import { choose } from "./result.js";

addEventListener("click", ({ target }) => {
  const keep = target.closest("[data-beside]");
  if (keep) choose(keep.dataset.beside, "beside");
  if (target.closest(":is(#tests, #imitation) [data-model]")) document.getElementById("showcase").scrollIntoView({ block: "nearest" });
});

// A chart that is drawn while hidden takes no size.
const chart = document.getElementById("progress-chart");
new ResizeObserver(() => chart.data && chart.offsetParent && Plotly.Plots.resize(chart)).observe(chart);

follow("progress-data", (history) => {
  const trace = (name, column, line) => ({
    name,
    x: history.map((row) => row.evaluations),
    y: history.map((row) => row[column]),
    mode: history.length > 1 ? "lines" : "markers",
    line,
    hovertemplate: `${name}: %{y:.2f} after %{x:,}<extra></extra>`,
  });
  draw(
    chart,
    [
      trace("Best", "best", { color: colour("accent"), shape: "hv" }),
      trace("Median", "median", { color: colour("muted"), dash: "dot" }),
    ],
    { title: "Controllers tried", rangemode: "tozero" },
    { title: "Reward" },
    { showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom", itemclick: false } },
  );
});
