"""The scores in plain words, and which of them are out of the usual."""

import math
from typing import NamedTuple

from fsai_sim.inputs.stage_names import BUNDLED_STAGES, FORGETTING_SLAMS, STAGE_WORDS
from fsai_sim.sim.results.score_types import Scores

FORGOTTEN = "forgets on purpose"
_MISSING_CONES, _FALSE_CONES = "slam.missing_cones", "slam.false_cones"
_FALSE_BESIDE_CLUTTER = 40


class Score(NamedTuple):
    heading: str
    phrase: str  # follows the stage's name
    unit: str
    # The usual range leaves a wide margin around what the bundled stacks score by default.
    least: float = -math.inf
    most: float = math.inf
    is_always_told: bool = False

    def amount(self, value: float) -> str:
        number = round(100 * value, 1) if self.unit == "%" else round(value, 2)
        return f"{number:g} {self.unit}".strip()

    def is_unusual(self, value: float) -> bool:
        return not self.least <= value <= self.most

    @property
    def usual(self) -> str:
        if self.least > 0:
            return f"{self.amount(self.least)} or more is usual"
        return f"up to {self.amount(self.most)} is usual"

    @property
    def limit(self) -> str:
        """In the unit of its heading."""
        return f"≥\u00a0{self.least:g}" if self.least > 0 else f"≤\u00a0{self.most:g}"


_SCORES = {
    "recall": Score("Recall", "found {} of the cones in view", "%", 0.4, is_always_told=True),
    "precision": Score("Precision", "was right in only {} of its detections", "%", 0.4),
    "colour_accuracy": Score("Right colour", "gave only {} of cones the right colour", "%", 0.9),
    "position_rms_m": Score("Position RMS (m)", "misplaced cones by {} RMS", "m", most=0.4),
    "pose_rms_m": Score(
        "Pose RMS (m)", "had a position error of {} RMS", "m", most=2, is_always_told=True
    ),
    "map_rms_m": Score("Map RMS (m)", "had a map error of {} RMS", "m", most=3),
    "map_rms_aligned_m": Score("Aligned (m)", "bent its map by {} RMS", "m", most=0.4),
    "missing_cones": Score("Missing cones", "lacks {} cones in its last map", "", most=30),
    "false_cones": Score("False cones", "mapped {} cones that are not there", "", most=80),
    "off_lane_share": Score(
        "Share off the lane", "had {} of its path off the lane", "%", most=0.05, is_always_told=True
    ),
    "cross_track_rms_m": Score(
        "Cross-track RMS (m)", "strayed from the path by {} RMS", "m", most=0.5, is_always_told=True
    ),
    "step_ms": Score("Step (ms)", "took {} a step", "ms", most=100),
}


def score_named(name: str, clutter: int = 0) -> Score:
    """Such as `slam.pose_rms_m`. It is usual to map all the `clutter` that passes for cones."""
    score = _SCORES[name.rpartition(".")[2]]
    if name == _FALSE_CONES:
        return score._replace(most=max(score.most, clutter + _FALSE_BESIDE_CLUTTER))
    return score


def caveat(name: str, slam: str | None) -> str:
    """Why a figure says nothing about how good the stage is; empty if it does."""
    if name != _MISSING_CONES or slam in BUNDLED_STAGES["slam"] - {*FORGETTING_SLAMS}:
        return ""
    return FORGOTTEN if slam in FORGETTING_SLAMS else "missed or forgotten"


def describe_scores(scores: Scores, slam: str | None, clutter: int) -> list[tuple[str, str]]:
    """Each stage's main figure, and any other that is unusual, after the stage's name."""
    told = []
    for name, value in scores.by_name().items():
        score = score_named(name, clutter)
        text = score.phrase.format(score.amount(value))
        if score.is_unusual(value) and not caveat(name, slam):
            text += f"  (UNUSUAL: {score.usual})"
        elif not score.is_always_told:
            continue
        told.append((STAGE_WORDS[name.partition(".")[0]], text))
    return told
