"""Scores as pages/scores.html lays them out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fsai_sim.sim.results.score_types import SCORE_NAMES, Scores
from fsai_sim.sim.results.score_words import FORGOTTEN, caveat, score_named


class Scored(NamedTuple):
    who: str
    figures: Mapping[str, float]  # by the score's name
    slam: str | None
    clutter: int = 0


class Cell(NamedTuple):
    text: str
    note: str = ""
    is_unusual: bool = False


class ScoreTable(NamedTuple):
    stages: dict[str, int]  # how many columns each has
    headings: dict[str, str]  # by the score's name
    rows: list[tuple[str, list[Cell]]]


def score_table(scored: Sequence[Scored]) -> ScoreTable:
    """Without the rows and columns that would be empty."""
    names = [name for name in SCORE_NAMES if any(name in each.figures for each in scored)]
    return ScoreTable(
        Counter(name.partition(".")[0] for name in names),
        {name: score_named(name).heading for name in names},
        [
            (who, [_cell(name, figures.get(name), slam, clutter) for name in names])
            for who, figures, slam, clutter in scored
            if figures
        ],
    )


def scores_by_stage(
    scores: Scores | None, slam: str | None
) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each stage with its headings and cells, as the live view lists them."""
    stages: dict[str, list[tuple[str, str]]] = {}
    for name, value in (scores.by_name() if scores else {}).items():
        if (cell := _cell(name, value, slam)).note != FORGOTTEN:
            row = score_named(name).heading, cell.text
            stages.setdefault(name.partition(".")[0], []).append(row)
    return list(stages.items())


def _cell(name: str, value: float | None, slam: str | None, clutter: int = 0) -> Cell:
    if value is None:
        return Cell("-")
    text = f"{round(value, 1):g}" if name.endswith("_cones") else f"{value:.3f}"
    if note := caveat(name, slam):
        return Cell("-" if note == FORGOTTEN else text, note)
    score = score_named(name, clutter)
    if score.is_unusual(value):
        return Cell(text, f"usually {score.limit}", is_unusual=True)
    return Cell(text)
