// Archives as heat maps. mlpie/control/archives.py describes their JSON.

import { colour, draw } from "./charts.js";
import { element, post } from "./elements.js";
import { choose } from "./result.js";

const PIXELS = 120; // Along each side of a map.
const section = document.getElementById("archives");
const heat = document.getElementById("heat");
const note = document.getElementById("heat-note");
const maps = new Map();
const spots = Array.from({ length: PIXELS }, (_, i) => (i + 0.5) / PIXELS);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
let version = "";
let chosen = {};

class HeatMap {
  constructor(name, { centroids, simplex }) {
    this.name = name;
    // The cell under each pixel. With more than two axes, this is the view along the others.
    const nearest = (x, y) => {
      let [least, found] = [Infinity, 0];
      centroids.forEach(([a, b = y], cell) => {
        const distance = (a - x) ** 2 + (b - y) ** 2;
        if (distance < least) [least, found] = [distance, cell];
      });
      return found;
    };
    this.cells = spots.map((y) => spots.map((x) => (simplex && x + y > 1 ? null : nearest(x, y))));
    this.heading = element("h3");
    this.chart = element("div", { className: "chart", role: "img", ariaLabel: `The ${name} archive. The menu below lists its cells.` });
    this.menu = element("select", { ariaLabel: `Cell of the ${name} archive` });
    this.menu.addEventListener("change", () => (this.picked = Number(this.menu.value)));
    const form = element("form", {}, this.menu, element("button", { textContent: "Play" }));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.play(Number(this.menu.value));
    });
    section.querySelector(".maps").append(element("div", {}, this.heading, this.chart, form));
  }

  update(archive) {
    this.archive = archive;
    this.elites = new Map(archive.elites.map((elite) => [elite.cell, elite]));
    this.heading.textContent = `${capital(this.name)}: ${this.elites.size} of ${archive.centroids.length} cells filled`;
    const best = archive.elites.toSorted((a, b) => b.reward - a.reward);
    if (archive.axes.length === 1) {
      // A line has many cells to a pixel, and shows the best of them.
      for (const { cell } of best.toReversed()) {
        for (const row of this.cells) row[Math.min(PIXELS - 1, Math.floor(archive.centroids[cell][0] * PIXELS))] = cell;
      }
    }
    if (this.menu === document.activeElement) return;
    const words = ({ cell, reward, size }) => `Reward ${reward.toFixed(2).replace("-", "−")}, size ${size}, cell ${cell}`;
    this.menu.replaceChildren(...best.map((elite) => new Option(words(elite), elite.cell, false, elite.cell === this.picked)));
  }

  async paint(zmin, zmax) {
    const { axes, centroids } = this.archive;
    const values = this.cells.map((row) => row.map((cell) => this.elites.get(cell)?.[heat.value] ?? null));
    const { scale } = heat.selectedOptions[0].dataset;
    const marked = chosen.name === this.name ? [centroids[chosen.cell]] : [];
    const axis = (title = "") => ({ title: title && capital(title), range: [0, 1], showline: true, linecolor: colour("line") });
    await draw(
      this.chart,
      [
        {
          type: "heatmap",
          x: spots,
          y: spots,
          z: values,
          zmin,
          zmax,
          colorscale: "Viridis",
          colorbar: { thickness: 10, outlinewidth: 0, title: { text: scale, side: "right" } },
          hoverongaps: false,
          hovertemplate: `${scale}: %{z:.2f}<extra></extra>`,
        },
        {
          x: marked.map(([x]) => x),
          y: marked.map(([, y = 0.5]) => y),
          mode: "markers",
          marker: { size: 16, symbol: "circle-open", color: colour("danger"), line: { width: 3 } },
          cliponaxis: false,
          hoverinfo: "skip",
        },
      ],
      axis(axes[0]),
      { ...axis(axes[1]), visible: axes.length > 1 },
    );
    this.chart.removeAllListeners("plotly_click");
    this.chart.on("plotly_click", ({ points: [{ pointNumber }] }) => this.play(this.cells[pointNumber[0]][pointNumber[1]]));
  }

  async play(cell) {
    if (!this.elites.has(cell)) return;
    chosen = { name: this.name, cell };
    this.menu.value = this.picked = cell;
    const response = await post(section.dataset.choose, { archive: this.name, cell });
    if (!response.ok) return location.reload();
    choose((await response.json()).key);
    document.getElementById("showcase").scrollIntoView({ block: "nearest" });
    paintAll();
  }
}

// On one scale, so that a colour means the same in every map.
function paintAll() {
  if (!section.offsetParent) return;
  const values = [...maps.values()].flatMap(({ archive }) => archive.elites.flatMap((elite) => elite[heat.value] ?? []));
  values.sort((a, b) => a - b);
  for (const map of maps.values()) map.paint(values[0], values.at(-1));
}

async function load() {
  const query = heat.value === "taste" ? "?taste" : "";
  const slices = document.getElementById("archive-version").dataset.version;
  const latest = slices && slices + query;
  if (latest === version || !section.parentElement.offsetParent) return;
  version = latest;
  let response, archives;
  try {
    response = await fetch(section.dataset.url + query);
    archives = await response.json();
  } catch {
    version = ""; // The next refresh tries again.
    return;
  }
  if (latest !== version) return;
  section.hidden = false;
  for (const [name, archive] of Object.entries(archives)) {
    if (!maps.has(name)) maps.set(name, new HeatMap(name, archive));
    maps.get(name).update(archive);
  }
  const coming = response.status === 202;
  if (coming) setTimeout(() => latest === version && ((version = ""), load()), 1000);
  const scored = Object.values(archives).every(({ elites }) => elites.every((elite) => heat.value in elite));
  if (!scored) note.textContent = coming ? "Scoring them by your taste…" : "They could not be scored in this way.";
  else explain();
  paintAll();
}

function explain() {
  const words = heat.selectedOptions[0].dataset.note ?? "";
  if (note.textContent !== words) note.textContent = words;
}

heat.addEventListener("change", () => {
  explain();
  paintAll();
  load();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paintAll);
addEventListener("refreshed", load);
load();
