// The car's surroundings at one moment, with the other runs' cars beside it.
const PLANNED = "#fb923c";

/** The time in `other` that is as long after their common start as `time` is in `run`. */
function timeIn(other, run, time) {
  const mark = run.start.line === null || other.start.line === null ? "moving" : "line";
  return time + (other.start[mark] - run.start[mark]);
}

function captionReplay(run) {
  const has = (key) => run.views.some((view) => view[key]);
  showTitle("replay", "Replay", [run]);
  showLegend("replay", [has("cones") && ["detected", "○", "#e8ecf2"], run.planned && ["planner's path", "—", PLANNED],
    has("plan") && ["plan", "—", PLAN], has("rays") && ["rays", "—", RAY], has("mapped") && ["map", "▪", MAPPED],
    has("line") && ["whole line", "—", MAPPED]]);
}

function showReadings({ samples, events }, time) {
  const i = indexAt(samples.t, time);
  const acting = events.filter(({ kind, t, until }) => kind === "event" && t <= time && time < (until ?? Infinity));
  showLegend("readings", [samples.vx && [`${samples.vx[i].toFixed(1)} m/s`], samples.lap && [`lap ${samples.lap[i]}`],
    samples.steer && [`steering ${(samples.steer[i] * DEGREES).toFixed(1)}°`],
    ...["throttle", "brake"].map((key) => samples[key] && [`${key} ${(100 * samples[key][i]).toFixed(0)} %`]),
    ...acting.map(({ what }) => [what, "◆", EVENT])]);
}

function drawView(scene, run, time) {
  const at = indexAt(run.viewTimes, time), view = run.views[at], { samples } = run;
  if (!view || view.t > time) return;
  let survey = at;
  while (survey > Math.max(at - 50, 0) && !run.views[survey].mapped && !run.views[survey].line) survey--;
  const { mapped = [], line = [] } = run.views[survey];
  drawMapped(scene, mapped, line);
  scene.within(poseAt(samples, view.t), () => {
    const [mount, reach] = run.rays ?? [];
    scene.segments((run.rays && view.rays || []).map((range, i) => {
      const length = range < 0 ? reach : range, angle = run.rayAngles[i];
      return [mount, 0, mount + length * Math.cos(angle), length * Math.sin(angle)];
    }), RAY + "55", 1);
    scene.lines([view.plan ?? []], PLAN, 3);
  });
  drawDetections(scene, poseAt(samples, view.seen_at ?? 0), view.cones ?? []);
}

function drawReplay(run, others, time) {
  showReadings(run, time);
  const scene = chaseScene(byId("replay"), poseAt(run.samples, time)), { planned } = run;
  drawTrack(scene, run, time, scene.height < 300 ? 3 : 4);
  drawView(scene, run, time);
  if (planned && planned.t[0] <= time) scene.lines([planned.paths[indexAt(planned.t, time)]], PLANNED, 2);
  for (const other of others) drawCar(scene, other, timeIn(other, run, time), paintOf(other) + "66");
  drawCar(scene, run, time, paintOf(run));
}
