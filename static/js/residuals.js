// Predicted against actual, and the residuals, of the chosen model on the held-out rows.

import { colour, draw, follow } from "./charts.js";

follow("fit-data", ({ actual, predicted }) => {
  const dots = (x, y) => ({
    x,
    y,
    mode: "markers",
    marker: { color: colour("accent"), size: 6, opacity: 0.55 },
    hovertemplate: "%{x:.4g}, %{y:.4g}<extra></extra>",
  });
  const guide = (x, y) => ({ x, y, mode: "lines", line: { color: colour("muted"), width: 1, dash: "dash" }, hoverinfo: "skip" });
  const span = (values) => [Math.min(...values), Math.max(...values)];
  draw(
    document.getElementById("fit-chart"),
    [guide(span(actual), span(actual)), dots(actual, predicted)],
    { title: "Actual" },
    { title: "Predicted" },
  );
  draw(
    document.getElementById("residual-chart"),
    [guide(span(predicted), [0, 0]), dots(predicted, actual.map((value, row) => value - predicted[row]))],
    { title: "Predicted" },
    { title: "Actual minus predicted" },
  );
});
