"""A picture of a rule base: its sets and its control surfaces."""

import numpy as np
from matplotlib.figure import Figure

from fsai_sim.controllers.fuzzy.inference import Inference
from fsai_sim.controllers.fuzzy.rule_base import SETS, RuleBase

_PAINTS = "#d6352b", "#e8b400", "#1a9850"
_POINTS = 81


def draw_rule_base(base: RuleBase) -> Figure:
    figure = Figure(figsize=(12, 8.5), layout="constrained")
    grid = figure.add_gridspec(3, 3, height_ratios=(1, 2, 2))
    # The last set may run far past the others, where nothing more changes.
    end = min(1.25 * max(base.sets.green[1], base.sets.yellow[-1]), base.corners[-1])
    values, axes = np.linspace(0, end, 10 * _POINTS), figure.add_subplot(grid[0, :])
    for name, paint, curve in zip(SETS, _PAINTS, base.sets.memberships(values), strict=True):
        axes.fill_between(values, curve, color=paint, alpha=0.45, label=name)
    axes.set(xlabel="input, in the units of the rule base", ylabel="membership", xlim=(0, end))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)

    infer, values = Inference(base), np.linspace(0, end, _POINTS)
    panels = [[figure.add_subplot(grid[row, column]) for column in range(3)] for row in (1, 2)]
    for column, name in enumerate(SETS):
        front = getattr(base.sets, name)[1]
        outputs = np.array([[infer(left, front, right)[:2] for right in values] for left in values])
        for row, (output, colours) in enumerate((("steer (left +)", "RdBu"), ("drive", "PiYG"))):
            axes = panels[row][column]
            mesh = axes.pcolormesh(values, values, outputs[..., row], cmap=colours, vmin=-1, vmax=1)
            axes.set(title=f"front {name} ({front:g})", xlabel="right", ylabel="left")
            if name == SETS[-1]:
                figure.colorbar(mesh, ax=panels[row], label=output)
    return figure
