// Plays, side by side and on one clock, the recordings that [data-recording] elements name.
//
// A recording has "kind", "rate" (frames a second), "rewards" (the total at each frame) and "final"
// (the last total, as the page prints it). scenes/KIND.js draws it: its default export takes the recording and returns
//   frames      how many there are
//   colourings  {name: {label, key: [[words, colour]]}}, perhaps none
//   menu        what to call their menu, if not Colour
//   draw(context, {width, height, frame, colouring, ink})   frame may lie between two

import { colour } from "./charts.js";
import { element, save, swatch } from "./elements.js";
import { encodeGif } from "./gif.js";

const byId = (id) => document.getElementById(id);
const [player, play, scrub, colouring, gif] = ["player", "play", "scrub", "colouring", "gif"].map(byId);
const GIF = { width: 480, height: 240, rate: 20, mostFrames: 300 };

let screens = [];
let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let time = 0;
let address = location.search;

const ready = () => screens.filter((screen) => screen.scene);
const duration = () => Math.max(0, ...ready().map(({ scene, recording }) => (scene.frames - 1) / recording.rate));

class Screen {
  constructor(url, label) {
    Object.assign(this, { url, label, note: "Recording…" });
    this.canvas = element("canvas", { role: "img", ariaLabel: `An episode${label && ` of ${label}`}` });
    this.caption = element("figcaption");
    this.figure = element("figure", {}, this.canvas, this.caption);
    this.load();
  }

  async load() {
    try {
      const response = await fetch(this.url);
      if (response.status === 202 || response.status >= 500) return this.again(300);
      const recording = response.ok ? await response.json() : { error: "This controller is gone." };
      this.note = recording.error;
      if (!this.note) {
        this.scene = (await import(`./scenes/${recording.kind}.js`)).default(recording);
        this.recording = recording;
        this.figure.dataset.ready = recording.kind;
      }
    } catch (error) {
      this.note = `It cannot be played just now. ${error.message}`;
      this.again(3000);
    }
    this.answered = true;
    offerColourings();
    paint();
  }

  again(wait) {
    setTimeout(() => screens.includes(this) && this.load(), wait);
  }

  // Returns the caption. An episode that is shorter than its neighbour stays at its last frame.
  draw(context, width, height, at) {
    context.fillStyle = colour("card");
    context.fillRect(0, 0, width, height);
    if (!this.scene) return this.note;
    const { rate, rewards, final } = this.recording;
    const frame = Math.min(at * rate, this.scene.frames - 1);
    context.save();
    this.scene.draw(context, { width, height, frame, colouring: colouring.value, ink: colour("muted") });
    context.restore();
    const ended = Math.round(frame) === this.scene.frames - 1;
    const total = ended ? final : rewards[Math.round(frame)].toFixed(2).replace(/^-(?=0\.00)/, "").replace("-", "−");
    return `${this.label && `${this.label} · `}Reward ${total}`;
  }
}

function cast() {
  const named = [...document.querySelectorAll("[data-recording]")].map((e) => [e.dataset.recording, e.textContent]);
  if (String(named) === String(screens.map(({ url, label }) => [url, label]))) return;
  // When the search, and not the viewer, has brought another robot, the clock runs on.
  if (address !== location.search) [time, address] = [0, location.search];
  const before = screens;
  screens = named.map(([url, label]) => before.find((s) => s.url === url && s.label === label) ?? new Screen(url, label));
  player.querySelector(".screens").replaceChildren(...screens.map((screen) => screen.figure));
  player.hidden = !screens.length;
  offerColourings();
  paint();
}

function offerColourings() {
  if (!ready().length) return;
  const offers = ready().map(({ scene }) => scene.colourings);
  const all = Object.entries(Object.assign({}, ...offers));
  if (String(all.map(([name]) => name)) !== String([...colouring.options].map((option) => option.value))) {
    colouring.replaceChildren(...all.map(([name, { label }]) => new Option(label, name)));
  }
  byId("colouring-label").textContent = ready()[0].scene.menu ?? "Colour";
  colouring.parentElement.hidden = all.length < 2;
  const key = new Map(offers.flatMap((offer) => offer[colouring.value]?.key ?? []));
  byId("colour-key").replaceChildren(...[...key].map(([words, fill]) => element("li", {}, swatch(fill), ` ${words}`)));
}

function paint() {
  for (const screen of screens) {
    const { canvas, caption } = screen;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    if (height) caption.textContent = screen.draw(canvas.getContext("2d"), width, height, time);
  }
  if (ready().length) Object.assign(scrub, { max: duration(), value: time });
  byId("clock").textContent = `${time.toFixed(1)} s`;
  if (!playing) scrub.ariaValueText = `${time.toFixed(2)} seconds`;
}

function setPlaying(value) {
  playing = value;
  play.textContent = playing ? "Pause" : "Play";
  paint();
}

let visible = true;
let last;
function tick(now) {
  if (playing && visible && ready().length) {
    time += (Math.min(now - (last ?? now), 250) / 1000) * byId("speed").value;
    if (time > duration()) time = 0;
    paint();
  }
  last = now;
  requestAnimationFrame(tick);
}

// The whole episode as it is coloured, at the chosen speed or as much faster as it must be.
async function makeGif() {
  // A robot that is still being recorded would be left out.
  while (screens.some((screen) => !screen.answered)) await new Promise((go) => setTimeout(go, 100));
  const shown = ready();
  if (!shown.length) return;
  const { width, height, rate, mostFrames } = GIF;
  const seconds = duration();
  const count = Math.max(2, Math.min(mostFrames, Math.round((seconds * rate) / byId("speed").value)));
  const columns = Math.min(2, shown.length);
  const size = { width: width * columns, height: height * Math.ceil(shown.length / columns) };
  const sheet = element("canvas", size).getContext("2d", { willReadFrequently: true });
  const tile = element("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  const picture = (number) => {
    shown.forEach((screen, place) => {
      const caption = screen.draw(tile, width, height, (seconds * number) / (count - 1));
      Object.assign(tile, { fillStyle: colour("ink"), font: "14px system-ui, sans-serif" });
      tile.fillText(caption, 10, 22);
      sheet.drawImage(tile.canvas, width * (place % columns), height * Math.floor(place / columns));
    });
    return sheet.getImageData(0, 0, size.width, size.height);
  };
  save(await encodeGif(picture, count, rate), "robot.gif");
}

async function saveGif() {
  if (gif.ariaDisabled === "true") return;
  const label = gif.textContent;
  Object.assign(gif, { ariaDisabled: "true", textContent: "Making the GIF…" });
  try {
    await makeGif();
  } finally {
    Object.assign(gif, { ariaDisabled: "false", textContent: label });
  }
}

play.addEventListener("click", () => setPlaying(!playing));
scrub.addEventListener("input", () => {
  time = Number(scrub.value);
  setPlaying(false);
});
colouring.addEventListener("change", () => {
  offerColourings();
  paint();
});
gif.addEventListener("click", saveGif);
addEventListener("refreshed", cast);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
new ResizeObserver(paint).observe(player);
new IntersectionObserver((entries) => (visible = entries.at(-1).isIntersecting)).observe(player);
cast();
setPlaying(playing);
requestAnimationFrame(tick);
