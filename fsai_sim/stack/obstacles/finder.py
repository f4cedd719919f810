"""Follows what is seen inside the lane from frame to frame.

It works from the detections, because a map may be frozen, or given, before a thing appears.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.boundaries import sure_cones
from fsai_sim.stack.lane_watch import LEAST_CONES
from fsai_sim.stack.obstacles.intrusion import LEAST_COLOURED, depths_in_figure, intrusions
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.resampled import EvenPath, ResampledTrajectory
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, CONE_RADIUS_M, Colour, Cones

NEAREST_SEEN_M = 3.3  # from the sensor; nearer, a miss says nothing
_COLOURLESS_RADIUS_M = 0.3  # a detection has no size, and what has no colour may be no cone
_LEAST_DEPTH_M, _PLAIN_DEPTH_M = 0.25, 1.0
_SURE_SIGHTINGS, _SPARE_MISSES, _MOST_MISSES = 3, 2, 12
_GATE_M, _GATE_PER_M, _LEAST_GAIN = 0.3, 0.015, 0.2
_SURE_REACH, _SURE_VIEW = 0.9, 0.8  # shares of the detector's, within which a miss counts
_GAP_FRAMES = 2.2  # with none for so long, the detections have a gap
_STANDING_MPS = 0.3
_FORGET_M, SAME_THING_M = 30.0, 0.7


@dataclass(eq=False)
class Obstacle:
    position: Floats
    depth_m: float  # from the nearer edge
    sightings: int = 0  # inside the lane
    misses: int = 0  # in a row
    is_in_edge: bool = False  # when it was last seen
    weight: float = 0.0
    votes: Floats = field(default_factory=lambda: np.zeros(len(Colour)))
    side: float = 0.0  # 1 once the car means to leave it on its left, and -1 on its right

    @property
    def colour(self) -> Colour:
        """A wrong colour does not make a cone of what has as often shown none."""
        best = Colour(int(self.votes.argmax()))
        return best if self.votes[best] > self.votes[Colour.UNKNOWN] else Colour.UNKNOWN

    @property
    def radius_m(self) -> float:
        radii = {Colour.UNKNOWN: _COLOURLESS_RADIUS_M, Colour.BIG_ORANGE: BIG_CONE_RADIUS_M}
        return radii.get(self.colour, CONE_RADIUS_M)

    @property
    def most_misses(self) -> int:
        """In a row, before it is forgotten. A fallen cone is missed in every other frame."""
        may_be_fallen = self._is_odd and self.sightings > 1
        return min((1 + may_be_fallen) * (self.sightings + _SPARE_MISSES), _MOST_MISSES)

    def is_sure(self, mapped: Floats, is_lap_known: bool) -> bool:
        if self.is_in_edge and not self.side and self.colour != Colour.UNKNOWN:
            return False  # from far away, the rows had only missed it
        if self.sightings < _SURE_SIGHTINGS:
            # A fallen cone is seldom seen, but no cone of an edge lacks a colour from so near.
            return self._is_odd and (self.votes[Colour.UNKNOWN] > 1 or self._is_among(mapped))
        # Until the lap is known, the rows are rough beyond the reach of colours.
        return bool(is_lap_known or self.votes.any() or self.depth_m > _PLAIN_DEPTH_M)

    def is_suspect(self, mapped: Floats) -> bool:
        """It may yet prove to be a false cone, or a part of an edge."""
        if self.sightings >= _SURE_SIGHTINGS or self.misses > _SPARE_MISSES:
            return False
        is_deep = self.depth_m > _PLAIN_DEPTH_M
        return self._is_odd or (is_deep and (self.sightings > 1 or self._is_among(mapped)))

    @property
    def _is_odd(self) -> bool:
        return int(self.votes.argmax()) == Colour.UNKNOWN

    def _is_among(self, places: Floats) -> bool:
        return bool((lengths(places - self.position) < _GATE_M).any())


class ObstacleFinder:
    def __init__(self, briefing: Briefing, example: EvenPath) -> None:
        cones = self._sensor = briefing.sensors.cones
        self._mount = Pose(cones.mount.x_m, cones.mount.y_m, math.radians(cones.mount.yaw_deg))
        self._colour_range_m = float(cones.colour_range_m - 1)
        self._keeps_lap = briefing.stages.slam in ("graph", "ekf", "truth")
        self.rows_cross = briefing.mission == "skidpad"
        self._history, self._frame_tick = OdometryHistory(), -1
        self._candidates: list[Obstacle] = []
        self.obstacles: list[Obstacle] = []
        self.suspects: list[Obstacle] = []
        self._gap_s = cones.delay_s + _GAP_FRAMES / cones.rate_hz
        points = self._unjudged = np.zeros((0, 2))  # colourless, and past the path's end
        frame = points, np.zeros(0, np.uint8), 0.0, (0.0, 0.0, 0.0)
        lane = points, example.route, (0, 0), (points, points)
        self._intrusions = compiled_for(intrusions, *frame, *lane)

    def update(
        self, observation: Observation, estimate: Estimate, planned: ResampledTrajectory
    ) -> bool:
        """Call at every step. Returns whether the frame was new."""
        self._history.add(observation.time_s, estimate.odometry)
        frame, path = observation.cones, planned.path
        if frame.tick == self._frame_tick:
            if len(self._unjudged) and observation.time_s > to_seconds(frame.tick) + self._gap_s:
                self.suspects += [Obstacle(place, 0.0) for place in self._unjudged]
                self._unjudged = self._unjudged[:0]
            return False
        self._frame_tick, pose = frame.tick, self._history.pose_at(to_seconds(frame.tick))
        if len(frame.positions) < LEAST_CONES or not (rows := path.given.boundaries):
            return True
        places, depths = self._intrusions(
            np.ascontiguousarray(frame.positions, float),
            np.ascontiguousarray(frame.colours, np.uint8),
            self._colour_range_m,
            (pose.x, pose.y, pose.yaw),
            np.ascontiguousarray(estimate.cones.positions, float),
            path.route,
            (max(round(planned.station / path.route.spacing), 0), path.planned),
            (np.ascontiguousarray(rows[0], float), np.ascontiguousarray(rows[1], float)),
        )
        if self.rows_cross:
            depths = depths_in_figure(places, frame.colours, rows)
            depths[lengths(frame.positions) > self._colour_range_m] = math.nan
        self._unjudged = places[np.isnan(depths) & (frame.colours == Colour.UNKNOWN)]
        self.suspects = []
        if self._candidates or (depths > _LEAST_DEPTH_M).any():
            sensor, stands = pose.compose(self._mount), estimate.odometry.vx < _STANDING_MPS
            self._take_in(sensor, places, depths, frame.colours.tolist())
            mapped, is_lap = sure_cones(estimate, _SURE_SIGHTINGS)[0], path.route.closed
            self.obstacles = [each for each in self._candidates if each.is_sure(mapped, is_lap)]
            self.suspects = [each for each in self._candidates if each.is_suspect(mapped)]
            for each in self.suspects:  # a standing car would wait for a better view for good
                each.misses += stands and each not in self.obstacles
        return True

    def move(self, shift: Pose, pose: Pose) -> None:
        """With the map around the car, which is now at that pose."""
        self._history, self._unjudged = OdometryHistory(), shift.to_parent(self._unjudged)
        for each in {*self._candidates, *self.suspects}:
            if math.dist(moved := shift.to_parent(each.position), pose[:2]) < _FORGET_M:
                each.position = moved

    def without_obstacles(self, estimate: Estimate) -> Estimate:
        """For the planner, which would take what has no colour for a part of an edge."""
        found = [each.position for each in self.obstacles if each.votes[Colour.UNKNOWN] > 1]
        if not found:
            return estimate
        cones, sightings, inspected = estimate.cones, estimate.sightings, estimate.inspected
        kept = cones.colours != Colour.UNKNOWN
        if kept.sum() < LEAST_COLOURED:
            return estimate
        kept |= lengths(cones.positions[:, None] - found).min(axis=1) > SAME_THING_M
        return estimate._replace(
            cones=Cones(cones.positions[kept], cones.colours[kept]),
            sightings=None if sightings is None else sightings[kept],
            inspected=None if inspected is None else inspected[kept],
        )

    def _take_in(self, sensor: Pose, places: Floats, depths: Floats, colours: list[int]) -> None:
        ranges, kept = lengths(places - sensor[:2]), []
        gates = _GATE_M + _GATE_PER_M * ranges
        is_new = depths > _LEAST_DEPTH_M
        for each in self._candidates:
            gaps = lengths(places - each.position)
            at, away_m = int(gaps.argmin()), math.dist(each.position.tolist(), sensor[:2])
            if gaps[at] < gates[at]:
                is_new[at], gates[at] = False, 0.0
                self._sight(each, places[at], depths.item(at), ranges.item(at), colours[at])
            else:
                each.misses += self._should_see(sensor, each.position)
            is_remembered = self._keeps_lap and each.sightings >= _MOST_MISSES / 2
            if each.misses < each.most_misses and (
                is_remembered or away_m < max(_FORGET_M, self._sensor.range_m)
            ):
                kept.append(each)
        for at in np.flatnonzero(is_new).tolist():
            kept.append(new := Obstacle(places[at], depths.item(at)))
            self._sight(new, places[at], depths.item(at), ranges.item(at), colours[at])
        self._candidates = kept

    def _sight(
        self, each: Obstacle, place: Floats, depth_m: float, range_m: float, colour: int
    ) -> None:
        weight = 1 / max(range_m, NEAREST_SEEN_M) ** 2
        each.weight = (1 - _LEAST_GAIN) * each.weight + weight
        each.position = each.position + weight / each.weight * (place - each.position)
        each.votes[colour] += colour != Colour.UNKNOWN or range_m < self._colour_range_m
        if depth_m > _LEAST_DEPTH_M:
            each.sightings, each.misses, each.depth_m = each.sightings + 1, 0, depth_m
            each.is_in_edge = False
        elif not math.isnan(depth_m):
            each.misses, each.is_in_edge = each.misses + 1, True

    def _should_see(self, sensor: Pose, position: Floats) -> bool:
        x, y = sensor.to_local(position).tolist()
        in_view = abs(math.atan2(y, x)) < _SURE_VIEW * math.radians(self._sensor.view_deg) / 2
        return in_view and NEAREST_SEEN_M < math.hypot(x, y) < _SURE_REACH * self._sensor.range_m
