// A SLAM's map and path over the truth, with their errors magnified until they show.
const TRUE = "#98a2b3", MISSING = "#fb923c", SHOWN_PIXELS = 24;

/** The round factor at which all but the largest twentieth of the errors fit in SHOWN_PIXELS. */
function magnification(scene, truths, estimates) {
  const errors = truths.map(([x, y], i) => Math.hypot(estimates[i][0] - x, estimates[i][1] - y));
  const large = errors.sort((a, b) => a - b)[Math.floor(0.95 * errors.length)];
  const fits = (factor) => large > 0.002 && factor * large <= SHOWN_PIXELS * scene.pixel;
  return [100, 50, 20, 10, 5, 2].find(fits) ?? 1;
}

/** The estimates with their errors magnified, and the words that say by how much. */
function magnified(scene, truths, estimates) {
  const factor = magnification(scene, truths, estimates);
  const words = factor > 1 ? `errors magnified ${factor} times` : "errors to scale";
  return [truths.map((point, i) => point.map((value, axis) => value + factor * (estimates[i][axis] - value))), words];
}

function drawMapErrors({ cones, map, mapScores, forgets }) {
  const scene = Scene.around(byId("map"), cones), [ends, scale] = magnified(scene, map.true, map.mapped);
  for (const cone of cones) scene.circle(cone, 2.5, CONE_PAINTS[cone[2]]);
  scene.lines(ends.map((end, i) => [map.true[i], end]), MAPPED, 1.2);
  for (const end of ends) scene.circle(end, 1.8, MAPPED);
  for (const cone of forgets ? [] : map.missing) scene.circle(cone, 8, MISSING, false);
  const arm = 5 * scene.pixel;
  scene.segments(map.false.flatMap(([x, y]) => [arm, -arm].map((up) => [x - arm, y - up, x + arm, y + up])), HIT, 2);
  // The scores stand even where a run has only an earlier map to draw.
  const missing = mapScores?.missing_cones ?? map.missing.length, invented = mapScores?.false_cones ?? map.false.length;
  showLegend("map", [["mapped", "●", MAPPED], forgets ? ["this SLAM keeps only nearby cones"] : [`missing: ${missing}`, "○", MISSING],
    [`false: ${invented}`, "×", HIT], [scale]]);
}

function drawPoseErrors({ cones, estimate }) {
  const scene = Scene.around(byId("pose"), [...cones ?? [], ...estimate.true]);
  for (const cone of cones ?? []) scene.circle(cone, 1.5, CONE_PAINTS[cone[2]] + "88");
  scene.lines([estimate.true], TRUE, 2);
  const [path, scale] = magnified(scene, estimate.true, estimate.estimated);
  scene.lines([path], MAPPED, 1.2);
  showLegend("pose", [["true", "—", TRUE], ["estimated", "—", MAPPED], [scale]]);
}

/** Each is a canvas's id, its title, whether the run has its data, and what draws it. */
function drawPanels(run, panels) {
  for (const [id, , hasData] of panels) if (byId(id)) byId(`${id}-panel`).hidden = !hasData;
  for (const [id, title, , draw] of panels.filter(([, , hasData]) => hasData)) {
    showTitle(id, title, [run]);
    draw(run);
  }
}

const drawSlam = (run) => drawPanels(run, [
  ["map", "Map over the true cones", run.map, drawMapErrors],
  ["pose", "Estimated path over the true one", run.estimate, drawPoseErrors]]);
