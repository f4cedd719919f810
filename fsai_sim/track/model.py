"""A track that is ready to race on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.car_size import REFERENCE_CAR
from fsai_sim.track.cones import Cones
from fsai_sim.track.lane import Lane

Event = Literal["circuit", "acceleration", "skidpad"]


@dataclass(frozen=True, eq=False)
class Track:
    """Positions are in the frame of the track's file. Stations are along `lane.route`."""

    name: str
    event: Event
    cones: Cones
    lane: Lane
    edges: Floats  # what rays hit: rows of x1, y1, x2, y2
    start: Pose  # of the rear axle
    start_station: float
    # Where the clock is read, in order. A closed lane has one, which recurs every lap.
    timing_stations: tuple[float, ...]
    warnings: tuple[str, ...] = ()
    # At an event the rules place the car. The file's own start is kept for writing it out again.
    file_start: Pose | None = None
    # Of a line that the car starts on. Its laps are then timed from just ahead of its nose.
    marked_station: float | None = None
    cog_to_rear_m: float = REFERENCE_CAR.cog_to_rear_m  # of the car that it is staged for

    @property
    def length_m(self) -> float:
        """Of the lap, or of an event's timed part; of another open lane, whichever is longer."""
        timed_m = self.timing_stations[-1] - self.timing_stations[0]
        return max(self.lane.length_m, timed_m) if self.event == "circuit" else timed_m

    def timing_lines(self) -> list[Floats]:
        """The two ends of each timing line, left first."""
        half_width = float(np.median(self.lane.widths_m)) / 2
        across = np.array([[0, half_width], [0, -half_width]])
        stations = self.timing_stations[:1] if self.event == "skidpad" else self.timing_stations
        if self.marked_station is not None:
            stations = (self.marked_station, *stations[1:])
        return [self.lane.pose_at(station).to_parent(across) for station in stations]
