// The traces, the g-g diagram and the limits.
const GRAVITY = 9.81, DEGREES = 180 / Math.PI;
const OPTIONS = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
const AXIS = { gridcolor: "#2b313a", zerolinecolor: "#4a5361", automargin: true };
// Plotly reads a few HTML tags in its labels.
const labelOf = (run) => run.name.replace(/[&<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);
const layoutOf = (height, rest) => ({
  height, paper_bgcolor: "#0000", plot_bgcolor: "#0000", margin: { l: 70, r: 10, t: 30, b: 44 },
  font: { color: "#c6cdd8", size: 15, family: "system-ui, sans-serif" }, hoverlabel: { bgcolor: "#272d36" },
  showlegend: RUNS.length > 1, legend: { orientation: "h", y: 1, yanchor: "bottom" }, ...rest,
});

const ROWS = [
  ["speed<br>(m/s)", [["vx", 1]]],
  ["steering<br>(°)", [["steer", DEGREES], ["steer_cmd", DEGREES, "dot"]]],
  ["throttle, brake<br>(%)", [["throttle", 100], ["brake", -100, "dot"]]],
  ["yaw rate<br>(rad/s)", [["yaw_rate", 1]]],
];

function drawTraces(runs, along) {
  const trace = (run, x, y, text, dash) => ({
    x, y, mode: "lines", name: labelOf(run), legendgroup: labelOf(run), showlegend: text === "vx",
    line: { color: paintOf(run), width: dash ? 1.3 : 2, dash }, hovertemplate: `${text} %{y:.2f}<extra></extra>`,
  });
  const rows = ROWS.map(([title, columns]) => [title, runs.flatMap((run) => columns
    .filter(([key]) => run.samples[key] && run.samples[along])
    .map(([key, factor, dash]) => trace(run, run.samples[along], run.samples[key].map((v) => v * factor), key, dash)))]);
  const compared = along === "progress" ? runs.filter((run) => run.lost) : [];
  rows.unshift(["time lost to<br>the first run (s)", compared.map((run) => ({ ...trace(run, ...run.lost, "lost"), fill: "tozeroy" }))]);
  rows.push(["pose error<br>(m)", runs.filter((run) => run.estimate?.[along])
    .map((run) => trace(run, run.estimate[along], run.estimate.error, "pose error"))]);

  const shown = rows.filter(([, traces]) => traces.length);
  const layout = layoutOf(150 * shown.length + 70, {
    hovermode: "x", hoversubplots: "axis", grid: { rows: shown.length, columns: 1, ygap: 0.12 },
    xaxis: { ...AXIS, title: { text: along === "t" ? "time (s)" : "distance along the centre line (m)" } },
  });
  const data = shown.flatMap(([text, traces], row) => {
    layout[`yaxis${row ? row + 1 : ""}`] = { ...AXIS, title: { text, font: { size: 14 } }, fixedrange: true };
    return traces.map((each) => ({ ...each, yaxis: `y${row + 1}` }));
  });
  return Plotly.react("traces", data, layout, OPTIONS);
}

function drawGg(runs) {
  const data = runs.map((run) => ({
    x: run.samples.ay.map((value) => value / GRAVITY), y: run.samples.ax.map((value) => value / GRAVITY),
    name: labelOf(run), hoverinfo: "skip", mode: "markers",
    marker: { color: paintOf(run), size: 4, opacity: 0.45 },
  }));
  for (const trace of data) {  // each point is an element of the page
    const stride = Math.ceil(trace.x.length / 2500);
    for (const axis of "xy") trace[axis] = trace[axis].filter((_, i) => i % stride === 0);
  }
  const grip = runs[0].grip;
  Plotly.newPlot("gg", data, layoutOf(440, {
    xaxis: { ...AXIS, title: { text: "lateral (g); the circle is the tyres' limit" }, autorange: "reversed" },
    yaxis: { ...AXIS, title: { text: "longitudinal (g)" }, scaleanchor: "x" },
    shapes: [{ type: "circle", x0: -grip, x1: grip, y0: -grip, y1: grip, line: { color: "#98a2b3", dash: "dot" } }],
  }), OPTIONS);
}

function drawLimits(runs) {
  Plotly.newPlot("limits", runs.map((run) => ({
    type: "bar", orientation: "h", y: run.limits.map((row) => row[0]), x: run.limits.map((row) => row[1]),
    name: labelOf(run), marker: { color: paintOf(run) }, hoverinfo: "skip",
    texttemplate: "%{x:.1f} s", textposition: "outside", cliponaxis: false,
  })), layoutOf(440, {
    margin: { r: 60, t: 30, b: 44 }, xaxis: { ...AXIS, title: { text: "seconds" }, rangemode: "nonnegative" },
    yaxis: { ...AXIS, autorange: "reversed", ticksuffix: "  " },
  }), OPTIONS);
}
