"""Takes a planner's path round what stands in the lane, or ends it short of that."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.stack.lane_watch import Blockage
from fsai_sim.stack.map_jumps import MapJumps
from fsai_sim.stack.obstacles.detour import (
    AMPLE_M,
    TIGHT_M,
    Detour,
    Frame,
    Points,
    Posts,
    curvatures_of,
    gaps_along,
    plan_detour,
)
from fsai_sim.stack.obstacles.finder import NEAREST_SEEN_M, Obstacle, ObstacleFinder
from fsai_sim.stack.obstacles.posts import as_points, as_rows, lane_posts, posts_of, strip_beside
from fsai_sim.stack.protocols import Estimate, Trajectory
from fsai_sim.stack.resampled import CREEP_MPS, ResampledTrajectory, Resampler
from fsai_sim.stack.speed_profile import shape_of, speed_profile
from fsai_sim.stack.tuning import StackTuning, own_tuning
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.support.geometry import Floats, Indices, distances_along
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.parameters import outline_of

_BEHIND_M, _LEAST_AHEAD_M, _REJOINING_M, _BESIDE_M = 2.0, 25.0, 14.0, 5.0
_PINNED_M, _PINNED_S, _ON_DETOUR_M, _REJOINED_M = 0.5, 0.15, 0.3, 0.15
_REPLAN_S = 0.25
_RETURNING_M = 7.0  # so far past the last thing, the tracker finds the planner's path by itself
# A path is left for a thing that it passes closer than this. A racing line is meant to pass close
# to what stands at the edge, and a tracker may cut the corners of a path that has no speeds.
_EDGE_M, _AT_EDGE_GAPS_M, _GAPS_M = 0.6, {True: 0.0, False: 0.5}, {True: 0.35, False: 0.9}
_OWN_SIDE_SHARE = 0.4  # of those gaps, for a cone of its side's colour: the rows may have missed it
_LEAST_GAP_M, _LEAST_GAP_ONCE_PASSING_M = 0.12, 0.03
_PASSING_GAPS_M, _PASSING_MPS, _PASSING_M = (0.15, AMPLE_M), (2.5, 5.0), 3.0
_LOCK_SHARE, _BRAKING_SHARE = 0.82, 0.6
_MOST_GROUPS, _FEWEST_POINTS = 3, 8
_HOPELESS_GAP_M = -0.4  # the car does not even make for such a gap
_SWERVE_GAP_PER_MPS = 0.02  # above the passing speed, the car strays further from a detour


class _Window(NamedTuple):
    """The part of the planner's path from just behind the car."""

    frame: Frame
    indices: Indices  # into the path
    car: int  # the car's point
    is_cut: bool  # the path goes on after it


