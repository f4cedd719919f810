// The city in the live view. The first car's grid and route are the only ones on a topic.
const GRID_LAYERS = [["kerb", "— kerbs", "#7d8ba1"], ["waypoint", "— waypoints", "#4ade80"], ["car", "— cars", "#fb7185"]];

class LiveCity {
  followed = 0;
  glide = new Glide();
  recent = [];

  constructor(scene, layers) {
    Object.assign(this, { scene, layers, corners: [...scene.kerbs, ...scene.lines] });
    byId("track").onclick = (click) => {
      if (this.cars) this.followed = nearestOf(this.cars.poses, this.whole.pointOf(click));
      layers.redraw();
    };
  }

  get time() { return this.cars?.t; }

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

  drawWhole() {
    const { scene, followed } = this, { t = 0, poses = [], counts = {} } = this.cars ?? {};
    const whole = this.whole = Scene.around(byId("track"), this.corners);
    drawStreets(whole, scene, poses, followed);
    whole.legend([["▬ moving", MOVING], ["▬ waiting", WAITING], ["click a car to follow it", "#98a2b3"]]);
    if (!poses.length) return;
    whole.circle(poses[followed], 11, FOLLOWED, false);
    const ended = Object.values(counts).reduce((a, b) => a + b), bad = (count) => [count, count ? "bad" : ""];
    fill("figures", [
      [`Time, of ${scene.seconds} s`, `${t.toFixed(1)} s`],
      [`Car ${followed}`, `${Math.abs(poses[followed][3]).toFixed(1)} m/s`],
      ["Moving", `${poses.filter((car) => car[3] > 1).length} of ${poses.length}`],
      ["Trips", counts.trips],
      ["Completed", ended ? `${(100 * counts.trips / ended).toFixed(1)} %` : "–"],
      ["Collisions", ...bad(counts.collisions)],
      ["Kerb hits", ...bad(counts.kerb_hits)],
      ["Time-outs", ...bad(counts.timeouts)],
    ]);
  }

  drawClose(live) {
    if (!this.cars) return;
    const { time } = this.glide, { followed } = this;
    const cars = this.recent.map((each, number) => [...poseAt(each.samples, time), this.cars.poses[number][3]]);
    const close = new Scene(byId("close"), [cars[followed][0], cars[followed][1], 0], 60, 60);
    if (followed === 0) this.drawSenses(close, live);
    drawStreets(close, this.scene, cars, followed);
  }

  drawSenses(scene, { grid, plan }) {
    const { layers } = this, [poses] = this.recent;
    for (const [channel, words, paint] of grid && poses.at(grid.t) ? GRID_LAYERS : []) {
      if (!layers.isOn(words, paint)) continue;
      const rays = grid[channel].flatMap((range, i) => range === null ? []
        : [[grid.x, 0, grid.x + range * Math.cos(grid.bearings[i]), range * Math.sin(grid.bearings[i])]]);
      scene.within(poses.at(grid.t), () => scene.segments(rays, paint + "99", 1));
    }
    if (plan && poses.at(plan.t) && layers.isOn("━ route", PLAN)) {
      scene.within(poses.at(plan.t), () => scene.lines([plan.points], PLAN, 3));
    }
  }
}
