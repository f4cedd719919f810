"""A track that is ready to race on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fsai_sim.support.geometry import Floats, Pose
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

    @property
    def length_m(self) -> float:
        """Of the lap, or of the timed part of an event."""
        if self.event == "circuit":
            return self.lane.length_m
        return self.timing_stations[-1] - self.timing_stations[0]

    def timing_lines(self) -> list[Floats]:
        """The two ends of each timing line, left first."""
        half_width = float(np.median(self.lane.widths_m)) / 2
        across = np.array([[0, half_width], [0, -half_width]])
        stations = self.timing_stations[:1] if self.event == "skidpad" else self.timing_stations
        return [self.lane.pose_at(station).to_parent(across) for station in stations]
