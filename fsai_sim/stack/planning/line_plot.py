"""A racing line as a picture and as a table."""

import numpy as np
from matplotlib.figure import Figure

from fsai_sim.stack.speed_profile import Line
from fsai_sim.track.model import Track
from fsai_sim.track.plot import draw_track


def draw_line(track: Track, line: Line) -> Figure:
    figure = draw_track(track)
    axes = figure.axes[0]
    x, y = line.route.points.T
    dots = axes.scatter(x, y, c=line.speeds, s=7, cmap="turbo", zorder=3)
    figure.colorbar(dots, label="speed (m/s)", shrink=0.7)
    return figure


def line_csv(line: Line) -> str:
    stations = np.arange(len(line.speeds)) * line.route.spacing
    table = np.column_stack([stations, line.route.points, *line[1:]])
    rows = (",".join(f"{value:.4f}" for value in row) for row in table)
    return "\n".join(["s,x,y,heading,curvature,speed", *rows, ""])
