"""How a search went, and which settings mattered."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsai_sim.experiments.sweep.plot import plain
from fsai_sim.experiments.sweep.rows import label_of
from fsai_sim.experiments.tune.parameters import Parameter
from fsai_sim.experiments.tune.trials import Trial, best_of
from fsai_sim.experiments.tune.verdict import Verdict

_SHOWN = 12  # settings
_COLUMNS = 4
_START, _WINNER, _TRIAL = "tab:orange", "tab:green", "tab:blue"


def draw_search(
    parameters: list[Parameter],
    trials: list[Trial],
    importances: dict[str, float],
    verdict: Verdict,
) -> Figure:
    shown = sorted(parameters, key=lambda each: -importances.get(each.name, 0))[:_SHOWN]
    rows = math.ceil(len(shown) / _COLUMNS)
    figure = Figure(figsize=(14, 4 + 2.7 * rows), layout="constrained")
    halves = figure.add_gridspec(2, 1, height_ratios=[4, 2.7 * rows])
    top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    history, ranking, held_back = top.subplots(1, 3)
    _draw_trials(history, trials, [each.number for each in trials])
    complete = [each.cost if each.state == "complete" else math.inf for each in trials]
    history.step(range(len(trials)), np.minimum.accumulate(complete), where="post", color=_WINNER)
    history.set(title="The search", xlabel="trial", ylabel="cost")
    history.legend(fontsize="small")
    ranking.barh(range(len(shown)), [importances.get(each.name, 0) for each in shown])
    ranking.set_yticks(range(len(shown)), [_short(each.name) for each in shown])
    ranking.invert_yaxis()
    ranking.set(title="What mattered", xlabel="share" if importances else "too few trials to tell")
    _draw_verdict(held_back, verdict)
    for index, each in enumerate(shown):
        axes = bottom.add_subplot(rows, _COLUMNS, index + 1)
        _draw_trials(axes, trials, [t.point.get(each.name, each.start_position) for t in trials])
        axes.set(xlabel=_short(each.name), ylabel="" if index % _COLUMNS else "cost")
        if each.span is None:
            axes.set_xticks(each.samples, [_short(label_of(choice)) for choice in each.choices])
        elif each.span.log:
            axes.set_xscale("log")
            ticks = [each.at(share) for share in np.linspace(0, 1, 5)]
            axes.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
            axes.minorticks_off()
    return figure


def _draw_trials(axes: Axes, trials: list[Trial], positions: Sequence[float | None]) -> None:
    best = best_of(trials)
    # Failures would flatten the differences that count, so they sit along the top.
    ceiling = max(1.25 * best.cost, 1.1 * trials[0].cost)
    below = [each for each in trials if each.cost <= ceiling]
    for label, chosen, marker, colour, size in (
        ("off the scale", [each for each in trials if each.cost > ceiling], "^", "0.6", 4),
        ("pruned", [each for each in below if each.state != "complete"], "o", "0.6", 4),
        ("complete", [each for each in below if each.state == "complete"], "o", _TRIAL, 4),
        ("start", trials[:1], "s", _START, 8),
        ("winner", [best], "*", _WINNER, 14),
    ):
        x = np.array([positions[each.number] for each in chosen], dtype=float)
        costs = [min(each.cost, ceiling) for each in chosen]
        axes.plot(x, costs, marker, color=colour, markersize=size, label=label)
    axes.grid(color="0.9")


def _draw_verdict(axes: Axes, verdict: Verdict) -> None:
    races = np.arange(1, len(verdict.start.costs) + 1)
    axes.vlines(races, verdict.start.costs, verdict.winner.costs, color="0.8")
    axes.plot(races, verdict.start.costs, "s", color=_START)
    axes.plot(races, verdict.winner.costs, "*", color=_WINNER, markersize=10)
    axes.locator_params(axis="x", integer=True)
    title = f"Held back: from {verdict.start.cost:.3f} to {verdict.winner.cost:.3f}"
    axes.set(title=title, xlabel="race", ylabel="cost")


def _short(name: str) -> str:
    name = name.replace("tuning.", "")
    return plain(name if len(name) <= 32 else f"{name[:31]}…")
