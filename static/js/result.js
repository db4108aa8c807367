// The result page: choosing a model, the front's chart, and copying.

import { colour, draw, follow } from "./charts.js";
import { refresh } from "./live.js";

const { address } = document.getElementById("status").dataset;
if (location.pathname !== address) history.replaceState(null, "", address); // After a refused form.

// The address names the chosen "model", and any that is kept "beside" it.
export function choose(key, role = "model") {
  const url = new URL(address + location.search, location);
  if (key) url.searchParams.set(role, key);
  else url.searchParams.delete(role);
  history.replaceState(null, "", url);
  refresh();
  dispatchEvent(new Event("chosen"));
}

let centred;
function reveal() {
  const { key } = document.getElementById("model").dataset;
  for (const part of document.querySelectorAll("[data-needs-model]")) part.hidden = !key;
  const list = document.getElementById("models");
  document.getElementById("choice").hidden = list.querySelectorAll("tbody tr").length < 2 && !list.querySelector("math");
  const row = list.querySelector("[aria-current]");
  if (!row || key === centred) return;
  centred = key;
  const top = row.offsetTop - list.scrollTop;
  if (top < 0 || top + row.offsetHeight > list.clientHeight) {
    list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
  }
}
addEventListener("refreshed", reveal);
document.fonts.ready.then(reveal);

addEventListener("click", async (event) => {
  const pick = event.target.closest("[data-model]");
  if (pick && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    choose(pick.dataset.model);
  }
  const copy = event.target.closest("[data-copy]");
  if (copy) {
    const label = copy.firstChild;
    try {
      // Safari takes a write only during the click, so the text is given as a promise.
      const text = fetch(copy.dataset.copy).then(async (response) => {
        if (!response.ok || response.redirected) throw new Error(response.statusText);
        return new Blob([await response.text()], { type: "text/plain" });
      });
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
      label.data = "Copied";
    } catch {
      label.data = "The browser refused";
    }
    setTimeout(() => (label.data = "Copy"), 2000);
  }
});

// A formula that was just typed is chosen as soon as it is scored.
const BEFORE = `typed before in ${address}`;
let typed = [];
document.getElementById("formula")?.form.addEventListener("submit", () => {
  sessionStorage.setItem(BEFORE, JSON.stringify(typed));
});
function chooseNewlyTyped(points) {
  typed = points.filter((point) => point.typed).map((point) => point.key);
  const before = JSON.parse(sessionStorage.getItem(BEFORE));
  const added = before && typed.find((key) => !before.includes(key));
  if (!added) return;
  sessionStorage.removeItem(BEFORE);
  choose(added);
}

follow("front-data", async (front) => {
  chooseNewlyTyped(front.points);
  if (!front.points.length) return;
  const trace = (name, points, y, style) => ({
    name,
    x: points.map((point) => point.x),
    y: points.map((point) => point[y]),
    customdata: points.map((point) => point.key),
    text: points.map((point) => `${point.size} part${point.size === 1 ? "" : "s"}`),
    hovertemplate: `${name}: %{y:.3f}<br>%{text}<extra></extra>`,
    mode: "markers",
    cliponaxis: false,
    ...style,
  });
  const [accent, ink] = [colour("accent"), colour("ink")];
  const found = front.points.filter((point) => !point.typed);
  // One model that fails badly on new cases must not flatten all the others.
  const qualities = front.points.map((point) => point.quality);
  const floor = 2 * Math.min(...qualities) - Math.max(...qualities) - 0.1;
  const checked = front.points.filter((point) => point.checked !== null && point.checked >= floor);
  const chart = await draw(
    document.getElementById("front-chart"),
    [
      trace(front.quality, found, "quality", {
        mode: "lines+markers",
        line: { color: accent, width: 1 },
        marker: { color: accent, size: 9 },
      }),
      trace(front.checked, checked, "checked", { marker: { color: colour("muted"), size: 8, symbol: "circle-open" } }),
      trace("Yours", front.points.filter((point) => point.typed), "quality", {
        marker: { color: ink, size: 11, symbol: "diamond" },
      }),
      trace("Chosen", front.points.filter((point) => point.key === front.chosen), "quality", {
        marker: { color: ink, size: 20, symbol: "circle-open", line: { width: 2 } },
        hoverinfo: "skip",
        hovertemplate: null,
      }),
    ],
    { title: "Readability (100 is the easiest)", range: [-4, 104] },
    { title: front.axis },
    { showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom", itemclick: false } },
  );
  chart.removeAllListeners("plotly_click");
  chart.on("plotly_click", ({ points }) => choose(points[0].customdata));
});
