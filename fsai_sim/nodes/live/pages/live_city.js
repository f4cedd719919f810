// The city in the live view. The first car's grid and route are the only ones on a topic.
const GRID_LAYERS = [["kerb", "— rays to kerbs", "#7d8ba1"], ["waypoint", "— rays to waypoints", "#c084fc"], ["car", "— rays to cars", "#fb7185"]];
const SIGNAL_PAINTS = { G: "#22c55e", A: "#fb923c", R: "#ff3b30" }, ROUTE = "#bef264";
const endedTrips = (counts) => Object.values(counts).reduce((a, b) => a + b);

class LiveCity {
  followed = 0;
  glide = new Glide();
  recent = [];

  constructor(scene, layers) {
    Object.assign(this, { scene, layers, corners: [...scene.kerbs, ...scene.lines] });
    byId("track").onclick = (click) => {
      if (!this.cars || zooms.track.wasDragged) return;
      this.followed = nearestOf(this.cars.poses, this.whole.pointOf(click));
      layers.redraw();
    };
  }

  get time() { return this.cars?.t; }

  get isOver() { return this.time >= this.scene.seconds; }

  get verdict() {
    if (!this.isOver) return [];
    return [`${this.cars.counts.trips} of ${endedTrips(this.cars.counts)} trips completed`, true, "Press Reset to run it again."];
  }

  take({ cars }) {
    if (!cars) return;
    cars.poses.forEach(([x, y, yaw], number) => {
      const [lastX, lastY] = this.cars?.poses[number] ?? [Infinity];
      if (!(Math.hypot(x - lastX, y - lastY) < JUMP_M)) this.recent[number] = new RecentPoses();
      this.recent[number].add({ t: cars.t, x, y, yaw });
    });
    this.glide.to(cars.t);
    this.cars = cars;
  }

  drawCity(picture, cars, lights = "") {
    const { scene } = this;
    drawStreets(picture, scene, cars, this.followed);
    if (!lights || !this.layers.isOn("▬ traffic lights", ...Object.values(SIGNAL_PAINTS))) return;
    for (const [signal, paint] of Object.entries(SIGNAL_PAINTS)) {
      picture.segments(scene.stopLines.filter((_, i) => lights[i] === signal), paint, Math.max(2.5, 0.6 / picture.pixel));
    }
  }

  drawWhole({ lights }) {
    const { scene, followed } = this, { t = 0, poses = [], counts = {} } = this.cars ?? {};
    const whole = this.whole = zooms.track.apply(Scene.around(byId("track"), this.corners));
    this.drawCity(whole, poses, lights);
    showKey([["▮ moving", MOVING], ["▮ waiting", WAITING], ["▮ followed (click a car on the map)", FOLLOWED],
      scene.kerbs.length && ["— kerb", KERB], ["— centre line", LANE_LINE]]);
    if (!poses.length) return;
    whole.circle(poses[followed], 11, FOLLOWED, false);
    const ended = endedTrips(counts);
    showFigures([
      [`Time, of ${scene.seconds} s`, `${t.toFixed(1)} s`],
      [`Car ${followed}`, `${Math.abs(poses[followed][3]).toFixed(1)} m/s`],
      ["Moving", `${poses.filter((car) => car[3] > 1).length} of ${poses.length}`],
      ["Trips", counts.trips],
      ["Completed", ended ? `${(100 * counts.trips / ended).toFixed(1)} %` : "–"],
      countOf("Cars crashed", counts.collisions),
      countOf("Kerb hits", counts.kerb_hits),
      countOf("Time-outs", counts.timeouts),
    ]);
  }

  drawClose(live) {
    if (!this.cars) return;
    const { time } = this.glide, { followed } = this;
    const cars = this.recent.map((each, number) => [...poseAt(each.samples, time), this.cars.poses[number][3]]);
    const close = zooms.close.apply(new Scene(byId("close"), [cars[followed][0], cars[followed][1], 0], 60, 60));
    if (followed === 0) this.drawSenses(close, live);
    this.drawCity(close, cars, live.lights);
  }

  drawSenses(scene, { grid, plan }) {
    const { layers } = this, [poses] = this.recent;
    for (const [channel, words, paint] of grid && poses.at(grid.t) ? GRID_LAYERS : []) {
      if (!layers.isOn(words, paint)) continue;
      const rays = grid[channel].flatMap((range, i) => range === null ? []
        : [[grid.x, 0, grid.x + range * Math.cos(grid.bearings[i]), range * Math.sin(grid.bearings[i])]]);
      scene.within(poses.at(grid.t), () => scene.segments(rays, paint + "99", 1));
    }
    if (plan && poses.at(plan.t) && layers.isOn("━ route", ROUTE)) {
      scene.within(poses.at(plan.t), () => scene.lines([plan.points], ROUTE, 3));
    }
  }
}
