// Ties the panels to one clock, and drops those that have no data.
const LEAD_S = 0.5, REFERENCE_PAINT = "#e8ecf2";
const CHOICES = ["run", "axis", "reference-run", "reference-lap", "pace"];
const having = (...keys) => RUNS.filter((run) => keys.every((key) => run.samples[key]));
const driven = having("t");
let chosen, reference, overview, player, shown = {};

function dropUnless(wanted, ...ids) {
  if (!wanted) for (const id of ids) byId(id).remove();
  return wanted;
}

const lapAt = (time) => indexAt(chosen.laps.startsS, time);

/** The traces of every run, or of the lap that is playing and its reference. */
function showTraces() {
  const axis = byId("axis").value;
  const seriesOf = (run) => ({
    name: run.name, paint: paintOf(run), lost: axis === "progress" && run.lost,
    samples: { ...run.samples, t: run.samples.t.map((time) => timeIn(chosen, run, time)) },
  });
  if (axis !== "lap") {
    shown = { samples: chosen.samples, along: axis };
    return drawTraces(driven.map(seriesOf), axis);
  }
  const lap = lapAt(player.time), theirs = reference.lapFor(lap);
  const lapOf = (run, number, paint) => ({ name: `${run.name}, ${lapName(run, number)}`, paint, samples: lapSamples(run, number) });
  const series = [lapOf(chosen, lap, paintOf(chosen))];
  if (theirs !== undefined && !(reference.run === chosen && theirs === lap)) {
    series.push(lapOf(reference.run, theirs, reference.run === chosen ? REFERENCE_PAINT : paintOf(reference.run)));
    series[0].lost = lostAlong(series[0].samples, series[1].samples);
  }
  shown = { samples: series[0].samples, along: "into", lap };
  return drawTraces(series, "into", chosen.laps.apexes);
}

function placeCursor(time) {
  const axis = byId("traces")._fullLayout?.xaxis, along = shown.samples?.[shown.along];
  const pixel = axis && along ? axis.l2p(along[indexAt(shown.samples.t, time)]) : -1;
  byId("cursor").hidden = !(pixel >= 0 && pixel <= axis._length);
  byId("cursor").style.left = `${axis?._offset + pixel}px`;
}

function draw(time) {
  if (!byId("track").clientWidth || !byId("track").clientHeight) return;  // as while it is printed
  const others = chosen.overlaid ? driven.filter((run) => run !== chosen && run.overlaid) : [];
  if (overview?.run !== chosen || overview.size !== Overview.size()) {
    overview = new Overview(chosen, others);
    captionReplay(chosen);
    drawSlam(chosen);
    drawDrive(chosen);
  }
  overview.draw(time);
  drawReplay(chosen, others, time);
  if (shown.lap !== undefined && shown.lap !== lapAt(time)) showTraces();
  placeCursor(time);
}

function offer(id, options, wanted) {
  byId(id).replaceChildren(...options.map(([value, words]) => new Option(words, value)));
  byId(id).value = options.some(([value]) => `${value}` === wanted) ? wanted : options[0][0];
  return byId(id).value;
}

/** By default against the same lap of another run, or else against its own best. */
function chooseReference(wantedRun, wantedLap) {
  const peers = chosen.laps?.sectors.length ? peersOf(chosen).sort((a, b) => (a === chosen) - (b === chosen)) : [];
  const lapOption = byId("axis").querySelector("[value=lap]");
  byId("compare").hidden = lapOption.disabled = !(peers.length > 1 || peers[0]?.laps.sectors.length > 1);
  if (lapOption.disabled) {
    if (lapOption.selected) byId("axis").selectedIndex = 0;
    return;
  }
  const run = RUNS[offer("reference-run", peers.map((peer) => [RUNS.indexOf(peer), peer.name]), wantedRun)];
  reference = new Reference(run, offer("reference-lap", Reference.choices(run, chosen), wantedLap));
  byId("compared").textContent = chosen.name;
  fillCorners(chosen, reference, (time) => {
    byId("axis").value = "lap";
    showMoment(time);
    showTraces();
  });
}

