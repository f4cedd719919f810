"""Runs a policy's own observation function in a race."""

import numpy as np

from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.own_function import OBSERVABLE, OwnFunction
from fsai_sim.controllers.protocol import Briefing
from fsai_sim.inputs.readings import Features, Odometry
from fsai_sim.support.errors import InputError
from fsai_sim.track.lane_position import lane_position, point_at, widths_by_point
from fsai_sim.track.locate import locate


def named_observation(interface: RaceInterface, named: str | None) -> OwnFunction | None:
    """Only what the user names is imported. The name in the file is text for the message."""
    if (own := interface.own_observation) and not named:
        raise InputError(
            f"the policy has its own observation, which it calls {own.function!r}; "
            "if you trust that code, name it: --set tuning.observation=MODULE:FUNCTION"
        )
    if named and not own:
        raise InputError("tuning.observation: the policy was trained on the built-in observation")
    return OwnFunction("tuning.observation", named) if named else None


class OwnObserver:
    def __init__(self, function: OwnFunction, width: int, briefing: Briefing) -> None:
        self._function, self._width = function, width
        self._track, self._wheelbase = briefing.track, briefing.vehicle.wheelbase_m
        self._stations: tuple[float, float] | None = None  # the first and the latest
        if self._track:
            self._widths = widths_by_point(self._track.lane)

    def try_out(self, built_in: Features) -> None:
        """At the start line, so that a function's first call does not keep the car waiting."""
        truth = Odometry(self._track.start, 0.0, 0.0, 0.0) if self._track else None
        self.observe(built_in, truth)
        self._stations = None

    def observe(self, built_in: Features, truth: Odometry | None) -> Features:
        info = {"observation": built_in.copy()}
        if truth:
            info |= zip(OBSERVABLE, np.array(self._known(truth))[:, None], strict=True)
        return self._function.rows(info, self._width)

    def _known(self, truth: Odometry) -> tuple[float, ...]:
        assert self._track is not None
        lane, origin = self._track.lane, self._track.start_station
        x, y, yaw = truth.pose.ahead(self._wheelbase)
        last = self._stations[1] if self._stations else lane.nearest_station(np.array([x, y]))
        station = locate(lane.route, x, y, last)[0]
        first = self._stations[0] if self._stations else station
        self._stations = first, station
        width = self._widths[point_at(lane.route, round(station / lane.route.spacing))]
        along = (station - origin) % lane.length_m if lane.closed else station - origin
        position = *lane_position(lane.route, station, x, y, yaw), width, along
        return *truth.pose, *truth[1:], *position, lane.length_m, station - first
