// Draws a recording of the kind "voxels". mlpie/control/tasks/voxels/replay.py describes it.

// By voxel code.
export const MATERIALS = [
  { name: "Empty", colour: "transparent" },
  { name: "Rigid", colour: "#4a4d52" },
  { name: "Soft", colour: "#bfbfbf" },
  { name: "Horizontal muscle", colour: "#f28e3c", sign: "↔" },
  { name: "Vertical muscle", colour: "#6baed6", sign: "↕" },
  { name: "Ground", colour: "#8b857b" },
];
export const PACKAGE = { name: "Package", colour: "#5fa873" };
const OUTLINE = "#2b2b2b";
const [SQUEEZED, RESTING, STRETCHED] = [[33, 102, 172], [240, 240, 240], [200, 40, 45]];
const FULL_STRAIN = 0.4; // The change of area that takes the strongest colour.
const STEADY_FRAMES = 20; // The camera follows the mean of so many frames to either side.
const WIDEST = 5; // How far the camera draws back to keep a package in view.

function strainColour(area) {
  const share = Math.min(1, Math.abs(area - 1) / FULL_STRAIN);
  return `rgb(${(area < 1 ? SQUEEZED : STRETCHED).map((value, i) => Math.round(RESTING[i] + share * (value - RESTING[i])))})`;
}

function areaOf([a, b, c, d]) {
  return Math.abs((a[0] - c[0]) * (b[1] - d[1]) - (b[0] - d[0]) * (a[1] - c[1])) / 2;
}

function steadied(rows) {
  return rows.map((row, frame) => {
    const near = rows.slice(Math.max(0, frame - STEADY_FRAMES), frame + STEADY_FRAMES + 1);
    return row.map((_, axis) => near.reduce((sum, each) => sum + each[axis], 0) / near.length);
  });
}

export default function scene({ frames, corners, kinds, robot_voxels: own, ground, centres, scale, ...task }) {
  const { package: carried = [], packages = [], goals = [], finish } = task;
  const extent = (axis) => {
    const values = corners.slice(0, own).flatMap((points) => points.map((point) => frames.at(-1)[2 * point + axis]));
    return (Math.max(...values) - Math.min(...values)) / scale;
  };
  const closest = Math.max(10, 1.8 * extent(1), extent(0));
  // For each frame: the middle of the picture, and the voxels from its bottom to its top.
  const camera = steadied(
    centres.map(([x, y], frame) => {
      const [right, up] = packages.length ? [packages[frame][0] - x, packages[frame][1] - y] : [0, 0];
      const gap = Math.max(Math.abs(right) / 2, Math.abs(up));
      const shown = Math.min(1, ((WIDEST - 1) * closest) / gap);
      return [x + (right * shown) / 2, y + (up * shown) / 2, closest + gap * shown];
    }),
  );
  const used = [...new Set(kinds.slice(0, own))].filter(Boolean).sort().map((code) => MATERIALS[code]);
  if (carried.length) used.push(PACKAGE);

  function draw(context, { width, height, frame, colouring, ink }) {
    const [before, after] = [Math.floor(frame), Math.ceil(frame)];
    const between = (rows, i) => rows[before][i] + (frame - before) * (rows[after][i] - rows[before][i]);
    const view = between(camera, 2);
    const unit = height / view;
    const [left, top] = [between(camera, 0) - width / unit / 2, between(camera, 1) + view * 0.55];
    const fill = (points, colour) => {
      if (points.every(([x]) => x < left) || points.every(([x]) => x > left + width / unit)) return;
      context.beginPath();
      for (const [x, y] of points) context.lineTo((x - left) * unit, (top - y) * unit);
      context.closePath();
      context.fillStyle = colour;
      context.fill();
      context.stroke();
    };

    // Marks of distance, as the camera moves with the robot.
    context.fillStyle = ink;
    context.font = `${height / 26}px system-ui, sans-serif`;
    for (let mark = 5 * Math.floor((left - centres[0][0]) / 5); mark + centres[0][0] < left + width / unit; mark += 5) {
      const x = (mark + centres[0][0] - left) * unit;
      context.fillRect(x, height * 0.95, 1, height);
      context.fillText(mark, x + height / 80, height * 0.98);
    }

    context.fillRect(0, top * unit, width, 1); // The plane below all terrain.
    for (const [word, x] of [["Finish", finish], ["Goal", goals[before]]]) {
      if (x == null) continue;
      const at = (x - left) * unit;
      context.fillRect(at, 0, 2, top * unit);
      context.textAlign = at > width / 2 ? "right" : "left";
      const label = at < 0 ? `← ${word}` : at > width ? `${word} →` : word;
      context.fillText(` ${label} `, Math.max(0, Math.min(width, at)), height / 5);
    }

    Object.assign(context, { strokeStyle: OUTLINE, lineWidth: Math.max(1, unit / 30), lineJoin: "round" });
    for (const [x, y] of ground) fill([[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]], MATERIALS[5].colour);
    corners.forEach((indices, voxel) => {
      const points = indices.map((point) => [between(frames, 2 * point) / scale, between(frames, 2 * point + 1) / scale]);
      const area = areaOf(points);
      const material = carried.includes(voxel) ? PACKAGE : MATERIALS[kinds[voxel]];
      if (area > 0) fill(points, colouring === "strain" && voxel < own ? strainColour(area) : material.colour);
    });
  }

  return {
    frames: frames.length,
    colourings: {
      type: { label: "By type", key: used.map(({ name, colour }) => [name, colour]) },
      strain: {
        label: "By strain",
        key: [["Area 40% smaller", strainColour(0)], ["At rest", strainColour(1)], ["40% larger", strainColour(2)]],
      },
    },
    draw,
  };
}
