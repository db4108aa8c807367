// Draws a recording of the kind "maze". mlpie/control/tasks/mazes/task.py describes it.

const [START, GOAL, WALKER, LASER] = ["#c8443c", "#2e9e5b", "#3b82d6", "#e08a1e"];
const MARGIN = 0.04; // Of the picture's shorter side.

export default function scene({ frames, bounds: [low, high], start, goal, walls, radius, lasers, readings }) {
  function draw(context, { width, height, frame, ink }) {
    const side = Math.min(width, height) * (1 - 2 * MARGIN);
    const unit = side / (high - low);
    const [before, after] = [Math.floor(frame), Math.ceil(frame)];
    // From here on, lengths are the maze's own and y points up.
    context.translate((width - side) / 2 - low * unit, (height + side) / 2 + low * unit);
    context.scale(unit, -unit);
    context.lineCap = context.lineJoin = "round";
    const line = (points, colour, thickness) => {
      context.beginPath();
      for (const [x, y] of points) context.lineTo(x, y);
      Object.assign(context, { strokeStyle: colour, lineWidth: (thickness * (high - low)) / 400 });
      context.stroke();
    };

    for (const [[x0, y0, x1, y1], colour] of [[start, START], [goal, GOAL]]) {
      context.fillStyle = `${colour}88`;
      context.fillRect(x0, y0, x1 - x0, y1 - y0);
    }
    line([[low, low], [low, high], [high, high], [high, low], [low, low]], ink, 3);
    for (const [x0, y0, x1, y1] of walls) line([[x0, y0], [x1, y1]], ink, 3);

    frames[0].forEach((_, walker) => {
      const [x, y, heading] = frames[before][walker].map((from, i) => from + (frame - before) * (frames[after][walker][i] - from));
      const ahead = (angle, length) => [[x, y], [x + length * Math.cos(heading + angle), y + length * Math.sin(heading + angle)]];
      line([...frames.slice(0, before + 1).map((poses) => poses[walker]), [x, y]], `${WALKER}99`, 1.5);
      if (!walker) lasers.forEach((angle, laser) => line(ahead(angle, readings[Math.round(frame)][laser]), LASER, 1.5));
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fillStyle = WALKER;
      context.fill();
      if (lasers.length) line(ahead(0, radius), "#ffffff", 2);
    });
  }

  const key = [["Start", START], ["Goal", GOAL], ["Route", WALKER], ...(lasers.length ? [["Lasers", LASER]] : [])];
  return { frames: frames.length, colourings: { maze: { label: "Route", key } }, draw };
}
