"""Where the car is, and which line it should be on: exploring at first, then racing."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.protocol import Briefing, Observation
from fsai_sim.sensors.readings import Odometry
from fsai_sim.stack.boundaries import Boundaries, boundaries_of
from fsai_sim.stack.lap_counter import LapCounter
from fsai_sim.stack.planning.minimum_time import Planning, finish, plan_line
from fsai_sim.stack.planning.scout import Scout, station_on
from fsai_sim.stack.speed_profile import Line, shape_of, speed_profile
from fsai_sim.stack.tracking.checkpoints import first_station
from fsai_sim.stack.tracking.mpc.tuning import MpcTuning
from fsai_sim.stack.vehicle_limits import VehicleLimits, vehicle_limits_of
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Colour
from fsai_sim.track.lane import Lane, Route
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle

_CHORD_M = 5.0
_CREEP_MPS, _BLIND_M = 2.0, 12.0  # past the last cones in sight
_EXPLORING_CLEARANCE_M = 0.15  # more, while the cones' places are rough
_LINE_CLEARANCE_M = 0.04  # more than the controller's, so that it is not always at its limit
_STOP_WITHIN_M = 23.0  # for the rear axle; the rules give the nose 30
_LEARNT_SKIDPAD_M = 150.0  # along its lane: both circles have been seen


def line_for(track: Track, vehicle: Vehicle, tuning: MpcTuning) -> Line:
    car = vehicle_limits_of(tuning.assume(vehicle), tuning.grip_share)
    clearance_m = tuning.clearance_m + _LINE_CLEARANCE_M
    return finish(plan_line(car, track.lane.route, _boundaries_on(track), clearance_m))


def _boundaries_on(track: Track) -> Boundaries:
    return boundaries_of(track.lane.route, track.cones.positions, track.cones.colours)


class Navigator:
    line: Line
    boundaries: Boundaries

    def __init__(self, briefing: Briefing, tuning: MpcTuning, car: VehicleLimits) -> None:
        self._track, self._car = briefing.track, car
        self._cautious = car._replace(grip_share=tuning.exploring_share)
        self._clearance_m = tuning.clearance_m + (0 if self._track else tuning.map_error_m)
        self._skidpad = briefing.mission == "skidpad"
        self._planning: Planning | None = None
        self._laps = briefing.laps
        self._finishing: Line | None = None
        self.laps: LapCounter | None = None
        self.racing, self.station = False, 0.0
        self.scout: Scout | None = None
        if self._track:
            self._next_boundaries = _boundaries_on(self._track)
            self._race_on(line_for(self._track, briefing.vehicle, tuning))
        else:
            self.scout = Scout(briefing.sensors, briefing.mission, car.body.nose, True)
            # A rehearsal compiles the planner while the car is not waiting for it.
            along = np.column_stack([np.arange(0.0, 10), np.full(10, 2.0)])
            route = Lane(along, along * (1, -1), False).route
            finish(plan_line(car, route, boundaries_of(route, along, np.zeros(10, np.uint8)), 0.0))
            self._explore(self.scout)
        station_on(self.line.route, 0.0, 0.0, 0.0)

    @property
    def clearance_m(self) -> float:
        return self._clearance_m + (0 if self.racing else _EXPLORING_CLEARANCE_M)

    def update(self, observation: Observation) -> Odometry:
        """Returns the car's motion, in the frame of the line."""
        motion = observation.ground_truth if self._track else self._find_the_way(observation)
        if motion is None:
            raise ValueError("map=known needs the true pose")
        pose = motion.pose
        if self.laps is None:
            self.laps = self._take_over(pose)
        self.laps.update(pose)
        self.station = station_on(self.line.route, pose.x, pose.y, self.station)
        if self.laps.crossings >= self._laps and self.line is not self._finishing:
            self._prepare_to_stop(self.laps.line)
        return motion

    def _prepare_to_stop(self, finish_line: Pose) -> None:
        """On the last lap, once past the place: speeds from which it can stop in time."""
        line, route = self.line, self.line.route
        if not route.closed:
            return
        count, room = len(route.points), round(_STOP_WITHIN_M / route.spacing)
        finish_at = int(np.argmin(np.hypot(*(route.points - finish_line[:2]).T)))
        if room + 10 < (self.station / route.spacing - finish_at) % count < count - 10:
            caps = np.full(count, math.inf)
            caps[(finish_at + room) % count] = 0.0
            limits = speed_profile(self._car, line.curvatures, route.spacing, True, caps, False)
            near = (finish_at + room - np.arange(count)) % count < 2 * room
            speeds = np.where(near, np.minimum(line.speeds, limits), line.speeds)
            self.line = self._finishing = line._replace(speeds=speeds)

    def _take_over(self, pose: Pose) -> LapCounter:
        laps = LapCounter(pose, self._car.body.nose)
        if track := self._track:
            laps.line, route = track.lane.pose_at(track.timing_stations[0]), track.lane.route
            point = round(first_station(track, pose) / route.spacing) % len(route.points)
            self.station = self._station_near(pose, route.gate_at[point])
        return laps

    def _find_the_way(self, observation: Observation) -> Odometry | None:
        if (scout := self.scout) is None:
            return None
        mapper, (_, vx, vy, yaw_rate) = scout.mapper, observation.odometry
        if scout.update(observation.time_s, observation.odometry, observation.cones):
            self._take_in(scout)
        elif self._planning:
            try:
                next(self._planning)
            except StopIteration as done:
                route = self.line.route
                gate = route.gate_at[round(self.station / route.spacing) % len(route.points)]
                self._race_on(done.value)
                self.station = self._station_near(mapper.pose, gate)
        return Odometry(mapper.pose, mapper.speed_scale * vx, mapper.speed_scale * vy, yaw_rate)

    def _take_in(self, scout: Scout) -> None:
        mapper, cones = scout.mapper, scout.mapper.landmarks()
        if self.laps:
            self.laps.see_markers(cones.positions[cones.colours == Colour.BIG_ORANGE])
        if not self.racing:
            self._explore(scout)
        if scout.event_lane:
            if self._skidpad and not self._planning:
                self._begin_planning(scout.event_lane, *mapper.landmarks(5)[:2])
                mapper.frozen = self.station > _LEARNT_SKIDPAD_M
        elif lap := scout.corridor.whole_lap(mapper.pose, cones):
            mapper.frozen = True
            self._begin_planning(lap, *mapper.landmarks(5)[:2])
            self.boundaries = self._next_boundaries
            self.line = self._careful_line(lap.route, np.full(len(lap.stations), math.inf))
            self.station = self._station_near(mapper.pose, len(lap.left) - 2)

    def _explore(self, scout: Scout) -> None:
        """No faster than it can slow to a creep where the lane in sight ends."""
        route = scout.route
        seen = len(route.points) - math.ceil(self._car.body.nose / route.spacing)
        step = route.points[-1] - route.points[max(len(route.points) - 4, 0)]
        blind = np.arange(1, round(_BLIND_M / route.spacing))[:, None] * route.spacing
        route = route._replace(
            points=np.vstack([route.points, route.points[-1] + blind * step / math.hypot(*step)]),
            gate_at=np.pad(route.gate_at, (0, len(blind)), "edge"),
        )
        caps = np.where(np.arange(len(route.points)) < seen, math.inf, _CREEP_MPS)
        caps[-1] = 0.0
        self.boundaries = boundaries_of(route, *scout.mapper.landmarks(3)[:2])
        self.line, self.station = (
            self._careful_line(route, caps),
            scout.station_of(scout.mapper.pose),
        )

    def _careful_line(self, route: Route, caps: Floats) -> Line:
        headings, curvatures = shape_of(route, _CHORD_M)
        speeds = speed_profile(self._cautious, curvatures, route.spacing, route.closed, caps, False)
        return Line(route, headings, curvatures, speeds)

    def _begin_planning(self, lane: Lane, positions: Floats, colours: NDArray[np.uint8]) -> None:
        self._next_boundaries = boundaries_of(lane.route, positions, colours)
        clearance_m = self._clearance_m + _LINE_CLEARANCE_M
        self._planning = plan_line(self._car, lane.route, self._next_boundaries, clearance_m)

    def _race_on(self, line: Line) -> None:
        self.line, self.boundaries, self.racing, self._planning = (
            line,
            self._next_boundaries,
            True,
            None,
        )

    def _station_near(self, pose: Pose, gate: int) -> float:
        """The gate tells apart the passes of a lane that crosses itself."""
        route, gates = self.line.route, len(self.line.route.left)
        apart = np.abs(route.gate_at - gate)
        apart = np.minimum(apart, gates - apart) if route.closed else apart
        near = np.flatnonzero(apart <= apart.min() + 12)
        nearest = near[np.argmin(np.hypot(*(route.points[near] - pose[:2]).T))]
        return float(nearest * route.spacing)
