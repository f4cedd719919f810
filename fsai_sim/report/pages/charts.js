// The traces, the g-g diagram and the limits.
const GRAVITY = 9.81, DEGREES = 180 / Math.PI;
const OPTIONS = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
const AXIS = { gridcolor: "#2b313a", zerolinecolor: "#4a5361", automargin: true };
// Plotly reads a few HTML tags in its labels.
const labelOf = (run) => run.name.replace(/[&<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);
const layoutOf = (height, rest) => ({
  height, paper_bgcolor: "#0000", plot_bgcolor: "#0000", margin: { l: 62, r: 6, t: 24, b: 44 },
  font: { color: "#c6cdd8", size: 13, family: "system-ui, sans-serif" },
  hoverlabel: { bgcolor: "#272d36", namelength: -1, font: { color: "#e8ecf2" } },
  showlegend: false, ...rest,
});
const hoverOf = (words) => `%{fullData.name}: ${words}<extra></extra>`;

// Each row is a title, a unit and its columns; each of those has a name, a factor and a dash.
const ROWS = [
  ["speed", "m/s", [["vx", "speed", 1], ["vx_cmd", "speed asked for", 1, "dot"]]],
  ["steering", "°", [["steer", "steering", DEGREES], ["steer_cmd", "steering asked for", DEGREES, "dot"]]],
  ["pedals", "%", [["throttle", "throttle", 100], ["brake", "brake", -100, "dot"]]],
  ["accel.", "m/s²", [["ax_cmd", "acceleration asked for", 1, "dot"]]],
  ["yaw rate", "rad/s", [["yaw_rate", "yaw rate", 1]]],
  ["cross-track error", "m", [["cross_track", "left of the planner's path by", 1]]],
  ["heading error", "°", [["heading_error", "heading left of the planner's path by", DEGREES],
    ["yaw_error", "estimated heading left of the true one by", DEGREES, "dot"]]],
  ["pose error", "m", [["pose_error", "pose error", 1]]],
];
const AXIS_TITLES = { t: "time (s)", progress: "distance along the centre line (m)", into: "distance from the line (m), with the corners' numbers" };

/** Each of `series` has a name, a paint and samples, and perhaps the time `lost`. */
function drawTraces(series, along, apexes = []) {
  const trace = ({ name, paint }, x, y, words, unit, dash) => ({
    x, y, mode: "lines", name: labelOf({ name }),
    line: { color: paint, width: dash ? 1.3 : 2, dash }, hovertemplate: hoverOf(`${words} %{y:.2f} ${unit}`),
  });
  const rows = [
    ["time lost", "s", series.filter((each) => each.lost).map((each) => ({ ...trace(each, ...each.lost, "lost", "s"), fill: "tozeroy" }))],
    ...ROWS.map(([title, unit, columns]) => [title, unit, series.flatMap((each) => columns
      .filter(([key]) => each.samples[key] && each.samples[along])
      .map(([key, words, factor, dash]) => trace(each, each.samples[along], each.samples[key].map((v) => v === null ? null : v * factor), words, unit, dash)))]),
  ].filter(([, , traces]) => traces.length);

  const has = (key) => series.some((each) => each.samples[key]);
  showTitle("traces", "Traces", series);
  showLegend("traces", [has("cross_track") && ["Cross-track and heading error are from the planner's path."],
    has("yaw_error") && ["The dotted heading error is the SLAM's."]]);
  const layout = layoutOf(undefined, {
    hovermode: "x", hoversubplots: "axis", grid: { rows: rows.length, columns: 1, ygap: 0.16 },
    margin: { l: 122, r: 6, t: 24, b: 44 },
    xaxis: { ...AXIS, title: { text: AXIS_TITLES[along] } },
    annotations: apexes.map((apex, i) => ({ x: apex[4], y: 0, yref: "paper", yanchor: "bottom", text: `${i + 1}`, showarrow: false, bgcolor: "#1c2026", font: { color: "#fff" } })),
  });
  const data = rows.flatMap(([title, unit, traces], row) => {
    const number = row ? row + 1 : "";
    layout[`yaxis${number}`] = { ...AXIS, tickfont: { size: 11 }, fixedrange: true };
    // A row is too low for a title that is turned.
    layout.annotations.push({ text: `${title.replace(/(?<=^.{7,}) /, "<br>")}<br>(${unit})`, font: { size: 12 }, showarrow: false, align: "left",
      xref: "paper", x: 0, xanchor: "left", xshift: -122, yref: `y${number} domain`, y: 0.5 });
    return traces.map((each) => ({ ...each, yaxis: `y${row + 1}` }));
  });
  return Plotly.react("traces", data, layout, OPTIONS);
}

function drawGg(runs) {
  showTitle("gg", "g-g diagram", runs);
  const data = runs.map((run) => ({
    x: run.samples.ay.map((value) => value / GRAVITY), y: run.samples.ax.map((value) => value / GRAVITY),
    name: labelOf(run), hovertemplate: hoverOf("%{x:.2f} g lateral, %{y:.2f} g longitudinal"), mode: "markers",
    marker: { color: paintOf(run), size: 4, opacity: 0.45 },
  }));
  for (const trace of data) {  // each point is an element of the page
    const stride = Math.ceil(trace.x.length / 2500);
    for (const axis of "xy") trace[axis] = trace[axis].filter((_, i) => i % stride === 0);
  }
  const grip = runs.find((run) => run.grip)?.grip;
  Plotly.newPlot("gg", data, layoutOf(440, {
    xaxis: { ...AXIS, title: { text: `lateral (g)${grip ? "; the circle is the tyres' limit" : ""}` }, autorange: "reversed" },
    yaxis: { ...AXIS, title: { text: "longitudinal (g)" }, scaleanchor: "x" },
    shapes: grip ? [{ type: "circle", x0: -grip, x1: grip, y0: -grip, y1: grip, line: { color: "#98a2b3", dash: "dot" } }] : [],
  }), OPTIONS);
}

function drawLimits(runs) {
  showTitle("limits", "Time at each limit", runs);
  Plotly.newPlot("limits", runs.map((run) => ({
    type: "bar", orientation: "h", y: run.limits.map((row) => row[0]), x: run.limits.map((row) => row[1]),
    name: labelOf(run), marker: { color: paintOf(run) }, hovertemplate: hoverOf("%{x:.2f} s at %{y}"),
    texttemplate: "%{x:.1f} s", textposition: "outside", cliponaxis: false,
  })), layoutOf(440, {
    margin: { r: 60, t: 30, b: 44 }, xaxis: { ...AXIS, title: { text: "seconds" }, rangemode: "nonnegative" },
    yaxis: { ...AXIS, autorange: "reversed", ticksuffix: "  " },
  }), OPTIONS);
}
