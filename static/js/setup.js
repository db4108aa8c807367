// The set-up form: what follows from the target, and typing that outlasts reading the file again.

import { element } from "./elements.js";

const form = document.getElementById("setup");
const rows = [...form.querySelectorAll("[data-column]")];
const leaks = document.getElementById("leaks");
const { target, outcome, hold_out: holdOut } = form.elements;

// The column to predict cannot be in the formula, so its ticks give way to a tag.
function mark() {
  for (const row of rows) {
    const predicted = row.dataset.column === target.value;
    row.classList.toggle("predicted", predicted);
    row.querySelector(".tag").hidden = !predicted;
  }
  const ticked = new FormData(form).getAll("features");
  for (const leak of leaks.children) leak.hidden = !leak.columns.every((name) => ticked.includes(name));
  document.getElementById("second-file").hidden = form.elements.file.disabled = holdOut.value !== "file";
}

let turn = 0;
async function advise() {
  mark();
  const mine = ++turn;
  const query = new URLSearchParams([target, outcome, holdOut].map((menu) => [menu.name, menu.value]));
  const advice = await fetch(`${form.dataset.advice}?${query}`).then((response) => response.json()).catch(() => null);
  if (mine !== turn || !advice) return;
  for (const menu of [outcome, holdOut]) {
    menu.options[0].text = advice[menu.name].automatic;
    document.getElementById(`${menu.id}_helptext`).textContent = advice[menu.name].sentence;
  }
  leaks.replaceChildren(...advice.leaks.map(({ columns, text }) => element("p", { className: "notice error", columns }, text)));
  mark();
}
form.addEventListener("change", mark);
target.addEventListener("change", () => (outcome.value = "auto"));
for (const menu of [target, outcome, holdOut]) menu.addEventListener("change", advise);
addEventListener("pageshow", advise);

// Reading the file again makes a new table, whose columns may have other names or other places.
const TYPED = `typed for ${form.dataset.file}`;
const boxes = (row) => [...row.querySelectorAll("[type=text]")].map((box) => [box.name.replace(/\d+$/, ""), box]);
addEventListener("submit", (event) => {
  if (event.target === form) return;
  const changed = (row) => boxes(row).filter(([, box]) => box.value !== box.defaultValue).map(([kind, box]) => [kind, box.value]);
  sessionStorage.setItem(TYPED, JSON.stringify(rows.map((row) => [row.dataset.column, Object.fromEntries(changed(row))])));
});
const typed = JSON.parse(sessionStorage.getItem(TYPED)) ?? [];
sessionStorage.removeItem(TYPED);
rows.forEach((row, place) => {
  const [, texts] = typed.find(([name]) => name === row.dataset.column) ?? (typed.length === rows.length ? typed[place] : []);
  for (const [kind, box] of boxes(row)) box.value = texts?.[kind] ?? box.value;
});
