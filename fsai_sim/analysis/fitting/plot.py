"""Measured against predicted."""

import numpy as np
from matplotlib.figure import Figure

from fsai_sim.analysis.fitting.fit import Fit
from fsai_sim.analysis.fitting.log import MAX_GAP_S, Log

_LABELS = {
    "yaw_rate": "yaw rate (rad/s)",
    "vy": "vy (m/s)",
    "ay": "ay (m/s²)",
    "vx": "vx from the pedals (m/s)",
    "ax": "ax (m/s²)",
}


def draw_fit(log: Log, fit: Fit) -> Figure:
    count = len(fit.traces) + 1
    figure = Figure(figsize=(12, 0.6 + 2.1 * count), layout="constrained")
    first, errors, *others = figure.subplots(count, sharex=True)
    for axes, (name, trace) in zip([first, *others], fit.traces.items(), strict=True):
        breaks = np.flatnonzero(np.diff(trace.t) > MAX_GAP_S) + 1  # where the car stood
        t, measured, predicted = (np.insert(each, breaks, np.nan) for each in trace)
        axes.plot(t, measured, color="0.6", linewidth=2, label="measured")
        axes.plot(t, predicted, color="C0", linewidth=0.9, label="fitted model")
        axes.set_ylabel(_LABELS[name])
    t, measured, predicted = fit.traces["yaw_rate"]
    kinematic = log.kinematic_yaw_rate(fit.vehicle.wheelbase_m, t)
    errors.plot(t, kinematic - measured, color="C1", linewidth=0.7, label="kinematic model")
    errors.plot(t, predicted - measured, color="C0", linewidth=0.9, label="fitted model")
    errors.set_ylabel("its error (rad/s)")
    for axes in (first, errors):
        axes.legend(loc="upper right", ncols=2)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    figure.axes[-1].set_xlabel("time into the log (s)")
    return figure
