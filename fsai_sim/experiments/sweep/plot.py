"""Lap time and cone hits against the first axis of each experiment."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from fsai_sim.experiments.sweep.rows import Row


def draw_experiments(rows: list[Row], varied: list[str]) -> Figure:
    figure = Figure(figsize=(4.2 * len(varied), 7.5), layout="constrained")
    grid = figure.subplots(3, len(varied), sharex="col", sharey="row", squeeze=False)
    for axis, column in zip(varied, grid.T, strict=True):
        lines: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            if axis in row.labels:
                others = {name: label for name, label in row.labels.items() if name != axis}
                lines[replace(row, labels=others).entrant][row.labels[axis]].append(row)
        for name, points in lines.items():
            figures = np.array([_figures(own) for own in points.values()]).T
            for axes, values in zip(column, figures, strict=True):
                axes.plot(list(map(plain, points)), values, "o-", label=plain(name))
                axes.grid(color="0.9")
        column[-1].set_xlabel(plain(axis))
    titles = "best lap, median of finishers (s)", "cones hit, mean", "finished (%)"
    for axes, title in zip(grid[:, 0], titles, strict=True):
        axes.set_ylabel(title)
    grid[0, 0].legend(frameon=False)
    return figure


def _figures(rows: list[Row]) -> tuple[float, float, float]:
    laps = [lap for row in rows if (lap := row.outcome.best_lap_s)]
    cones = float(np.mean([row.outcome.cones_hit for row in rows]))
    finished = float(np.mean([row.outcome.is_finished for row in rows]))
    return float(np.median(laps)) if laps else math.nan, cones, 100 * finished


def plain(text: str) -> str:
    return text.replace("$", r"\$")  # or matplotlib reads it as mathematics