class Avoidance:
    """While the lane is clear, the planner's trajectory passes through untouched."""

    def __init__(self, briefing: Briefing) -> None:
        self._resampler, self._vehicle = Resampler(briefing), briefing.vehicle
        self.finder = ObstacleFinder(briefing, self._resampler.example)
        self._share = own_tuning(briefing.tuning, StackTuning).exploring_share
        self._body = outline_of(briefing.vehicle.body)
        # From there it still sees whether the thing is taken away.
        self._short_m = max(briefing.sensors.cones.mount.x_m + NEAREST_SEEN_M, self._body.nose + 2)
        self._last: Points | None = None
        self._jumps = MapJumps()
        self._planned_s, self._is_passing = -math.inf, False
        self._passed_at: tuple[float, ...] = (0.0, 0.0)
        self._braked_for: list[Obstacle] = []  # the car is too fast to swerve round them
        self.blockage: Blockage | None = None

    @property
    def is_active(self) -> bool:
        return self._last is not None

    def step(
        self, observation: Observation, estimate: Estimate, planned: ResampledTrajectory
    ) -> ResampledTrajectory:
        if (jump := self._jumps.update(observation.time_s, estimate)) and jump.shift:
            self.finder.move(jump.shift, estimate.odometry.pose)
            if self._last is not None:
                self._last = as_points(jump.shift.to_parent(as_rows(self._last)))
        is_due = self.finder.update(observation, estimate, planned) or jump is not None
        own, has_work = None, self.is_active or self.finder.obstacles or self._braked_for
        if has_work and (is_due or observation.time_s > self._planned_s + _REPLAN_S):
            self._planned_s, self._vehicle = observation.time_s, estimate.vehicle or self._vehicle
            stopping_m = estimate.odometry.vx**2 / (2 * _BRAKING_SHARE * self._braking)
            ahead_m = max(_LEAST_AHEAD_M, stopping_m + _REJOINING_M) + _REJOINING_M
            window, self._braked_for = _window_of(planned, ahead_m), []
            has_room = len(window.indices) >= window.car + _FEWEST_POINTS
            own = self._plan(window, estimate, planned) if has_room else None
            if own is None and (has_room or not self.blockage):
                self._last, self.blockage, self._is_passing = None, None, False
        if self._last is None:
            self.blockage = self._short_of(planned, self.finder.suspects + self._braked_for)
            return planned
        return self._resampler.follow(own, estimate.odometry.pose) or planned

    def _short_of(self, planned: ResampledTrajectory, things: list[Obstacle]) -> Blockage | None:
        """The car keeps to the planner's path, and stays able to stop."""
        if not things:
            return None
        window = _window_of(planned, _LEAST_AHEAD_M)
        posts = posts_of(window.frame, things)
        _, along, offsets = window.frame.locate(posts.places)
        ahead_m = along - window.car * window.frame.spacing
        in_way = abs(offsets) < self._body.half_width + posts.radii
        in_way |= self._gaps_on(window.frame, posts) < TIGHT_M
        in_way &= ahead_m > self._body.nose
        in_way &= along < len(window.indices) * window.frame.spacing + self._short_m
        if not in_way.any():
            return None
        stop_m = planned.station + float(ahead_m[in_way].min()) - self._short_m
        return Blockage(stop_m, "something may block it")

    def _gaps_on(self, frame: Frame, posts: Posts) -> Floats:
        """For each post, the least gap that the planner's path leaves."""
        return np.asarray(gaps_along(frame.points, self._body, posts, frame.spacing)[0].min(axis=0))

    @property
    def _braking(self) -> float:
        return min(self._vehicle.grip_mps2, self._vehicle.brakes.deceleration_mps2)

    def _plan(
        self, window: _Window, estimate: Estimate, planned: ResampledTrajectory
    ) -> Trajectory | None:
        motion = estimate.odometry
        frame, near = window.frame, self._near(window, planned.path.is_timed)
        start, pinned = self._start(window, motion)
        if any(each.side for each in near):
            self._passed_at = motion.pose[:2]
        elif (
            self._last is None
            or abs(start[window.car : pinned + 2]).max() < _REJOINED_M
            or math.dist(motion.pose[:2], self._passed_at) > _RETURNING_M
        ):
            return None
        things = posts_of(frame, near)
        rows = None if self.finder.rows_cross else planned.path.given.boundaries
        edges = lane_posts(frame, rows, estimate, things.places)
        last = int(things.abreast.max(initial=window.car)) + round(_REJOINING_M / frame.spacing)
        end = min(last, len(start) - 3) if window.is_cut or last < len(start) - 3 else len(start)
        start[end:] = 0.0
        limits = self._curvature_limits(window, motion.vx)
        least_m = _LEAST_GAP_ONCE_PASSING_M if self._is_passing else _LEAST_GAP_M
        tried, free = [], slice(min(pinned, end - 1), end)
        for sides in self._choices(near, things):
            posts = things._replace(sides=sides).joined(edges)
            detour = plan_detour(frame, self._body, posts, start, free, limits)
            gaps = self._gaps_at(things, detour, window, pinned)
            shortfall = max(least_m - gaps.min(initial=np.inf), 0.0)
            tried.append((shortfall, detour.cost, sides, detour, gaps))
            if self._is_passing and not tried[0][0]:
                break
        shortfall, _, sides, detour, gaps = min(tried, key=lambda each: each[:2])
        is_blocked = shortfall > 0
        has_left = self._last is not None and abs(start[window.car]) > _ON_DETOUR_M
        if not (self._is_passing or has_left) and self._is_too_fast(
            window, things, gaps, motion.vx
        ):
            # A swerve would take the grip that the brakes need, and hit more than the thing.
            self._braked_for = near
            return None
        if (is_hopeless := gaps < _HOPELESS_GAP_M).any():
            posts = things._replace(sides=sides).only(~is_hopeless).joined(edges)
            detour = plan_detour(frame, self._body, posts, start, free, limits)
        for each, side in zip(near, sides.tolist(), strict=True):
            each.side = side if each.side else 0.0
        self._last, self._is_passing = detour.points, not is_blocked
        stop = None
        self.blockage = None
        if is_blocked:
            first = int(np.where(gaps < least_m, things.abreast, len(start)).argmin())
            stop = int(things.abreast[first]) - round(self._short_m / frame.spacing)
            stop_m = distances_along(as_rows(detour.points))[max(stop, 0)]
            self.blockage = Blockage(float(stop_m), self._describe(near[first], edges, motion))
        return self._timed(detour, window, planned, things, gaps, stop, motion.vx)

    def _near(self, window: _Window, is_timed: bool) -> list[Obstacle]:
        """Those beside the window and not yet passed. Each that is in the way is given a side."""
        frame, found = window.frame, self.finder.obstacles
        posts = posts_of(frame, found)
        gaps = self._gaps_on(frame, posts)
        _, along, offsets = frame.locate(posts.places)
        first_m = window.car * frame.spacing - self._body.tail - AMPLE_M
        last_m = (len(frame.points) - 1) * frame.spacing - window.is_cut * _REJOINING_M
        near = []
        for i, each in enumerate(found):
            if first_m < along[i] < last_m + self._body.nose and abs(offsets[i]) < _BESIDE_M:
                near.append(each)
                if not each.side and gaps[i] < _wanted_gap_m(each, offsets[i], is_timed):
                    each.side, self._is_passing = posts.sides[i], False
            else:
                each.side = 0.0
        return near

    def _start(self, window: _Window, motion: Odometry) -> tuple[Floats, int]:
        """The last detour, or else the car's own arc; and how many of its points are to stay."""
        frame, (x, y, yaw), speed = window.frame, motion.pose, max(motion.vx, 1.0)
        pinned = window.car + 1 + math.ceil((_PINNED_M + _PINNED_S * speed) / frame.spacing)
        pinned = min(pinned, len(frame.points) - 4)
        along = np.arange(-_BEHIND_M, _PINNED_M + _PINNED_S * speed + 1, 0.5)
        across = (motion.vy + motion.yaw_rate * along / 2) * along / max(speed, CREEP_MPS)
        arc = frame.offsets_of(complex(x, y) + (along + 1j * across) * np.exp(1j * yaw))
        if self._last is not None:
            last = frame.offsets_of(self._last)
            if abs(last[window.car] - arc[window.car]) < _ON_DETOUR_M:
                return last, pinned
        arc[pinned:] = arc[pinned] * 0.9 ** np.arange(len(arc) - pinned)
        return arc, pinned

    def _curvature_limits(self, window: _Window, speed: float) -> Floats:
        """The lock; and the grip, at the speed to which the car can have slowed."""
        frame, vehicle = window.frame, self._vehicle
        ahead_m = np.maximum(np.arange(len(frame.points)) - window.car, 0) * frame.spacing
        squares = np.maximum(speed**2 - 2 * _BRAKING_SHARE * self._braking * ahead_m, 1.0)
        own = np.pad(abs(curvatures_of(frame.points)), 1)
        lock = math.tan(vehicle.max_steer_rad) / vehicle.wheelbase_m
        wanted = np.minimum(self._share * vehicle.grip_mps2 / squares, _LOCK_SHARE * lock)
        return np.minimum(np.maximum(wanted, own), lock)

    def _is_too_fast(self, window: _Window, things: Posts, gaps: Floats, speed: float) -> bool:
        """Whether the car would reach a gap faster than is safe for its width, however it brakes.

        If it can slow to the passing speed, a detour is its better chance, even a tight one.
        """
        frame = window.frame
        is_on_path = self._gaps_on(frame, things) < 0
        room_m = np.maximum((things.abreast - window.car) * frame.spacing - self._body.nose, 0)
        excess = np.sqrt(np.maximum(speed**2 - 2 * self._braking * room_m, 0)) - _PASSING_MPS[1]
        is_tight = gaps < _LEAST_GAP_M + _SWERVE_GAP_PER_MPS * excess
        return bool((is_on_path & (excess > 0) & is_tight).any())

    def _choices(self, near: list[Obstacle], things: Posts) -> list[Floats]:
        """Each way to pass, the last one first. The car cannot go between those of one group."""
        if not near:
            return [things.sides]
        between = abs(things.places[:, None] - things.places) - things.radii[:, None] - things.radii
        groups = connected_components(between < 2 * self._body.half_width)[1]
        order = [i for i in things.abreast.argsort(kind="stable").tolist() if near[i].side]
        chosen = list(dict.fromkeys(groups[order].tolist()))[:_MOST_GROUPS]
        usual = [things.sides[next(i for i in order if groups[i] == group)] for group in chosen]
        choices = []
        for sides in itertools.product(*[(side, -side) for side in usual]):
            choices.append(things.sides.copy())
            for group, side in zip(chosen, sides, strict=True):
                choices[-1][groups == group] = side
        return choices

    def _gaps_at(self, things: Posts, detour: Detour, window: _Window, pinned: int) -> Floats:
        """For each thing, the least gap to any post while the car passes it."""
        ahead_m = window.frame.spacing * (things.abreast[:, None] - np.arange(len(detour.points)))
        is_passing = abs(ahead_m - self._body.nose / 2) < self._body.nose / 2 + _PASSING_M
        is_passing[:, : pinned - 1] = False
        gaps = np.where(is_passing, detour.gaps.min(axis=1, initial=np.inf), np.inf).min(axis=1)
        own = detour.gaps[window.car :, : len(gaps)].min(axis=0)
        # Once the nose is past a thing, to begin to stop would not help.
        is_ahead = (ahead_m[:, window.car] > self._body.nose) | (self.blockage is not None)
        return np.where(is_ahead, np.minimum(gaps, own), np.maximum(gaps, _LEAST_GAP_M))

    def _timed(
        self,
        detour: Detour,
        window: _Window,
        planned: ResampledTrajectory,
        things: Posts,
        gaps: Floats,
        stop: int | None,
        speed: float,
    ) -> Trajectory:
        """Slower through a tighter gap. A path that is blocked ends where the car can stop."""
        path, spacing, body = planned.path, window.frame.spacing, self._body
        index = np.arange(len(detour.points))
        caps = path.line.speeds[window.indices] if path.is_timed else np.full(len(index), np.inf)
        if not window.is_cut:
            caps[-math.ceil(body.nose / spacing) :] = CREEP_MPS
        for at, gap in zip(things.abreast.tolist(), gaps.tolist(), strict=True):
            is_near = abs(spacing * (at - index) - body.nose) < body.nose + _PASSING_M / 2
            caps[is_near] = np.minimum(caps[is_near], np.interp(gap, _PASSING_GAPS_M, _PASSING_MPS))
        end = len(index)
        if stop is not None:
            caps[max(stop - 2, 0) :] = np.minimum(caps[max(stop - 2, 0) :], CREEP_MPS)
            caps[max(stop + 2, 0) :] = 0.0
            end = max(stop, window.car + round(speed**2 / (2 * self._braking) / spacing)) + 4
        points = as_rows(detour.points)
        curvatures = shape_of(path.route._replace(points=points, closed=False), 2.0)[1]
        car = vehicle_limits_of(self._vehicle, self._share)
        speeds = speed_profile(car, curvatures, spacing, False, caps, False)
        sides = strip_beside(detour, body)
        return Trajectory(points[:end], speeds[:end], False, sides, self._vehicle.grip_mps2)

    def _describe(self, thing: Obstacle, edges: Posts, motion: Odometry) -> str:
        colour = thing.colour.name.lower().replace("_", " ")
        what = f"{'an' if colour[0] == 'o' else 'a'} {colour} cone"
        if thing.colour == Colour.UNKNOWN:
            what = "an obstacle or a fallen cone"
        ahead_m = motion.pose.to_local(thing.position)[0] - self._body.nose
        away = abs(edges.places - as_points(thing.position[None]))
        left_m, right_m = (away[edges.sides == side].min(initial=np.inf) for side in (1, -1))
        place = f"{ahead_m:.1f} m ahead of the car's nose"
        if left_m + right_m < math.inf:
            place += f", {left_m:.1f} m from the left edge and {right_m:.1f} m from the right"
        return f"{what} blocks it, {place}"


def _wanted_gap_m(thing: Obstacle, left_m: float, is_timed: bool) -> float:
    gap_m = (_AT_EDGE_GAPS_M if thing.depth_m < _EDGE_M else _GAPS_M)[is_timed]
    is_on_own_side = thing.colour == (Colour.BLUE if left_m > 0 else Colour.YELLOW)
    return _OWN_SIDE_SHARE * gap_m if is_on_own_side and not is_timed else gap_m


def _window_of(planned: ResampledTrajectory, ahead_m: float) -> _Window:
    path, station = planned.path, planned.station
    spacing, count = path.route.spacing, path.planned
    here, first = round(station / spacing), round((station - _BEHIND_M) / spacing)
    end = min(math.ceil((station + ahead_m) / spacing), first + max(count * 3 // 4, 2))
    if not path.route.closed:
        first = min(max(first, 0), count - 2)
        end = max(min(math.ceil((station + ahead_m) / spacing), count), first + 2)
    indices = np.arange(first, end) % count
    frame = Frame(as_points(path.route.points[indices]), spacing)
    return _Window(frame, indices, max(here - first, 0), path.route.closed or end < count)
