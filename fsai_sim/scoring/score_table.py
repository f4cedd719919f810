"""Scores as pages/scores.html lays them out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fsai_sim.sim.results.score_types import SCORE_NAMES, Scores

_HEADINGS = {
    "recall": "Recall",
    "precision": "Precision",
    "colour_accuracy": "Right colour",
    "position_rms_m": "Position RMS (m)",
    "pose_rms_m": "Pose RMS (m)",
    "map_rms_m": "Map RMS (m)",
    "map_rms_aligned_m": "Aligned (m)",
    "missing_cones": "Missing cones",
    "false_cones": "False cones",
    "off_lane_share": "Share off the lane",
    "cross_track_rms_m": "Cross-track RMS (m)",
    "step_ms": "Step (ms)",
}


class ScoreTable(NamedTuple):
    stages: dict[str, int]  # how many columns each has
    headings: dict[str, str]  # by the score's name
    rows: list[tuple[str, list[str]]]


def score_table(scored: Sequence[tuple[str, Mapping[str, float]]]) -> ScoreTable:
    """Without the rows and columns that would be empty."""
    names = [name for name in SCORE_NAMES if any(name in figures for _, figures in scored)]
    return ScoreTable(
        Counter(name.partition(".")[0] for name in names),
        {name: _HEADINGS[name.partition(".")[2]] for name in names},
        [
            (who, [_cell(name, figures.get(name)) for name in names])
            for who, figures in scored
            if figures
        ],
    )


def scores_by_stage(scores: Scores | None) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each stage with its headings and cells, as the live view lists them."""
    return [
        (stage, [(_HEADINGS[name], _cell(name, value)) for name, value in figures.items()])
        for stage, figures in (scores.by_stage() if scores else {}).items()
    ]


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{round(value, 1):g}" if name.endswith("_cones") else f"{value:.3f}"
