// Archives as heat maps. mlpie/control/archives.py describes their JSON.

import { colour, draw } from "./charts.js";
import { element, post } from "./elements.js";
import { choose } from "./result.js";

const PIXELS = 120; // Along each side of a map.
const NOT_MEASURES = ["cell", "place"];
const section = document.getElementById("archives");
const heat = document.getElementById("heat");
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
    if (this.menu === document.activeElement) return;
    const { value } = this.menu;
    const words = ({ cell, reward, size }) => `Reward ${reward.toFixed(2)}, size ${size}, cell ${cell}`;
    const best = archive.elites.toSorted((a, b) => b.reward - a.reward);
    this.menu.replaceChildren(...best.map((elite) => new Option(words(elite), elite.cell, false, String(elite.cell) === value)));
  }

  async paint() {
    const { axes, centroids } = this.archive;
    const values = this.cells.map((row) => row.map((cell) => this.elites.get(cell)?.[heat.value] ?? null));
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
          colorscale: "Viridis",
          colorbar: { thickness: 10, outlinewidth: 0, title: { text: capital(heat.value), side: "right" } },
          hoverongaps: false,
          hovertemplate: `${capital(heat.value)}: %{z:.2f}<extra></extra>`,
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
      axis(axes[1]),
    );
    this.chart.removeAllListeners("plotly_click");
    this.chart.on("plotly_click", ({ points: [{ pointNumber }] }) => this.play(this.cells[pointNumber[0]][pointNumber[1]]));
  }

  async play(cell) {
    if (!this.elites.has(cell)) return;
    chosen = { name: this.name, cell };
    this.menu.value = cell;
    const response = await post(section.dataset.choose, { archive: this.name, cell });
    if (!response.ok) return location.reload();
    choose((await response.json()).key);
    document.getElementById("showcase").scrollIntoView({ block: "nearest" });
    paintAll();
  }
}

function paintAll() {
  if (section.offsetParent) for (const map of maps.values()) map.paint();
}

async function load() {
  const latest = document.getElementById("archive-version").dataset.version;
  if (latest === version || !section.parentElement.offsetParent) return;
  version = latest;
  let archives;
  try {
    archives = await (await fetch(section.dataset.url)).json();
  } catch {
    version = ""; // The next refresh tries again.
    return;
  }
  if (latest !== version) return;
  section.hidden = false;
  for (const [name, archive] of Object.entries(archives)) {
    if (!maps.has(name)) maps.set(name, new HeatMap(name, archive));
    maps.get(name).update(archive);
    const measures = Object.keys(archive.elites[0] ?? {}).filter((key) => !NOT_MEASURES.includes(key));
    if (!heat.length) heat.append(...measures.map((key) => new Option(capital(key), key, false, key === "reward")));
  }
  paintAll();
}

heat.addEventListener("change", paintAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paintAll);
addEventListener("refreshed", load);
load();
