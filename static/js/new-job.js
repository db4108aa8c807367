// The job form: it shows the options of the chosen kinds, and what the job would take.

import { editBody } from "./body-editor.js";
import { showWorld } from "./world.js";

const form = document.getElementById("job");
const estimate = document.getElementById("estimate");
const steer = document.getElementById("steer");
let turn = 0;
let timer;

function showChosenKinds() {
  for (const section of form.querySelectorAll("[data-section]")) {
    const { value } = form.elements[section.dataset.section];
    for (const kind of section.querySelectorAll(":scope > [data-kind]")) {
      kind.hidden = kind.dataset.kind !== value;
    }
  }
}

async function ask() {
  const mine = ++turn;
  let reply;
  try {
    reply = await (await fetch(form.dataset.estimate, { method: "POST", body: new FormData(form) })).json();
  } catch {
    reply = { text: "The time cannot be estimated just now." };
  }
  if (mine !== turn) return;
  estimate.textContent = reply.error ?? reply.text;
  estimate.classList.toggle("wrong", "error" in reply);
  if ("steerable" in reply) steer.hidden = !reply.steerable;
  form.dispatchEvent(new CustomEvent("checked", { detail: reply }));
}

function changed() {
  showChosenKinds();
  clearTimeout(timer);
  timer = setTimeout(ask, 200);
}

for (const editor of form.querySelectorAll(".editor")) editBody(editor, form);
showWorld(document.getElementById("world"), form);
form.addEventListener("input", changed);
addEventListener("pageshow", changed);
