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
const OUTLINE = "#2b2b2b";
const [SQUEEZED, RESTING, STRETCHED] = [[33, 102, 172], [240, 240, 240], [200, 40, 45]];
const FULL_STRAIN = 0.4; // The change of area that takes the strongest colour.
const STEADY_FRAMES = 20; // The camera follows the mean of so many frames to either side.

function strainColour(area) {
  const share = Math.min(1, Math.abs(area - 1) / FULL_STRAIN);
  return `rgb(${(area < 1 ? SQUEEZED : STRETCHED).map((value, i) => Math.round(RESTING[i] + share * (value - RESTING[i])))})`;
}

function areaOf([a, b, c, d]) {
  return Math.abs((a[0] - c[0]) * (b[1] - d[1]) - (b[0] - d[0]) * (a[1] - c[1])) / 2;
}

export default function scene({ frames, corners, kinds, robot_voxels: own, ground, centres, scale }) {
  const camera = centres.map((_, frame) => {
    const near = centres.slice(Math.max(0, frame - STEADY_FRAMES), frame + STEADY_FRAMES + 1);
    return [0, 1].map((axis) => near.reduce((sum, centre) => sum + centre[axis], 0) / near.length);
  });
  const extent = (axis) => {
    const values = corners.slice(0, own).flatMap((points) => points.map((point) => frames.at(-1)[2 * point + axis]));
    return (Math.max(...values) - Math.min(...values)) / scale;
  };
  const view = Math.max(10, 1.8 * extent(1), extent(0)); // Voxels from the bottom to the top.
  const used = [...new Set(kinds.slice(0, own))].filter(Boolean).sort();

  function draw(context, { width, height, frame, colouring, ink }) {
    const [before, after] = [Math.floor(frame), Math.ceil(frame)];
    const between = (rows, i) => rows[before][i] + (frame - before) * (rows[after][i] - rows[before][i]);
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

    Object.assign(context, { strokeStyle: OUTLINE, lineWidth: Math.max(1, unit / 30), lineJoin: "round" });
    for (const [x, y] of ground) fill([[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]], MATERIALS[5].colour);
    corners.forEach((indices, voxel) => {
      const points = indices.map((point) => [between(frames, 2 * point) / scale, between(frames, 2 * point + 1) / scale]);
      const area = areaOf(points);
      if (area > 0) fill(points, colouring === "strain" && voxel < own ? strainColour(area) : MATERIALS[kinds[voxel]].colour);
    });
  }

  return {
    frames: frames.length,
    colourings: {
      type: { label: "By type", key: used.map((code) => [MATERIALS[code].name, MATERIALS[code].colour]) },
      strain: {
        label: "By strain",
        key: [["Area 40% smaller", strainColour(0)], ["At rest", strainColour(1)], ["40% larger", strainColour(2)]],
      },
    },
    draw,
  };
}
