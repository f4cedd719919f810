"""The lane that the mission asks for, among the cones of an estimate."""

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.lane_watch import LEAST_CONES
from fsai_sim.stack.map_jumps import MapJumps
from fsai_sim.stack.planning.corridor import Corridor, Landmarks
from fsai_sim.stack.planning.events import fit_skidpad, fit_straight
from fsai_sim.stack.protocols import Estimate, Trajectory
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.track.cones import Colour
from fsai_sim.track.lane import Lane, Route

_REFIT_TICKS = TICKS_PER_SECOND // 2


def landmarks_of(estimate: Estimate) -> Landmarks:
    cones, inspected = estimate.cones, estimate.inspected
    inspected = cones.colours != Colour.UNKNOWN if inspected is None else inspected
    return Landmarks(cones.positions, cones.colours, inspected)


def _with_tentative(cones: Landmarks, estimate: Estimate) -> Landmarks:
    """Without them the lane's far end has holes, and clutter may look the likelier way on."""
    if not (more := estimate.tentative):
        return cones
    return Landmarks(
        np.concatenate([cones.positions, more.positions]),
        np.concatenate([cones.colours, more.colours]),
        np.concatenate([cones.inspected, more.colours != Colour.UNKNOWN]),
    )


def along(route: Route) -> Trajectory:
    return Trajectory(route.points, None, route.closed, (route.left, route.right))


class LaneFinder:
    """On a circuit it follows the corridor. At an event, `event_lane` is the whole figure."""

    def __init__(self, briefing: Briefing, whole_track: bool, recalls: bool = False) -> None:
        self._mission, self._nose_m = briefing.mission, briefing.vehicle.body.nose_m
        self.corridor = Corridor(briefing.sensors.cones.range_m, whole_track, recalls)
        self.event_lane: Lane | None = None
        self._frame_tick: int | None = None
        self._fitted_at, self._has_seen = -_REFIT_TICKS, False
        self._jumps = MapJumps()

    def update(self, observation: Observation, estimate: Estimate) -> Route | None:
        """The lane's centre line, for each new frame of cones or move of the map."""
        # A SLAM may finish a solve between two frames, and so move the map from under the path.
        if (jump := self._jumps.update(observation.time_s, estimate)) and jump.shift:
            self.corridor.move(jump.shift)
        if (tick := observation.cones.tick) == self._frame_tick and not jump:
            return None
        self._frame_tick, cones = tick, landmarks_of(estimate)
        if self._mission not in ("skidpad", "acceleration"):
            # With nothing in sight the map only forgets, and the last lane is the best there is.
            sees = len(observation.cones.positions) >= LEAST_CONES
            if self._has_seen and not sees:
                return None
            self._has_seen = sees
            self.corridor.update(estimate.odometry.pose, _with_tentative(cones, estimate))
            return self.corridor.centre_line()
        if tick - self._fitted_at < _REFIT_TICKS:
            return None
        self._fitted_at, pad = tick, self._mission == "skidpad"
        self.event_lane = (
            fit_skidpad(cones, self._nose_m).lane() if pad else fit_straight(cones, self.event_lane)
        )
        return self.event_lane.route
