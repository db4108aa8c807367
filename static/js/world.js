// The world of the job form: its picture, and a file of one's own.
// mlpie/problems/robots/worlds.py describes what is drawn.

import { colour } from "./charts.js";
import { element, post } from "./elements.js";
import { MATERIALS, PACKAGE } from "./scenes/voxels.js";

const MARGIN = 24; // For the numbers of the columns and rows.
const UNIT = { least: 5, most: 16 }; // Pixels to a voxel.
const [HEIGHT, LARGEST] = [280, 8000];
const PLACES = ["world", "objects", "start_column", "start_row", "finish_line", "package", "terrain_height", "terrain_spacing", "terrain_seed"];

function extent({ objects, robot }) {
  const boxes = Object.values(objects).map(([column, row, rows]) => [column, row, rows.length, rows[0].length]);
  if (robot) boxes.push(robot);
  return [Math.max(...boxes.map(([x, , , w]) => x + w)) + 1, Math.max(...boxes.map(([, y, h]) => y + h)) + 1];
}

// Returns the pixels to a voxel.
function draw(canvas, world) {
  const [columns, rows] = extent(world);
  const fitting = Math.min((canvas.parentElement.clientWidth - 2 * MARGIN) / columns, HEIGHT / rows, UNIT.most);
  const unit = Math.min(Math.max(fitting, UNIT.least), LARGEST / columns, (2 * HEIGHT) / rows);
  const [width, height] = [columns * unit + 2 * MARGIN, rows * unit + MARGIN + 8].map(Math.floor);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  canvas.style.width = `${width}px`;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const box = (column, row, w, h) => [MARGIN + column * unit, height - MARGIN - (row + h) * unit, w * unit, h * unit];
  const side = unit < UNIT.least ? 1 : 1 - 0.5 / unit; // A gap shows the voxels, where there is room.

  for (const [name, [column, row, codes]] of Object.entries(world.objects)) {
    codes.forEach((line, down) =>
      [...line].forEach((code, across) => {
        context.fillStyle = (name === world.package && code !== "0" ? PACKAGE : MATERIALS[code]).colour;
        context.fillRect(...box(column + across, row + codes.length - 1 - down, side, side));
      }),
    );
  }
  Object.assign(context, { fillStyle: colour("muted"), font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const step = [5, 10, 20, 50].find((each) => each * unit >= 30) ?? 100;
  context.textAlign = "center";
  for (let column = 0; column < columns; column += step) context.fillText(column, box(column + 0.5, 0, 0, 0)[0], height - MARGIN / 2);
  context.textAlign = "right";
  for (let row = 0; row < rows; row += step) context.fillText(row, MARGIN - 3, box(0, row + 0.5, 0, 0)[1]);
  Object.assign(context, { strokeStyle: colour("accent"), lineWidth: 2 });
  if (world.robot) {
    const [column, row, h, w] = world.robot;
    context.strokeRect(...box(column, row, w, h));
  }
  if (world.finish) context.strokeRect(...box(world.finish, 0, 0, rows));
  return unit;
}

// The design tool only numbers its objects, so their places tell them apart.
function place([column, row, codes]) {
  return `${codes[0].length} × ${codes.length} at column ${column}, row ${row}`;
}

function describe({ objects, robot, finish, package: carried, drawn }, own) {
  const names = Object.keys(objects).map((name) => (own ? `${name} (${place(objects[name])})` : name));
  return [
    `Objects: ${names.slice(0, 12).join(", ")}${names.length > 12 ? " and more" : ""}.`,
    robot && `The robot starts in the frame, at column ${robot[0]}, row ${robot[1]}.`,
    drawn && `“${drawn}” only marks the start. To use it as the body, import the same file under Body.`,
    finish && `The finish line is at ${finish}.`,
    carried && `The package, in green, is “${carried}”.`,
    own && "Click to start it in another column.",
  ].filter(Boolean).join(" ");
}

export function showWorld(panel, form) {
  const part = (selector) => panel.querySelector(selector);
  const field = (name) => form.elements[panel.dataset.menu.replace(/world$/, name)];
  const [menu, figure, canvas, file] = [field("world"), part("figure"), part("canvas"), part("[type=file]")];
  const changed = () => menu.dispatchEvent(new Event("input", { bubbles: true }));
  const say = (selector, text) => Object.assign(part(selector), { textContent: text, hidden: !text });
  let world;
  let unit;
  let refused = false; // Whether the message is about a file, which only the next choice clears.

  function showFields() {
    part("[data-own]").hidden = menu.value !== "own";
    part("[data-terrain]").hidden = menu.value === "own" || menu.value.includes("-v");
  }

  function paint() {
    figure.hidden = !world;
    if (!world) return;
    unit = draw(canvas, world);
    const choices = Object.entries(world.objects).map(([value, object]) => element("option", { value, label: place(object) }));
    part("datalist").replaceChildren(...choices);
    part("figcaption").textContent = canvas.ariaLabel = describe(world, menu.value === "own");
  }

  form.addEventListener("checked", ({ detail }) => {
    if ("world" in detail) world = detail.world;
    paint();
    for (const stale of panel.querySelectorAll("ul.errorlist")) stale.remove(); // Of the form as it was sent.
    const about = (names) => (names.some((name) => field(name).name === detail.field) ? detail.error : "");
    say("#reward-fault", about(["reward", "gravity", "friction", "robustness"]));
    if (!refused) say("[role=alert]", about(PLACES));
    part("#reward-plan").replaceChildren(
      ...(detail.plan ?? []).map(([label, text]) => element("li", {}, `${label}: `, element("code", {}, text))),
    );
  });
  menu.addEventListener("input", () => {
    refused = false;
    showFields();
  });
  canvas.addEventListener("click", ({ offsetX }) => {
    if (menu.value !== "own") return;
    field("start_column").value = Math.max(0, Math.floor((offsetX - MARGIN) / unit));
    field("start_row").value = "";
    changed();
  });
  part("[data-import]").addEventListener("click", () => file.click());
  file.addEventListener("change", async () => {
    let reply;
    try {
      reply = await (await post(panel.dataset.read, { file: file.files[0] })).json();
    } catch {
      reply = { error: "The server did not take that. Try again." };
    }
    file.value = "";
    refused = "error" in reply;
    say("[role=alert]", reply.error ?? "");
    if (refused) return;
    const carried = field("package").value; // A corrected file keeps it.
    for (const input of part("[data-own]").elements) input.value = "";
    if (Object.hasOwn(JSON.parse(reply.objects), carried)) field("package").value = carried;
    [menu.value, field("objects").value] = ["own", reply.objects];
    changed();
  });
  field("package").setAttribute("list", part("datalist").id);
  addEventListener("resize", paint);
  addEventListener("pageshow", showFields);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  showFields();
}
