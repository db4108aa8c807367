// A table's result page: the charts of the explanation, the calculator and the threshold.

import { colour, dark, draw, plain } from "./charts.js";

const DAY = 86_400_000;
const SERIES = ["#2f7ed8", "#e07b00", "#2a9d5c", "#d1495b", "#8e6bbf", "#a1795c", "#d670b5", "#8a8a8a", "#a8a820", "#17a8bd"];

function axis({ title, scale, ticks }) {
  const named = { tickvals: ticks.map((_, place) => place), ticktext: ticks.map((tick) => plain(tick, 14)), range: [-0.6, ticks.length - 0.4], showgrid: false };
  const scaled = { percent: { tickformat: "~%" }, date: { type: "date" }, log: { type: "log", dtick: 1 } }[scale];
  return { title: plain(title, 36), exponentformat: "power", minexponent: 7, separatethousands: false, nticks: 5, ...scaled, ...(ticks.length && named) };
}

function paint(element) {
  const chart = JSON.parse(element.dataset.chart);
  const names = chart.series.map((series) => series.name).filter(Boolean);
  const traces = chart.series.map(({ mark, x, y, name }) => {
    const color = name ? SERIES[names.indexOf(name) % SERIES.length] : colour("accent");
    const style = {
      dots: { mode: "markers", marker: { color: colour("muted"), size: x.length > 50 ? 5 : 7, opacity: x.length > 50 ? 0.35 : 0.8 } },
      line: { mode: "lines", line: { color, width: 2.5 } },
      levels: { mode: "markers", marker: { color, size: 10, symbol: "diamond" } },
      guide: { mode: "lines", line: { color: colour("muted"), width: 1, dash: "dash" }, hoverinfo: "skip" },
      band: { mode: "none", fill: "toself", fillcolor: color, opacity: 0.2, hoverinfo: "skip" },
    }[mark];
    return { x: chart.x.scale === "date" ? x.map((days) => days * DAY) : x, y, name: plain(name, 24), hoverinfo: "x+y", ...style };
  });
  return draw(element, traces, axis(chart.x), axis(chart.y), {
    font: { family: "system-ui, sans-serif", size: 12, color: colour("muted") },
    showlegend: names.length > 0,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
  });
}

// One at a time, so that the sentences are on the screen before the charts take their turn.
const painted = new WeakMap();
async function paintAll() {
  for (const element of document.querySelectorAll("[data-chart]")) {
    if (painted.get(element) === dark.matches) continue;
    painted.set(element, dark.matches);
    await new Promise((resolve) => setTimeout(resolve));
    if (element.isConnected) await paint(element);
  }
}
addEventListener("refreshed", paintAll);
addEventListener("replacing", ({ target }) => target.querySelectorAll("[data-chart]").forEach((old) => Plotly.purge(old)));
dark.addEventListener("change", paintAll);
paintAll();

// The server works the case out, so that it is the very prediction that a file would get.
let asking = false;
let wanted;
async function calculate(form) {
  wanted = form;
  if (asking) return;
  asking = true;
  while (wanted) {
    const asked = wanted;
    const worked = asked.nextElementSibling;
    wanted = null;
    try {
      const response = await fetch(`${asked.action}?${new URLSearchParams(new FormData(asked))}`, { redirect: "error" });
      if (![200, 400].includes(response.status)) throw new Error(response.statusText);
      worked.innerHTML = await response.text();
    } catch {
      worked.textContent = "The server did not answer. Move a slider to try again.";
    }
  }
  asking = false;
}

addEventListener("input", ({ target }) => {
  if (target.id === "threshold") {
    const sentences = [...target.nextElementSibling.children];
    sentences.forEach((sentence, place) => (sentence.hidden = place !== target.valueAsNumber));
    target.ariaValueText = sentences[target.valueAsNumber].dataset.chance;
  }
  if (!target.form?.matches(".case")) return;
  const [slider, box] = target.closest(".case-field").querySelectorAll("input");
  if (slider) {
    const stops = slider.dataset.stops.split(" ");
    const amount = box.type === "date" ? Date.parse : Number;
    if (target === slider) box.value = stops[slider.value];
    else slider.value = stops.findLastIndex((stop) => amount(stop) <= amount(box.value));
    slider.ariaValueText = box.value;
  }
  calculate(target.form);
});
addEventListener("submit", (event) => event.target.matches(".case") && event.preventDefault());

// The list of formulas is far below the one that it chooses.
addEventListener("chosen", () => document.getElementById("showcase").scrollIntoView({ block: "nearest" }));
