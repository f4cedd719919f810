"""The limits that a sweep file sets."""

from typing import Annotated, Any

import msgspec

from fsai_sim.sim.results.score_types import SCORE_NAMES
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.settings import Settings, flatten, within


class Thresholds(Settings, frozen=True):
    """Each holds for every entrant."""

    min_finish_rate: Annotated[float, within(0, 1)] | None = None
    min_clean_rate: Annotated[float, within(0, 1)] | None = None
    max_cones_per_race: Annotated[float, within(0, 1e6)] | None = None
    max_off_courses_per_race: Annotated[float, within(0, 1e6)] | None = None
    max_unsafe_stops_per_race: Annotated[float, within(0, 1e6)] | None = None
    baseline: str | None = None  # an earlier sweep's results.csv
    max_lap_ratio: Annotated[float, within(0.01, 100)] | None = None  # of the totals
    # By a score's dotted name, or nested. These hold for each of an entrant's races.
    max_scores: dict[str, Any] = msgspec.field(default_factory=dict)
    min_scores: dict[str, Any] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        for limits in (self.max_scores, self.min_scores):
            for name, limit in flatten(limits).items():
                if name not in SCORE_NAMES:
                    raise unknown_name("score", name, SCORE_NAMES)
                if type(limit) not in (int, float) or not 0 <= limit <= 1e6:
                    raise InputError(f"{name}: expected a number from 0 to 1e6, not {limit!r}")
