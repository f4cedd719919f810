// The whole track: drawn once for each run and size, and copied for each frame.
const MARKS = { "off course": ["△", "#fbbf24"], "unsafe stop": ["□", "#fbbf24"], DNF: ["✕", HIT],
  failure: ["✕", HIT], lost: ["?", HIT], "no lane": ["△", "#fbbf24"], event: ["◆", EVENT] };
const CLICK_PIXELS = 12, LABEL_PIXELS = 13;

/** The nearest place, outwards if it can be, where a corner's number is clear of all that is `taken`. */
function placeForLabel(scene, [x, y, dx, dy], taken) {
  const room = LABEL_PIXELS * scene.pixel, outwards = Math.atan2(dy, dx);
  const isClear = (place) => Math.abs(place[0] - scene.centre[0]) < scene.width / 2 * scene.pixel - room / 1.5
    && Math.abs(place[1] - scene.centre[1]) < scene.height / 2 * scene.pixel - room / 1.5
    && taken.every((point) => Math.hypot(point[0] - place[0], point[1] - place[1]) > room);
  const places = [1, 1.3, 1.6, 2, 2.5, 3].flatMap((reach) => [0, 0.5, -0.5, 1, -1, 1.5, -1.5, 2.3, -2.3, Math.PI].map((turn) =>
    [x + (2 + reach * room) * Math.cos(outwards + turn), y + (2 + reach * room) * Math.sin(outwards + turn)]));
  return places.find(isClear);
}

class Overview {
  constructor(run, others) {
    const canvas = byId("track"), path = run.samples.t ? pathOf(run) : [];
    const speeds = run.samples.vx ?? [], top = speeds.reduce((a, b) => Math.max(a, b), 1);
    const marked = run.events.filter(({ kind }) => MARKS[kind]);
    showTitle("track", "Driven line", [run]);
    showLegend("track", [
      ...(speeds.length ? [0, 0.5, 1] : []).map((share) => [`${(share * top).toFixed(0)} m/s`, "▬", speedPaint(share)]),
      run.hits.length && ["cone", "◎", HIT],
      ...[...new Set(marked.map(({ kind }) => kind))].map((kind) => [kind, ...MARKS[kind]]),
      ...others.map((other) => [other.name, "●", paintOf(other)]),
    ]);
    const cones = run.cones ?? run.drive?.cones ?? [], scene = this.scene = Scene.around(canvas, [...cones, ...path]);
    Object.assign(this, { run, others, path, size: Overview.size() });
    drawTrack(scene, run, Infinity, canvas.clientHeight < 400 ? 1.6 : 2.5);
    for (const cone of run.drive?.cones ?? []) scene.circle(cone, 1.6, CONE_PAINTS[cone[2]]);
    for (const other of others) scene.lines([pathOf(other)], paintOf(other), 1.5);
    drawDrivenLine(scene, path, speeds.length ? speeds : path.map(() => 0), top);
    const taken = [...cones.length ? cones : path];
    run.laps?.apexes.forEach((apex, i) => {
      const place = placeForLabel(scene, apex, taken);
      if (!place) return;
      scene.label(i + 1, place, "#fff");
      taken.push(place);
    });
    for (const { t, kind } of marked) scene.label(MARKS[kind][0], poseAt(run.samples, t), MARKS[kind][1]);
    this.picture = scene.pen.getImageData(0, 0, canvas.width, canvas.height);
    this.moments = [
      ...run.hits.map(([t, cone]) => [t, run.cones[cone]]),
      ...marked.map(({ t }) => [t, poseAt(run.samples, t)]),
    ];
  }

  static size() { return `${byId("track").clientWidth} ${byId("track").clientHeight}`; }

  draw(time) {
    this.scene.pen.putImageData(this.picture, 0, 0);
    for (const run of [...this.others, this.run]) {
      const pose = poseAt(run.samples, timeIn(run, this.run, time));
      this.scene.circle(pose, 7, "#fff");
      this.scene.circle(pose, 5, paintOf(run));
    }
  }

  /** A marked moment's own time; or else of that place, in the lap that is shown if it passes there. */
  timeAt(click, now) {
    const [x, y] = this.scene.pointOf(click), { t, lap } = this.run.samples;
    const gap = (point) => Math.hypot(point[0] - x, point[1] - y), near = CLICK_PIXELS * this.scene.pixel;
    const [moment] = this.moments.filter(([, at]) => gap(at) < near).sort((a, b) => gap(a[1]) - gap(b[1]));
    if (moment) return moment[0] - LEAD_S;
    const shown = lap?.[indexAt(t, now)];
    const costs = this.path.map((point, i) => gap(point) + (lap?.[i] === shown ? 0 : Math.max(near, 3)));
    return t[costs.indexOf(costs.reduce((a, b) => Math.min(a, b)))];
  }
}
