// The comparison page. It shows the server's state and keeps none of its own but the timings.

import { element } from "./elements.js";
import { Connection } from "./connection.js";

const byId = (id) => document.getElementById(id);
const sides = [...document.querySelectorAll(".side")];
const KEYS = { ArrowLeft: "left", ArrowRight: "right", ArrowDown: "tie" };
const DRAG_PIXELS = 12;
const { offline: OFFLINE, diskFull: DISK_FULL } = byId("trouble").dataset;

let state = { version: -1 };
let sending = false;
let askedAt = performance.now(); // When the wait for the current pair began.
let timing = {};

const connection = new Connection(byId("compare").dataset.csrf, (reply) => show(reply.state), (down) => {
  if (down) warn(down === 507 ? DISK_FULL : OFFLINE);
  else if ([OFFLINE, DISK_FULL].includes(byId("trouble").textContent)) warn("");
});

function warn(text) {
  if (byId("trouble").textContent !== text) byId("trouble").textContent = text;
  byId("trouble").hidden = !text;
}

function show(next) {
  if (next.version < state.version || state.next) return;
  const before = state;
  state = next;
  if (state.next) return location.replace(state.next);
  if (state.pair && state.pair.id !== before.pair?.id) showPair(state.pair);
  if (!state.pair) delete byId("pair").dataset.id;
  connection.eager = !state.pair;
  byId("pair").classList.toggle("empty", !state.pair);
  byId("instruction").hidden = !state.pair?.instruction;
  byId("waiting").hidden = Boolean(state.pair);
  byId("waiting").querySelector("progress").hidden = !state.waiting;
  byId("resume")?.toggleAttribute("hidden", !state.stopped);
  if (state.notice !== before.notice) byId("notice").textContent = state.notice;
  // Not "disabled", which would take the keyboard's focus away.
  byId("tie").ariaDisabled = String(!state.pair);
  byId("undo").ariaDisabled = String(!state.undo);
  byId("finish").ariaDisabled = String(!state.can_finish);
  byId("finish").classList.toggle("primary", state.can_finish && state.answered >= state.goal);
  const { goal, reached } = byId("count").dataset;
  const count = state.answered < state.goal ? goal : reached;
  byId("count").textContent = count.replace(/{(answered|goal)}/g, (_, name) => state[name]);
  Object.assign(byId("progress"), { max: state.goal, value: state.answered });
  if (state.insights !== before.insights) showInsights(state.insights);
}

// They may change while the person is about to correct a trait.
function showInsights(html) {
  const opened = [...byId("insights").querySelectorAll("details[open]")];
  byId("insights").innerHTML = html;
  for (const { id } of opened) byId(id)?.toggleAttribute("open", true);
}

function showPair(pair) {
  for (const side of sides) side.querySelector(".formula").innerHTML = pair[side.dataset.choice];
  byId("pair").dataset.id = pair.id;
  byId("instruction").textContent = pair.instruction;
  byId("instruction").hidden = !pair.instruction;
  if (pair.instruction) byId("instruction").scrollIntoView({ block: "nearest" });
  byId("diagram").innerHTML = pair.diagram;
  byId("diagram").hidden = !pair.diagram;
  byId("legend").replaceChildren(
    ...pair.legend.flatMap(([name, meaning]) => [element("dt", {}, name), element("dd", {}, meaning)]),
  );
  timing = { shownAt: performance.now(), blurs: 0 };
  timing.waited = timing.shownAt - askedAt;
}

async function send(message) {
  if (sending) return;
  sending = true;
  askedAt = performance.now();
  byId("pair").classList.add("sent");
  const reply = await connection.send(message);
  byId("pair").classList.remove("sent");
  sending = false;
  warn(reply.error ?? "");
}

function answer(choice) {
  if (!state.pair) return;
  send({
    action: "answer",
    pair: state.pair.id,
    choice,
    think_ms: Math.round(performance.now() - timing.shownAt),
    wait_ms: Math.round(timing.waited),
    blurs: timing.blurs,
  });
}

const undo = () => state.undo && send({ action: "undo", pair: state.undo });

// The second half of a double click, or a held key, would answer a pair that was never read.
function onClick(target, act) {
  target.addEventListener("click", (event) => event.detail < 2 && act(event));
}
// Someone who drags across a formula means to select it, or to scroll it.
let press = {};
addEventListener("pointerdown", ({ x, y }) => (press = { x, y }));
const dragged = (event) => event.detail && Math.hypot(event.x - press.x, event.y - press.y) > DRAG_PIXELS;
for (const side of sides) {
  onClick(side, (event) => (event.target.closest("button") || !dragged(event)) && answer(side.dataset.choice));
}
onClick(byId("tie"), () => answer("tie"));
byId("undo").addEventListener("click", undo);
onClick(byId("finish"), () => state.can_finish && send({ action: "finish" }));
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (!(event.key in KEYS || event.key === "Backspace")) return;
  event.preventDefault();
  if (event.repeat) return;
  if (event.key in KEYS) answer(KEYS[event.key]);
  else undo();
});
addEventListener("blur", () => timing.blurs++);

show(JSON.parse(byId("first-state").textContent));
