// Paints a body. It shows the chosen fixed body; the first stroke makes that one the user's own.
// The form's fields "voxels" and "links" hold the body, and this only edits them.

import { element, post, save, swatch } from "./elements.js";
import { MATERIALS } from "./scenes/voxels.js";

const PAINTS = MATERIALS.slice(0, 5);
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function editBody(editor, form) {
  const name = editor.closest("[data-section]").dataset.section;
  const [menu, voxels, links] = ["", ".drawn.voxels", ".drawn.links"].map((end) => form.elements[name + end]);
  const part = (selector) => editor.querySelector(selector);
  const shapes = JSON.parse(part("script").textContent);
  const [grid, file] = [part("tbody"), part("[type=file]")];
  const [height, width] = editor.querySelectorAll("[data-size]");
  let rows = shapes.drawn;
  let paint = 3;
  let cursor = [0, 0];
  let largest; // The body before it was shrunk, until another change.
  let refused = false; // Whether the message is about a file, which only the next action clears.

  function warn(text) {
    Object.assign(part("[role=alert]"), { textContent: text, hidden: !text });
  }

  function read() {
    editor.hidden = !(menu.value in shapes);
    if (editor.hidden) return;
    try {
      const typed = menu.value === "drawn" ? JSON.parse(voxels.value) : shapes[menu.value];
      const even = typed.every((row) => row.length === typed[0].length && row.every((code) => code in PAINTS));
      if (even && typed[0].length && Math.max(typed.length, typed[0].length) <= height.max) rows = typed;
    } catch {
      // The field is being typed in. The last body that made sense stays.
    }
    show();
  }

  function show() {
    const size = [rows.length, rows[0].length];
    [height.value, width.value] = size;
    cursor = cursor.map((place, axis) => Math.min(place, size[axis] - 1));
    if (grid.rows.length !== size[0] || grid.rows[0].cells.length !== size[1]) {
      grid.replaceChildren(...rows.map((row) => element("tr", {}, ...row.map(() => element("td")))));
      grid.style.setProperty("--side", `${Math.max(1.5, Math.min(2.75, 17 / size[1]))}rem`);
    }
    rows.forEach((row, r) =>
      row.forEach((code, c) => {
        const cell = grid.rows[r].cells[c];
        cell.style.background = PAINTS[code].colour;
        cell.textContent = PAINTS[code].sign ?? "";
        cell.ariaLabel = `Row ${r + 1}, column ${c + 1}: ${PAINTS[code].name}`;
        cell.tabIndex = r === cursor[0] && c === cursor[1] ? 0 : -1;
      }),
    );
  }

  // An imported body may have links of its own. After a stroke, all neighbours are joined.
  function write(body, joined = []) {
    largest = undefined;
    refused = false;
    [menu.value, voxels.value, links.value] = ["drawn", JSON.stringify(body), JSON.stringify(joined)];
    menu.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function stroke(code) {
    const [r, c] = cursor;
    if (rows[r][c] !== code) write(rows.with(r, rows[r].with(c, code)));
  }

  function move(r, c) {
    const cell = grid.rows[r]?.cells[c];
    if (!cell) return;
    cursor = [r, c];
    show();
    cell.focus();
  }

  // Rows come and go at the top, so that the feet stay. Growing brings back what shrinking hid.
  function resize() {
    if (![height, width].every((input) => input.value && input.validity.valid)) return show();
    if (Number(height.value) === rows.length && Number(width.value) === rows[0].length) return;
    const before = largest ?? { rows, links: (menu.value === "drawn" && links.value) || "[]" };
    const added = height.value - before.rows.length;
    const row = (_, r) => Array.from({ length: width.value }, (_, c) => before.rows[r - added]?.[c] ?? 0);
    const whole = !added && Number(width.value) === before.rows[0].length;
    write(Array.from({ length: height.value }, row), whole ? JSON.parse(before.links) : []);
    largest = before;
  }

  async function exchange(url, values, use) {
    refused = true;
    try {
      const response = await post(url, values);
      warn(response.ok ? "" : (await response.json()).error);
      refused = !response.ok;
      if (response.ok) await use(response);
    } catch {
      warn("The server did not take that. Try again.");
    }
  }

  // The radios belong to no form, so they are never sent.
  PAINTS.forEach(({ name: label, colour }, code) => {
    const radio = element("input", { type: "radio", name: `${name}-paint`, checked: code === paint });
    radio.setAttribute("form", "none");
    radio.addEventListener("change", () => (paint = code));
    part(".materials").append(element("label", { className: "check" }, radio, " ", swatch(colour), ` ${label} (${code})`));
  });

  function point(event) {
    const cell = event.target.closest("td");
    if (!cell || (event.type !== "click" && (event.buttons !== 1 || event.pointerType === "touch"))) return;
    move(cell.parentElement.sectionRowIndex, cell.cellIndex);
    stroke(paint);
  }
  for (const type of ["pointerdown", "pointerover", "click"]) grid.addEventListener(type, point);
  grid.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in MOVES) move(...cursor.map((place, axis) => place + MOVES[event.key][axis]));
    else if (event.key === " " || event.key === "Enter") stroke(paint);
    else if (/^[0-4]$/.test(event.key)) stroke(Number(event.key));
    else return;
    event.preventDefault();
  });
  for (const input of [height, width]) {
    input.addEventListener("change", resize);
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // It would start the job.
      resize();
    });
  }
  part("[data-import]").addEventListener("click", () => file.click());
  file.addEventListener("change", async () => {
    await exchange(editor.dataset.read, { file: file.files[0] }, async (response) => {
      const body = await response.json();
      write(body.voxels, body.links);
    });
    file.value = "";
  });
  part("[data-export]").addEventListener("click", () => {
    const values = { voxels: JSON.stringify(rows), links: (menu.value === "drawn" && links.value) || "[]" };
    exchange(editor.dataset.write, values, async (response) => save(await response.blob(), "body.npz"));
  });
  form.addEventListener("checked", ({ detail }) => refused || warn(detail.field === voxels.name ? detail.error : ""));
  for (const input of [menu, voxels]) {
    input.addEventListener("input", (event) => {
      if (event.isTrusted) [largest, refused] = [undefined, false];
      read();
    });
  }
  addEventListener("pageshow", read);
  read();
}
