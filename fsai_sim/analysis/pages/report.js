// Ties the panels to one clock, and drops those that have no data.
const having = (key) => RUNS.filter((run) => run.samples[key]);
const driven = having("t");
let chosen, overview;

function dropUnless(wanted, ...ids) {
  if (!wanted) for (const id of ids) byId(id).remove();
  return wanted;
}

function placeCursor(time) {
  const axis = byId("traces")._fullLayout?.xaxis, along = chosen.samples[byId("axis").value];
  const pixel = axis && along ? axis.l2p(along[indexAt(chosen.samples.t, time)]) : -1;
  byId("cursor").hidden = !(pixel >= 0 && pixel <= axis._length);
  byId("cursor").style.left = `${axis?._offset + pixel}px`;
}

function draw(time) {
  const others = chosen.overlaid ? driven.filter((run) => run !== chosen && run.overlaid) : [];
  if (overview?.run !== chosen || overview.width !== byId("track").clientWidth) {
    overview = new Overview(chosen, others);
    drawSlam(chosen);
  }
  overview.draw(time);
  drawReplay(chosen, others, time);
  placeCursor(time);
}

function choose(run, player) {
  chosen = run;
  byId("run").value = RUNS.indexOf(run);
  player.span(run.samples.t[0], run.samples.t.at(-1));
  byId("hits").replaceChildren(...run.hits.slice(0, 20).map(([time]) => Object.assign(
    document.createElement("button"),
    { textContent: `cone at ${time.toFixed(1)} s`, className: "bad", onclick: () => player.seek(time - 0.5) })));
  player.seek(player.time || run.samples.t[Math.max(run.samples.lap?.indexOf(1) ?? 0, 0)]);
}

async function main() {
  const limited = RUNS.filter((run) => run.limits.length), coned = RUNS.find((run) => run.cones);
  if (dropUnless(having("ax").length, "gg-panel")) drawGg(having("ax"));
  if (dropUnless(limited.length, "limits-panel")) drawLimits(limited);
  dropUnless(driven.some((run) => run.map), "map-panel");
  dropUnless(driven.some((run) => run.estimate), "pose-panel");
  if (!dropUnless(driven.length, "replay-panel", "controls", "traces-panel")) {
    if (dropUnless(coned, "track-panel")) new Overview(coned, []);
    return;
  }
  for (const run of RUNS) run.viewTimes = run.views.map((view) => view.t);
  RUNS.forEach((run, i) => { byId("run").options[i].disabled = !run.samples.t; });
  const player = new Player(draw), axis = byId("axis");
  if (!having("progress").length) axis.options[0].remove();
  const traces = await drawTraces(driven, axis.value);
  choose(driven[0], player);

  axis.onchange = () => drawTraces(driven, axis.value);
  byId("run").onchange = (event) => choose(RUNS[event.target.value], player);
  byId("track").onclick = (click) => player.seek(overview.timeAt(click));
  traces.on("plotly_afterplot", () => placeCursor(player.time));
  traces.on("plotly_click", ({ points }) => {
    const along = chosen.samples[axis.value];
    if (along) player.seek(chosen.samples.t[indexAt(along, points[0].x)]);
  });
}

main().then(() => { document.body.dataset.ready = ""; });
