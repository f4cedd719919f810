"""Takes frames of detections into the graph, keeps the cones' tallies, and closes loops."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.stack.slam.graph.association import Association, associate
from fsai_sim.stack.slam.graph.calibrator import Calibrator
from fsai_sim.stack.slam.graph.factors import calibrated_points, odometry_step
from fsai_sim.stack.slam.graph.graph import Graph, WholeSolve
from fsai_sim.stack.slam.graph.keyframe import (
    JITTER,
    NO_CONE,
    ODOM_X,
    TIME,
    TRAVEL,
    YAW,
    Keyframe,
)
from fsai_sim.stack.slam.graph.loop_closure import RECENT_M, find_closure
from fsai_sim.stack.slam.lost_watch import LostWatch
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths
from fsai_sim.track.cones import Colour

_TIED_M = 15.0  # of travel, for which the old cones stay sure after the last was seen
_SEARCH_EVERY_M, _SMALL_GAP_M = 1.5, 0.15
_MARGIN_M = 8.0  # beyond the detector's reach, for a pose that is in doubt
# Where any detector that works sees most cones: nearest, share of its reach, and bearing.
_CLOSE_M, _CLOSE_SHARE, _CLOSE_RAD = 3.5, 0.6, math.radians(45)
_CLOSE_MISS, _FAR_MISS, _MOST_TRUST = 0.7, 0.15, 10.0  # a sighting adds 1
_ESTABLISHED, _FEWEST_MISSES = 5, 6  # sightings; misses in a row, before a cone has vanished
_BY_CHANCE, _RATE_MEMORY = 1e-3, 0.98


class GraphMapper:
    def __init__(self, settings: ConeSettings, calibrator: Calibrator) -> None:
        self.graph, self.lost_watch = Graph(calibrator), LostWatch()
        self.solve: WholeSolve | None = None  # advance it to its end before the next frame
        self.loop_gaps_m: list[float] = []
        self._settings = settings
        self._solve_at: tuple[int, ...] = 8, 32  # frames kept
        self._seen, self._due = 9.0, 10.0  # of the cones close by, lately
        self._tied_m = self._searched_m = -math.inf  # the travel when that last happened
        self._old_ground_m = -math.inf, -math.inf  # the travel when it first and last was in view

    def add(self, frame: Keyframe) -> None:
        graph, state = self.graph, frame.state
        if not graph.window:
            state[:JITTER], self._last_placed = state[ODOM_X:TRAVEL], frame
            self._first_m = state[TRAVEL]
        else:
            last = graph.window[-1]
            _place(
                frame, last, Pose(*odometry_step(last.state, state, graph.calibrator.values)[:3])
            )
        cones, travel_m = graph.table.cones, state[TRAVEL]
        local = frame.pose.to_local(cones["position"])
        is_candidate = self.can_match()
        near = np.flatnonzero(lengths(local) < self._settings.range_m + _MARGIN_M)
        candidates = near[is_candidate[near]]
        points = calibrated_points(state, frame.sightings, graph.calibrator.values)
        found = associate(
            frame, points, local[candidates], self._last_placed, graph.calibrator.noise
        )
        _place(frame, frame, found.pose)
        rows = np.append(candidates, NO_CONE)[found.cones]
        if found.is_placed:
            self._last_placed = frame
            if cones["is_tied"][rows[rows != NO_CONE]].sum() >= 3:
                self._tied_m = travel_m
        is_missed = np.ones(len(cones) + 1, bool)
        is_missed[rows] = False
        missed = near[is_missed[near]]
        self._count_misses(frame, found, rows, points, missed, is_candidate[missed])
        rows[found.is_new] = graph.table.add(frame.pose.to_parent(points[found.is_new]), travel_m)
        self._count_sightings(frame, points, rows)
        graph.table.remove(graph.table.cones["trust"] < -_CLOSE_MISS)
        graph.add(frame)
        if travel_m > self._searched_m + _SEARCH_EVERY_M:
            self._searched_m = travel_m
            self._close_loop()
        if self._solve_at and len(graph.kept) >= self._solve_at[0]:
            # The first cones were placed before the calibration, and would leave the map turned.
            self._solve_at = self._solve_at[1:]
            self.solve = self.solve or WholeSolve(graph, has_jumped=False)

    def can_match(self) -> NDArray[np.bool_]:
        """Which cones are surely placed, as seen from the car. The rest need a loop closure.

        A gap in the frames does not count: the association searches further after it.
        """
        cones, travel_m = self.graph.table.cones, self._last_placed.state[TRAVEL]
        is_recent = cones["last_seen_m"] > travel_m - RECENT_M
        return np.asarray(is_recent | cones["is_tied"] & (travel_m - self._tied_m < _TIED_M))

    def _close_loop(self) -> None:
        graph = self.graph
        cones, frame = graph.table.cones, graph.window[-1]
        travel_m = frame.state[TRAVEL]
        new = np.flatnonzero(cones["first_seen_m"] > travel_m - RECENT_M)
        old = np.flatnonzero(cones["last_seen_m"] <= travel_m - RECENT_M)
        unsure_for_m = travel_m - max(self._tied_m, self._first_m)
        if closure := find_closure(cones, new, old, frame.pose, unsure_for_m):
            cones["passes"][closure.pairs[:, 0]] += 1
            cones["is_tied"], self._tied_m = True, travel_m
            graph.table.merge(closure.pairs)
            self.loop_gaps_m = [*self.loop_gaps_m[-99:], closure.gap_m]
            self.lost_watch = LostWatch()
            if closure.gap_m > _SMALL_GAP_M:
                self.solve = WholeSolve(graph, has_jumped=True)

    def in_view(self, local: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which of these points the detector may see, and which it should."""
        settings, mount = self._settings, self._settings.mount
        seen = Pose(mount.x_m, mount.y_m, math.radians(mount.yaw_deg)).to_local(local)
        ranges, bearings = lengths(seen), np.abs(np.arctan2(seen[:, 1], seen[:, 0]))
        may = (ranges < settings.range_m) & (bearings < math.radians(settings.view_deg) / 2)
        may &= ranges > _CLOSE_M
        return may, may & (ranges < _CLOSE_SHARE * settings.range_m) & (bearings < _CLOSE_RAD)

    def _count_misses(
        self,
        frame: Keyframe,
        found: Association,
        rows: Indices,
        points: Floats,
        missed: Indices,
        could_match: NDArray[np.bool_],
    ) -> None:
        cones = self.graph.table.cones
        if len(points) < 3:  # the detector has failed, and not the map
            return
        may, should = self.in_view(
            np.vstack([frame.pose.to_local(cones["position"][missed]), points])
        )
        may, should, is_close = may[: len(missed)], should[: len(missed)], should[len(missed) :]
        matched = rows[is_close & (rows != NO_CONE)]
        due, explained = missed[should], len(matched)
        # A miss says less of a detector that misses much.
        odds = self._seen / max(self._due - self._seen, 1e-3)
        if found.is_placed:
            lost = min(odds / 3, 1.0) * np.where(should, _CLOSE_MISS, _FAR_MISS * may)
            cones["trust"][missed] -= could_match * lost
            self._seen = _RATE_MEMORY * self._seen + explained
            unseen = np.count_nonzero(could_match & should & (cones["sightings"][missed] >= 2))
            self._due = _RATE_MEMORY * self._due + explained + unseen
        if self._awaits_closure(frame.state[TRAVEL], bool((should & ~could_match).any())):
            due = missed[should & could_match]
        cones["misses"][due] += 1
        too_many = max(_FEWEST_MISSES, -math.log(_BY_CHANCE) / math.log1p(odds + 1e-3))
        vanished = due[
            (cones["misses"][due] >= too_many) & (cones["sightings"][due] >= _ESTABLISHED)
        ]
        cones["misses"][vanished] = -math.inf  # so that it counts once
        # A lost SLAM draws so many cones once that any detection may fall on one by chance.
        by_chance = int(np.sum(cones["sightings"][matched] < 2))
        telling = int(is_close.sum()) - by_chance, explained - by_chance
        self.lost_watch.update(frame.state[TRAVEL], *telling, len(vanished))

    def _awaits_closure(self, travel_m: float, sees_old_ground: bool) -> bool:
        """Evenly spaced cones fit in several ways, so a loop may close only some way into a lap."""
        if sees_old_ground:
            is_anew = travel_m > self._old_ground_m[1] + _TIED_M
            self._old_ground_m = travel_m if is_anew else self._old_ground_m[0], travel_m
        return travel_m < self._old_ground_m[0] + RECENT_M

    def _count_sightings(self, frame: Keyframe, points: Floats, rows: Indices) -> None:
        cones, used, state = self.graph.table.cones, rows != NO_CONE, frame.state
        rows, colours = rows[used], frame.colours[used]
        is_near = lengths(points[used]) < self._settings.colour_range_m - 1.0
        frame.cone_ids[used] = cones["id"][rows]
        cones["votes"][rows, colours] += is_near | (colours != Colour.UNKNOWN)
        cones["sightings"][rows] += 1
        cones["trust"][rows] = np.minimum(cones["trust"][rows] + 1, _MOST_TRUST)
        cones["passes"][rows] += cones["last_seen_m"][rows] <= state[TRAVEL] - RECENT_M
        cones["misses"][rows], cones["heading"][rows] = 0, state[YAW]
        cones["last_seen_m"][rows], cones["last_seen_s"][rows] = state[TRAVEL], state[TIME]


def _place(frame: Keyframe, base: Keyframe, step: Pose) -> None:
    """A frame's yaw is not wrapped, so that it compares with the odometry's."""
    x, y, _ = base.pose.compose(step)
    frame.state[:JITTER] = x, y, base.state[YAW] + step.yaw
