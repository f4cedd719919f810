// A race or a replay in the live view.
const CAR = "#38bdf8", GROUND = "#6f7d94", RAISED = "#f8fafc", PATH = "#fb923c";
const TRAIL_TOP_MPS = 16;
const UNKNOWN_COLOUR = 4, KNOWN_PAINTS = CONE_PAINTS.slice(0, UNKNOWN_COLOUR);
const STAGE_NAMES = { detector: "Detector", slam: "SLAM", planner: "Planner", tracker: "Tracker" };

const centimetresOf = (text) => new Int16Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);

function drawPoints(scene, centimetres, paint, pixels) {
  const { pen } = scene, size = pixels * scene.pixel;
  pen.fillStyle = paint;
  for (let i = 0; i < centimetres.length; i += 2) {
    pen.fillRect(centimetres[i] / 100 - size / 2, centimetres[i + 1] / 100 - size / 2, size, size);
  }
}

/** The legend of what `drawTrack`, `drawDrivenLine` and `drawCar` draw. */
function keyOf({ cones, edges, lines, hits, added }, topSpeed) {
  return [
    ["▮ car", CAR],
    ["● cones", ...KNOWN_PAINTS],
    cones.some((cone) => cone[2] === UNKNOWN_COLOUR) && ["● cone of unknown colour", CONE_PAINTS[UNKNOWN_COLOUR]],
    hits.length && ["◉ cone hit", HIT],
    added.some(([, radius]) => !radius) && ["○ added cone", EVENT],
    added.some(([, radius]) => radius) && ["● obstacle", EVENT],
    edges.length && ["— lane's edge", EDGE],
    lines.length && ["— timing line", "#fff"],
    [`━ driven at 0, ${topSpeed / 2}, ${topSpeed} m/s`, ...[0, 0.5, 1].map(speedPaint)],
  ];
}

class LiveRace {
  constructor(scene, layers) {
    Object.assign(this, { scene, layers, trail: [], speeds: [] });
    this.begin();
    byId("numbers").hidden = false;
  }

  begin() {
    Object.assign(this, { poses: new RecentPoses(), glide: new Glide() });
  }

  get time() { return this.car?.elapsed; }

  /** What decides whether a control is refused. */
  get situation() { return [this.car?.vcu, this.car?.fault, this.car?.goInS > 0].join(); }

  take({ car, cloud, camera }) {
    if (camera) Object.assign(byId("camera"), { src: camera, hidden: false });
    if (cloud !== undefined) this.cloud = cloud && { t: cloud.t, ground: centimetresOf(cloud.ground), raised: centimetresOf(cloud.raised) };
    if (!car) return;
    if (car.elapsed < this.car?.elapsed) this.begin();
    this.poses.add(this.car = car);
    this.glide.to(car.t);
  }

  /** Each row is x, y and speed, or null for a gap. */
  takeTrail(rows) {
    this.trail = rows.map((row) => row && row.slice(0, 2));
    this.speeds = rows.map((row) => row?.[2] ?? 0);
  }

  /** As the report's drawing takes it. */
  runOf({ moved, status }) {
    const { scene } = this, [x, y, yaw] = scene.start;
    return {
      ...scene,
      cones: moved?.map((at, i) => at ? [...at, scene.cones[i][2]] : scene.cones[i]) ?? scene.cones,
      absent: [[0, moved?.flatMap((at, i) => at ? [] : [i]) ?? []]],
      hits: (status?.hit_cones ?? []).map((cone) => [0, cone]),
      samples: this.car ? this.poses.samples : { t: [0], x: [x], y: [y], yaw: [yaw] },
    };
  }

  drawWhole(live) {
    const run = this.runOf(live), pose = poseAt(run.samples, Infinity);
    const whole = zooms.track.apply(Scene.around(byId("track"), this.scene.cones));
    drawTrack(whole, run, 0, 1.8);
    drawDrivenLine(whole, this.trail, this.speeds, TRAIL_TOP_MPS);
    whole.circle(pose, 7, "#fff");
    whole.circle(pose, 5, CAR);
    showKey(keyOf(run, TRAIL_TOP_MPS));
    this.showNumbers(live);
  }

  drawClose(live) {
    const run = this.runOf(live), time = this.car ? this.glide.time : 0;
    const close = zooms.close.apply(chaseScene(byId("close"), poseAt(run.samples, time)));
    drawTrack(close, run, 0, 4);
    if (this.car) this.drawSenses(close, live);
    drawCar(close, run, time, CAR);
    drawActingEvents(close, live.events ?? [], 24);
  }

  drawSenses(scene, { detections, mapped, line, plan, path, mapFrame = [0, 0, 0] }) {
    const { cloud, layers, poses } = this;
    if (cloud && poses.at(cloud.t)) {
      scene.within(poses.at(cloud.t), () => {
        if (layers.isOn("∴ cloud on the ground", GROUND)) drawPoints(scene, cloud.ground, GROUND, 1.6);
        if (layers.isOn("∴ point cloud above it", RAISED)) drawPoints(scene, cloud.raised, RAISED, 2);
      });
    }
    scene.within(mapFrame, () => drawMapped(scene,
      mapped && layers.isOn("▪ SLAM's map", MAPPED) ? mapped : [],
      line?.points.length && layers.isOn("— racing line", MAPPED) ? line.points : []));
    for (const [route, words, paint] of [[path, "— planner's path", PATH], [plan, "— plan", PLAN]]) {
      if (!route || (route.isOnCar && !poses.at(route.t)) || !layers.isOn(words, paint)) continue;
      scene.within(route.isOnCar ? poses.at(route.t) : mapFrame, () => scene.lines([route.points], paint, 3));
    }
    if (detections && poses.at(detections.t)) {
      const known = layers.isOn("○ detections", ...KNOWN_PAINTS);
      const unknown = layers.isOn("○ detected, colour unknown", CONE_PAINTS[UNKNOWN_COLOUR]);
      drawDetections(scene, poses.at(detections.t), detections.cones.filter((cone) => cone[2] === UNKNOWN_COLOUR ? unknown : known));
    }
  }

  showNumbers({ status, scores, steps, end }) {
    const { car, scene } = this;
    showFigures([
      ["Speed", car && `${Math.abs(car.vx).toFixed(1)} m/s`],
      ...!scene.isStepped ? showLaps(scene, status)
        : showSteps(end?.steps ?? scene.steps ?? steps ?? [], status, scene.steps && !status?.verdict ? this.time : Infinity),
      vcuFigure(car?.vcu),
    ]);
    fill("scores", end?.scores ?? scores ?? scene.scores, (stages) => stages.flatMap(([stage, rows]) =>
      [element("h3", {}, STAGE_NAMES[stage]), element("dl", {}, ...termsOf(rows))]));
    this.verdict = verdictOf(scene, car, status);
    this.unavailable = { mission: car?.vcu !== "OFF", go: car?.vcu !== "READY" };
  }
}
