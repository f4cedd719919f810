"""Finds the way from the sensors alone: the map, and the lane that the mission asks for."""

import numpy as np

from fsai_sim.sensors.readings import DetectedCones, Odometry
from fsai_sim.sensors.settings import SensorSettings
from fsai_sim.stack.planning.corridor import Corridor
from fsai_sim.stack.planning.events import fit_skidpad, fit_straight
from fsai_sim.stack.slam.mapper import Mapper
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Pose
from fsai_sim.track.lane import RUN_UP_M, Lane, Route
from fsai_sim.track.locate import locate

_REFIT_TICKS = TICKS_PER_SECOND // 2


class Scout:
    """On a circuit it follows the corridor. At an event, `event_lane` is the whole figure."""

    def __init__(
        self, sensors: SensorSettings, mission: str, nose_m: float, whole_track: bool
    ) -> None:
        self._mission, self._nose_m = mission, nose_m
        self.at_event = mission in ("skidpad", "acceleration")
        self.mapper = Mapper(sensors, whole_track or self.at_event)
        self.corridor = Corridor(sensors.cones.range_m, whole_track)
        self._fitted_at = -_REFIT_TICKS
        self._station = RUN_UP_M
        # A first look, at nothing, compiles the kernels while the car is not waiting.
        rehearsal = Corridor(sensors.cones.range_m)
        for x in (0.0, 1.0):
            rehearsal.update(Pose(x, 0.0, 0.0), self.mapper.landmarks())
        self.route: Route = rehearsal.centre_line()
        self.event_lane: Lane | None = None
        self.station_of(self.mapper.pose)

    def update(self, time_s: float, odometry: Odometry, cones: DetectedCones) -> bool:
        """Call at every step. Returns whether the way has changed."""
        if not self.mapper.update(time_s, odometry, cones) or self.mapper.frozen:
            return False
        landmarks = self.mapper.landmarks()
        if not self.at_event:
            self.corridor.update(self.mapper.pose, landmarks)
            self.route = self.corridor.centre_line()
            self._station = self.corridor.behind_m
            return True
        if cones.tick - self._fitted_at < _REFIT_TICKS:
            return False
        self._fitted_at = cones.tick
        skidpad = self._mission == "skidpad"
        first, self.event_lane = (
            self.event_lane is None,
            (fit_skidpad(landmarks, self._nose_m).lane() if skidpad else fit_straight(landmarks)),
        )
        self.route = self.event_lane.route
        if first:
            self._station = self.event_lane.nearest_station(
                np.array(self.mapper.pose[:2]), RUN_UP_M
            )
        return True

    def station_of(self, pose: Pose) -> float:
        """Along `route`, for a pose at or near the car's."""
        self._station = station_on(self.route, pose.x, pose.y, self._station)
        return self._station


@kernel
def station_on(route: Route, x: float, y: float, last_station: float) -> float:
    return locate(route, x, y, last_station)[0]
