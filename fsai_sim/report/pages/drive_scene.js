// A real drive has no truth, so its map and path are drawn over the odometry and over its first lap.
const ODOMETRY = "#fbbf24";

function drawPaths(run) {
  const { cones, odometry } = run.drive, path = pathOf(run);
  const scene = Scene.around(byId("paths"), [...cones, ...path, ...odometry]);
  scene.lines([odometry], ODOMETRY + "aa", 1.2);
  scene.lines([path], MAPPED, 1.6);
  for (const cone of cones) scene.circle(cone, 2.2, CONE_PAINTS[cone[2]]);
  showLegend("paths", [[`${cones.length} cones`, "●", TRUE], ["estimated", "—", MAPPED], ["odometry", "—", ODOMETRY]]);
}

function drawLaps(run) {
  const { cones, firstCones, firstPath, cameRoundS } = run.drive;
  const later = pathOf(run).slice(indexAt(run.samples.t, cameRoundS));
  const scene = Scene.around(byId("laps"), [...cones, ...firstCones, ...firstPath, ...later]);
  scene.lines([firstPath], TRUE, 2);
  scene.lines([later], MAPPED, 1.2);
  for (const cone of firstCones) scene.circle(cone, 4, TRUE, false);
  for (const cone of cones) scene.circle(cone, 1.8, MAPPED);
  showLegend("laps", [["the first lap's map and path", "○ —", TRUE], ["the last map, and the later path", "● —", MAPPED]]);
}

const drawDrive = (run) => drawPanels(run, [
  ["paths", "Last map, with the estimated path and the odometry's", run.drive?.cones.length, drawPaths],
  ["laps", "Later laps over the first", run.drive?.firstPath.length, drawLaps]]);
