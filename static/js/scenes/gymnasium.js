// Draws a recording of the kind "gymnasium". mlpie/control/tasks/gym/replay.py describes it.
// The figure is on the left, if the environment has one, and beside it are the terms of one
// output's formula over time, or the outputs and the readings. On a phone they are below it.

import { colour } from "../charts.js";

const TRACED_FRAMES = 200; // So many are seen at once.
const FIGURE_SHARE = { beside: 0.55, above: 0.35 };
const STEADY_FRAMES = 25; // The camera follows the mean of so many frames to either side.
const MOST_VIEWS = 2.5; // A figure that travels more than so many times its size is followed.

function boxOf(rods) {
  const box = [[Infinity, -Infinity], [Infinity, -Infinity]];
  for (const rod of rods) {
    for (let i = 0; i < 4; i++) box[i % 2] = [Math.min(box[i % 2][0], rod[i] - rod[4]), Math.max(box[i % 2][1], rod[i] + rod[4])];
  }
  return box;
}

const middle = ([low, high]) => (low + high) / 2;
const length = ([low, high]) => high - low;

function figure({ frames, scenery, floor }) {
  const boxes = frames.map((rods) => boxOf(rods.length ? rods : scenery));
  const size = Math.max(...boxes.flatMap((box) => box.map(length)));
  const whole = boxOf([...scenery, ...frames.flat(), ...(floor ? [[frames[0][0]?.[0] ?? 0, 0, 0, 0, 0]] : [])]);
  const followed = !scenery.length && Math.max(...whole.map(length)) > MOST_VIEWS * size;
  const spans = followed ? [1.5 * size, 1.5 * size] : whole.map((side) => 1.25 * length(side));
  const centres = boxes.map((_, frame) => {
    if (!followed) return whole.map(middle);
    const near = boxes.slice(Math.max(0, frame - STEADY_FRAMES), frame + STEADY_FRAMES + 1);
    const [x, y] = [0, 1].map((axis) => near.reduce((sum, box) => sum + middle(box[axis]), 0) / near.length);
    return [x, floor ? Math.max(0.55 * size, y) : y];
  });

  return (context, width, height, frame, ink) => {
    const [before, after] = [Math.floor(frame), Math.ceil(frame)];
    const between = (a, b) => a.map((value, i) => value + (frame - before) * (b[i] - value));
    const [x, y] = between(centres[before], centres[after]);
    const unit = Math.min(width / spans[0], height / spans[1]);
    const [across, down] = [(at) => width / 2 + (at - x) * unit, (at) => height / 2 - (at - y) * unit];
    const stroke = ([x0, y0, x1, y1, radius], style, extra = 0) => {
      Object.assign(context, { strokeStyle: style, lineWidth: Math.max(1, 2 * radius * unit) + extra, lineCap: "round" });
      context.beginPath();
      context.moveTo(across(x0), down(y0));
      context.lineTo(across(x1) + 0.01, down(y1));
      context.stroke();
    };

    context.fillStyle = ink;
    if (floor) context.fillRect(0, down(0), width, 1);
    if (followed) {
      const line = parseFloat(context.font);
      const gap = 10 ** Math.round(Math.log10(size / 2));
      for (let mark = Math.floor((x - width / unit / 2) / gap); across(mark * gap) < width; mark++) {
        context.fillRect(across(mark * gap), height - 1.3 * line, 1, height);
        context.fillText(+(mark * gap).toPrecision(6), across(mark * gap) + line / 3, height - line / 2);
      }
    }
    for (const rod of scenery) stroke(rod, ink);
    frames[before].forEach((rod, i) => {
      const now = between(rod, frames[after][i]);
      stroke(now, colour("card"), height / 120);
      stroke(now, colour("accent"));
    });
  };
}

const printed = (text) => text.replaceAll(" * ", " · ").replaceAll("-", "−");

// After the first `apart` traces, all share one scale, so that a term that matters little looks so.
function strips(traces, stride, apart = traces.length) {
  const rangeOf = (some) => [Math.min, Math.max].map((end) => end(0, ...some.map(([, values]) => end(...values))));
  const ranges = traces.map((trace, row) => rangeOf(row < apart ? [trace] : traces.slice(apart)));
  return (context, left, top, width, height, frame, ink) => {
    const line = parseFloat(context.font);
    const room = (height - 1.2 * line) / traces.length;
    const now = Math.round(frame);
    const first = Math.max(0, now - TRACED_FRAMES);
    const shown = Math.min(TRACED_FRAMES, traces[0][1].length - 1) || 1;
    const write = (text, share, y, most) => {
      Object.assign(context, { fillStyle: ink, textAlign: ["left", "center", "right"][2 * share] });
      context.fillText(printed(text), left + share * width, y, most);
    };
    traces.forEach(([name, values], row) => {
      const [low, high] = ranges[row];
      const down = (value) => top + (row + 1) * room - 2 - ((value - low) / (high - low || 1)) * (room - 1.2 * line - 4);
      context.fillStyle = colour("line");
      context.fillRect(left, down(0), width, 1);
      write(name, 0, top + row * room + line, width - 4 * line);
      write(values[now].toFixed(2).replace(/^-(?=0\.00)/, ""), 1, top + row * room + line);
      Object.assign(context, { strokeStyle: colour("accent"), lineWidth: line / 10, lineJoin: "round" });
      context.beginPath();
      for (let at = first; at <= now; at++) context.lineTo(left + ((at - first) / shown) * width, down(values[at]));
      context.stroke();
    });
    write(`step ${first * stride}`, 0, top + height);
    write(`${(first + shown) * stride}`, 1, top + height);
    if (apart < traces.length) write(`terms from ${ranges[apart].map((end) => +end.toPrecision(2)).join(" to ")}`, 0.5, top + height, width - 8 * line);
  };
}

export default function scene(recording) {
  const { stride = 1 } = recording;
  const drawFigure = recording.scenery.length + recording.frames[0].length ? figure(recording) : null;
  const views = Object.entries(recording.terms).map(([name, traces]) => [`Terms of ${name}`, strips(traces, stride, 1)]);
  const drawings = new Map([...views, ["Outputs and readings", strips(recording.traces, stride)]]);
  const colourings = Object.fromEntries([...drawings.keys()].map((label) => [label, { label, key: [] }]));

  function draw(context, { width, height, frame, colouring, ink }) {
    const [beside, line] = [width > height, Math.min(width, height) / 28];
    const [across, down] = beside ? [FIGURE_SHARE.beside * width, height] : [width, FIGURE_SHARE.above * height];
    context.font = `${line}px system-ui, sans-serif`;
    let [left, top] = [line, 3 * line]; // Clear of the caption.
    if (drawFigure) {
      [left, top] = beside ? [across + line, line / 2] : [line, down + line / 2];
      context.save();
      context.beginPath();
      context.rect(0, 0, across, down);
      context.clip();
      drawFigure(context, across, down, frame, ink);
      context.restore();
    }
    const drawStrips = drawings.get(colouring) ?? [...drawings.values()][0];
    drawStrips(context, left, top, width - left - line, height - top - line / 2, frame, ink);
  }

  return { frames: recording.frames.length, colourings, menu: "Show", draw };
}
