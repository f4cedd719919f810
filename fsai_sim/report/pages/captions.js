// The title and the legend of a panel. They take room from its canvas, so they are set first.
const swatchOf = (paint) => element("span", { className: "swatch", style: `background: ${paint}` });

/** Says what the panel shows, and of which runs. */
function showTitle(id, words, runs) {
  const names = runs.map((run) => element("span", { className: "run-name" }, swatchOf(run.paint ?? paintOf(run)), run.name));
  byId(`${id}-title`).replaceChildren(`${words}: `, ...names);
}

/** Each entry is its words, and perhaps a symbol with its paint. */
function showLegend(id, entries) {
  byId(`${id}-legend`).replaceChildren(...entries.filter(Boolean).map(([words, symbol, paint]) =>
    element("span", {}, ...symbol ? [element("span", { style: `color: ${paint}` }, `${symbol} `)] : [], words)));
}
