// A race or a replay in the live view.
const CAR = "#38bdf8", GROUND = "#4b5666", RAISED = "#f8fafc", PATH = "#fb923c";
const TRAIL_TOP_MPS = 16;
const VCU_CLASSES = { DRIVING: "good", EMERGENCY_BRAKE: "bad" };
const STAGE_NAMES = { detector: "Detector", slam: "SLAM", planner: "Planner", tracker: "Tracker" };

const centimetresOf = (text) => new Int16Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);

function drawPoints(scene, centimetres, paint, pixels) {
  const { pen } = scene, size = pixels * scene.pixel;
  pen.fillStyle = paint;
  for (let i = 0; i < centimetres.length; i += 2) {
    pen.fillRect(centimetres[i] / 100 - size / 2, centimetres[i + 1] / 100 - size / 2, size, size);
  }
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
    const whole = Scene.around(byId("track"), this.scene.cones);
    drawTrack(whole, run, 0, 1.8);
    drawDrivenLine(whole, this.trail, this.speeds, TRAIL_TOP_MPS);
    whole.circle(pose, 7, "#fff");
    whole.circle(pose, 5, CAR);
    if (whole.width > 260) {
      whole.legend([0, 0.5, 1].map((share) => [`${share * TRAIL_TOP_MPS} m/s`, speedPaint(share)]));
    }
    this.showNumbers(live);
  }

  drawClose(live) {
    const run = this.runOf(live), time = this.car ? this.glide.time : 0;
    const close = chaseScene(byId("close"), poseAt(run.samples, time));
    drawTrack(close, run, 0, 4);
    if (this.car) this.drawSenses(close, live);
    drawCar(close, run, time, CAR);
    drawActingEvents(close, live.events ?? [], 24);
  }

  drawSenses(scene, { detections, mapped, line, plan, path, mapFrame = [0, 0, 0] }) {
    const { cloud, layers, poses } = this;
    if (cloud && poses.at(cloud.t) && layers.isOn("∴ point cloud", RAISED)) {
      scene.within(poses.at(cloud.t), () => {
        drawPoints(scene, cloud.ground, GROUND, 1.6);
        drawPoints(scene, cloud.raised, RAISED, 2);
      });
    }
    if (mapped && layers.isOn("▪ map", MAPPED)) {
      scene.within(mapFrame, () => drawMapped(scene, mapped, line?.points ?? []));
    }
    for (const [route, words, paint] of [[path, "— planner's path", PATH], [plan, "— plan", PLAN]]) {
      if (!route || (route.isOnCar && !poses.at(route.t)) || !layers.isOn(words, paint)) continue;
      scene.within(route.isOnCar ? poses.at(route.t) : mapFrame, () => scene.lines([route.points], paint, 3));
    }
    if (detections && poses.at(detections.t) && layers.isOn("○ detections", "#e8ecf2")) {
      drawDetections(scene, poses.at(detections.t), detections.cones);
    }
  }

  showNumbers({ status, scores, end }) {
    const { car, scene } = this, laps = status?.lap_times_s ?? [], best = Math.min(...laps);
    const vcu = car?.vcu === "EMERGENCY_BRAKE" ? "EBS" : car?.vcu;
    fill("figures", [
      ["Speed", car && `${Math.abs(car.vx).toFixed(1)} m/s`],
      ["Lap", status && `${Math.min(status.lap, scene.laps)} of ${scene.laps}`],
      ["Lap time", status && `${status.lap_time_s.toFixed(1)} s`],
      ["Best lap", laps.length ? `${best.toFixed(3)} s` : null],
      ["Cones hit", status?.hit_cones.length, status?.hit_cones.length ? "bad" : ""],
      ["Off course", status?.off_course, status?.off_course ? "bad" : ""],
      ["Penalties", status && `${Number(status.penalty_s.toFixed(3))} s`, status?.penalty_s ? "bad" : ""],
      ["VCU", vcu, VCU_CLASSES[car?.vcu]],
    ].map(([name, value, className]) => [name, value ?? "–", className]));
    fill("laps", laps.map((time, i) => [`Lap ${i + 1}`, `${time.toFixed(3)} s`, time === best ? "best" : ""]).reverse());
    fill("scores", end?.scores ?? scores ?? scene.scores, (stages) => stages.flatMap(([stage, rows]) =>
      [element("h3", {}, STAGE_NAMES[stage]), element("dl", {}, ...termsOf(rows))]));
    this.verdict = status?.verdict ? [status.verdict.headline, status.verdict.good]
      : car?.fault ? [`EBS: ${spaced(car.fault)}`, false] : [];
    this.unavailable = { mission: car?.vcu !== "OFF", go: car?.vcu !== "READY" };
  }
}
