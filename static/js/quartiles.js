// Each job's median curve, in the band between its quartiles.

import { colour, draw, follow } from "./charts.js";
import "./live.js";

// After the accent: Okabe and Ito's, which most colour-blind readers can tell apart.
const COLOURS = ["#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c", "#a69b00"];

follow("quartile-data", (curves) => {
  const traces = curves.flatMap(({ letter, evaluations: x, lower, median, upper }, index) => {
    const color = [colour("accent"), ...COLOURS][index];
    const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false };
    return [
      { ...edge, y: lower },
      { ...edge, y: upper, fill: "tonexty", fillcolor: `${color}33` },
      {
        name: letter,
        x,
        y: median,
        mode: x.length > 1 ? "lines" : "markers",
        line: { color },
        hovertemplate: `${letter}: %{y:.2f} after %{x:,}<extra></extra>`,
      },
    ];
  });
  const legend = { orientation: "h", y: 1, yanchor: "bottom", itemclick: false, traceorder: "normal" };
  draw(
    document.getElementById("quartile-chart"),
    traces,
    { title: "Controllers tried", rangemode: "tozero" },
    { title: "Best reward" },
    { showlegend: curves.length > 1, legend },
  );
});