function choose(run, time, wantedRun, wantedLap) {
  [chosen, shown] = [run, {}];
  byId("run").value = RUNS.indexOf(run);
  player.span(run.samples.t[0], run.samples.t.at(-1));
  byId("hits").replaceChildren(...run.events.map(({ t, text, kind }) =>
    element("button", { className: kind === "event" ? "" : "bad", onclick: () => showMoment(t - LEAD_S) }, text)));
  chooseReference(wantedRun, wantedLap);
  player.seek(time ?? run.samples.t[Math.max(run.samples.lap?.indexOf(1) ?? 0, 0)]);
  return showTraces();
}

function showMoment(time) {
  player.play(false);
  player.seek(time);
  byId("cockpit").scrollIntoView({ block: "nearest" });
}

/** In the address, so that Back, a reload and a shared link all show the same. */
function remember() {
  const choices = CHOICES.map((id) => [id, byId(id).value]);
  history.replaceState(null, "", `#${new URLSearchParams([...choices, ["time", player.time.toFixed(2)]])}`);
}

function recall() {
  const given = new URLSearchParams(location.hash.slice(1)), time = parseFloat(given.get("time"));
  for (const id of ["axis", "pace"]) {
    const options = [...byId(id).options];
    (options.find((each) => each.value === given.get(id)) ?? options.find((each) => each.defaultSelected) ?? options[0]).selected = true;
  }
  const run = driven.find((each) => `${RUNS.indexOf(each)}` === given.get("run")) ?? slowerOfPair(driven[0]);
  return choose(run, Number.isFinite(time) ? time : undefined, given.get("reference-run"), given.get("reference-lap"));
}

async function main() {
  const limited = RUNS.filter((run) => run.limits.length), coned = RUNS.find((run) => run.cones);
  if (dropUnless(having("ax", "ay").length, "gg-panel")) drawGg(having("ax", "ay"));
  if (dropUnless(limited.length, "limits-panel")) drawLimits(limited);
  dropUnless(driven.some((run) => run.map), "map-panel");
  dropUnless(driven.some((run) => run.estimate), "pose-panel");
  dropUnless(driven.some((run) => run.drive?.cones.length), "paths-panel");
  dropUnless(driven.some((run) => run.drive?.firstPath.length), "laps-panel");
  if (!dropUnless(driven.length, "replay-panel", "controls", "traces-panel", "compare")) {
    if (!dropUnless(coned, "cockpit")) return;
    byId("track-panel").style.gridArea = "1 / 1 / -1 / -1";
    new Overview(coned, []);
    return;
  }
  for (const run of RUNS) run.viewTimes = run.views.map((view) => view.t);
  RUNS.forEach((run, i) => { byId("run").options[i].disabled = !run.samples.t; });
  if (!having("progress").length) byId("axis").options[0].remove();
  player = new Player(draw);
  const traces = await recall();

  byId("axis").onchange = showTraces;
  byId("run").onchange = ({ target }) => choose(RUNS[target.value], timeIn(RUNS[target.value], chosen, player.time));
  byId("reference-run").onchange = byId("reference-lap").onchange = ({ target }) =>
    choose(chosen, player.time, byId("reference-run").value, target.id === "reference-lap" ? target.value : undefined);
  byId("track").onclick = (click) => player.seek(overview.timeAt(click, player.time));
  for (const button of document.querySelectorAll(".dnf button, .diagnosis button")) {
    button.onclick = () => { choose(RUNS[button.dataset.run]); showMoment(button.dataset.time - LEAD_S); };
  }
  traces.on("plotly_afterplot", () => placeCursor(player.time));
  traces.on("plotly_click", ({ points }) => {
    const along = shown.samples[shown.along];
    if (along) player.seek(shown.samples.t[indexAt(along, points[0].x)]);
  });
  for (const kind of ["change", "click"]) addEventListener(kind, remember);
  addEventListener("hashchange", recall);
  addEventListener("pageshow", ({ persisted }) => persisted && recall());
  new ResizeObserver(() => player.seek(player.time)).observe(byId("track-panel"));
  new ResizeObserver(() => Plotly.Plots.resize("traces")).observe(byId("plots"));
}

main().then(() => { document.body.dataset.ready = ""; });
