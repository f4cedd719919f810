// A drive on a real car in the live view. The cones are those of the car's own map.
const DRIVE_HEADLINES = { paused: "Braking", stopped: "Stopped: it needs a new Go", failed: "Stopped for good", finished: "Finished" };
const STATUS_SILENT_MS = 1500, LEAST_VIEW_M = 15;

class LiveDrive extends LiveRace {
  constructor(scene, layers) {
    super(scene, layers);
    byId("numbers").hidden = true;
  }

  take(items) {
    super.take(items);
    if (items.status) Object.assign(this, { status: items.status, statusAt: performance.now() });
  }

  /** An old "Ready" or "Stopped" must not stay up while the car may be doing something else. */
  get verdict() {
    if (!this.status) return [];
    if (performance.now() - this.statusAt > STATUS_SILENT_MS) return ["No word from the car", false, "Use its remote stop."];
    const { state, reason, why_not_go: refusal } = this.status;
    if (state === "waiting") return [refusal ? "Not ready for Go" : "Ready for Go", !refusal, refusal];
    const now = state === "stopped" && (refusal ? `Not ready: ${refusal}` : "Ready for Go");
    return [DRIVE_HEADLINES[state], state === "finished", [reason, now].filter(Boolean).join("\n")];
  }

  get situation() { return [this.status?.state, Boolean(this.status?.why_not_go)].join(); }

  get unavailable() { return { go: !this.status || Boolean(this.status.why_not_go) }; }

  runOf({ cones = [] }) {
    const samples = this.car ? this.poses.samples : { t: [0], x: [0], y: [0], yaw: [0] };
    return { ...this.scene, cones, edges: [], lines: [], hits: [], samples };
  }

  drawWhole(live) {
    const run = this.runOf(live), pose = poseAt(run.samples, Infinity), { maxSpeed } = this.scene;
    const near = [-1, 1].map((side) => [pose[0] + side * LEAST_VIEW_M, pose[1] + side * LEAST_VIEW_M]);
    const whole = zooms.track.apply(Scene.around(byId("track"), [...run.cones, ...this.trail.filter(Boolean), ...run.cones.length ? [pose] : near]));
    drawTrack(whole, run, 0, 1.8);
    drawMapped(whole, [], live.racingLine ?? []);
    drawDrivenLine(whole, this.trail, this.speeds, maxSpeed);
    whole.circle(pose, 7, "#fff");
    whole.circle(pose, 5, CAR);
    showKey([...keyOf(run, maxSpeed), live.racingLine?.length && ["— racing line", MAPPED]]);
    this.showNumbers();
  }

  showNumbers() {
    const { car, status, scene } = this, [steer, throttle, brake] = status?.command ?? [];
    showFigures([
      ["State", status?.state, { driving: "good", finished: "good", waiting: "", finishing: "" }[status?.state] ?? "bad"],
      ["Mission", status?.mission && spaced(status.mission)],
      ["Speed", car && `${Math.abs(car.vx).toFixed(1)} m/s`],
      ["Speed cap", `${scene.maxSpeed} m/s`],
      ["Lap", car && `${car.lap} of ${car.laps}`],
      ["Steering", status && `${(steer * 180 / Math.PI).toFixed(1)}°`],
      scene.isBySpeed ? ["Speed request", status && `${status.speed_request.toFixed(1)} m/s`]
        : [brake ? "Brake" : "Throttle", status && `${(100 * (brake || throttle)).toFixed(0)} %`],
      ...status?.vcu ? [vcuFigure(status.vcu)] : [],
    ]);
  }
}
