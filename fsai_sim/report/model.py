"""What a report knows of one run."""

import math
from dataclasses import dataclass, field
from typing import Any

from fsai_sim.race.config import RunConfig
from fsai_sim.race.diagnosis import Diagnosis
from fsai_sim.race.drive.folder import DriveResult
from fsai_sim.race.view import View
from fsai_sim.sim.events.kinds import Happened
from fsai_sim.sim.events.objects import TrackObjects, objects_of
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.support.geometry import Floats
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle, load_vehicle

# A longer race is read more thinly, so that its report stays small.
MAX_ROWS, MAX_VIEWS = 300_000, 4000


@dataclass
class Drive:
    """Of a stack on a real car, or replayed on its bag: there is no truth to compare with."""

    result: DriveResult
    cones: Floats  # of its last map: x, y, colour
    first_lap_cones: Floats  # these two as they stood when the car came round
    first_lap_path: Floats


@dataclass
class FollowedPaths:
    """The planner's path at each time, and the car's errors from it, positive to the left."""

    times_s: Floats
    paths: list[Floats]  # near the car, in the track's frame; empty where there is none
    cross_track_m: Floats
    heading_error: Floats


@dataclass
class Run:
    name: str
    config: RunConfig | None
    track: Track | None
    telemetry: dict[str, Floats]  # the columns of telemetry.csv that are to be had
    outcome: dict[str, Any] | None = None
    scores: Scores | None = None
    clutter: int = 0  # as in its result
    views: list[View] = field(default_factory=list)
    followed: FollowedPaths | None = None
    hits: list[tuple[float, int]] = field(default_factory=list)  # when, and which cone
    off_course_s: list[float] = field(default_factory=list)  # when each excursion began
    happened: list[Happened] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_foreign: bool = False  # from a real car or another simulator, with no referee
    topics: dict[str, str] = field(default_factory=dict)  # that such a run was read from, by role
    drive: Drive | None = None
    diagnosis: Diagnosis | None = None
    can_be_diagnosed: bool = False  # it has a result, which is not clean

    @property
    def vehicle(self) -> Vehicle:
        return self.config.vehicle if self.config else load_vehicle()

    @property
    def objects(self) -> TrackObjects | None:
        """Which `hits` are indices into."""
        events = self.config.events if self.config else ()
        return objects_of(self.track, events, self.vehicle.body.nose_m) if self.track else None

    def acting_at(self, time_s: float) -> list[int]:
        """Indices into the configuration's events."""
        acting = [e.event for e in self.happened if e.began_s <= time_s < (e.ended_s or math.inf)]
        return [i for i, e in enumerate(self.config.events if self.config else ()) if e in acting]
