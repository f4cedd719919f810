// The two pictures of a race: the whole track, and the car's surroundings.
const CONE_PAINTS = ["#3b82f6", "#facc15", "#fb923c", "#f97316", "#9ca3af"];
const EDGE = "#667080", HIT = "#ff3b30", PLAN = "#4ade80", RAY = "#38bdf8", MAPPED = "#e879f9", EVENT = "#2dd4bf";
const paintOf = (run) => PAINTS[RUNS.indexOf(run) % PAINTS.length];
const pathOf = ({ samples: { x, y } }) => x.map((_, i) => [x[i], y[i]]);
const speedPaint = (share) => `hsl(${210 * (1 - share)} 95% 64%)`;

/** Of the cones that events add or remove. For the whole race, those that were never there. */
function absentAt({ absent = [] }, time) {
  const lists = absent.filter(([from]) => from <= time).map(([, cones]) => cones);
  return new Set(lists.at(-1)?.filter((cone) => time < Infinity || lists.every((each) => each.includes(cone))));
}

function drawActingEvents(scene, texts, top) {
  texts.forEach((text, row) => scene.text(`◆ ${text}`, 14, top + 21 * row, EVENT));
}

function drawTrack(scene, run, time, conePixels) {
  if (!run.cones) return;
  scene.segments(run.edges, EDGE, 1);
  scene.segments(run.lines, "#fff", 2);
  const absent = absentAt(run, time);
  run.cones.forEach((cone, i) => absent.has(i) || scene.circle(cone, conePixels, CONE_PAINTS[cone[2]]));
  for (const [i, radius] of run.added.filter(([i]) => !absent.has(i))) {
    scene.circle(run.cones[i], Math.max(conePixels + 2, radius / scene.pixel), EVENT, radius > 0);
  }
  for (const [when, cone] of run.hits) {
    if (when > time) continue;
    scene.circle(run.cones[cone], conePixels + 1, HIT);
    scene.circle(run.cones[cone], conePixels + 7, HIT, false);
  }
}

/** In runs of one colour, since each stroke is slow. A missing point breaks the line. */
function drawDrivenLine(scene, path, speeds, top) {
  const shades = Array.from({ length: 25 }, () => []);
  for (let i = 1; i < path.length; i++) {
    const shade = Math.round(24 * Math.min(Math.max(speeds[i] / top, 0), 1));
    if (path[i - 1] && path[i]) shades[shade].push([path[i - 1], path[i]]);
  }
  shades.forEach((pieces, shade) => scene.lines(pieces, speedPaint(shade / 24), 3));
}

function drawCar(scene, run, time, paint) {
  const steer = run.samples.steer?.[indexAt(run.samples.t, time)] ?? 0, [base, side] = run.axles;
  scene.within(poseAt(run.samples, time), () => {
    scene.box(run.body, paint);
    for (const wheel of [[0, side, 0], [0, -side, 0], [base, side, steer], [base, -side, steer]]) {
      scene.within(wheel, () => scene.box([0.25, 0.25, 0.1], "#0b0d10"));
    }
  });
}

function drawMapped(scene, mapped, line) {
  scene.lines([line], MAPPED + "aa", 2);
  for (const cone of mapped) scene.within([cone[0], cone[1], 0], () => scene.box([0.09, 0.09, 0.09], MAPPED));
}

function drawDetections(scene, pose, cones) {
  scene.within(pose, () => { for (const cone of cones) scene.circle(cone, 8, CONE_PAINTS[cone[2]], false); });
}

/** The car heads up the picture, with most of it ahead. */
const chaseScene = (canvas, [x, y, yaw]) =>
  new Scene(canvas, [x + 8 * Math.cos(yaw), y + 8 * Math.sin(yaw), yaw - Math.PI / 2], 28, 28);
