"""The lane between the cones, and the centre line along which progress is measured."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from fsai_sim.support.geometry import (
    Floats,
    Indices,
    Pose,
    angles_between,
    distances_along,
    distances_to_segments,
    interpolate_rows,
    lengths,
)

SPACING_M = 0.5
_SMOOTHING_M = 1.0
# An open lane runs straight on past its cones, so that a car can start and stop there.
RUN_UP_M = 20.0
RUN_OFF_M = 110.0


class Route(NamedTuple):
    """A lane in the form that kernels take. A station is a distance along its centre line."""

    points: Floats  # evenly spaced; a closed route does not repeat its first point
    spacing: float
    closed: bool
    left: Floats  # gates, those of the run-up and run-off included
    right: Floats
    gate_at: Indices  # the last gate before each point


@dataclass(frozen=True, eq=False)
class Lane:
    """Gates in driving order: each is a left and a right cone, which neighbours may share."""

    left: Floats
    right: Floats
    closed: bool

    @cached_property
    def route(self) -> Route:
        left, right = (self.left, self.right) if self.closed else self._extended()
        middle = (left + right) / 2
        if self.closed:
            middle = np.vstack([middle, middle[:1]])
        gates = np.column_stack([middle - middle[0], np.arange(len(middle))])
        rough, _ = resample(gates, self.closed)
        mode = "wrap" if self.closed else "nearest"
        rough[:, :2] = gaussian_filter1d(rough[:, :2], _SMOOTHING_M / SPACING_M, 0, mode=mode)
        if self.closed:
            rough = np.vstack([rough, [*rough[0, :2], len(left)]])
        even, spacing = resample(rough, self.closed)
        gate_at = np.minimum(even[:, 2].astype(np.intp), len(left) - 1)
        return Route(even[:, :2] + middle[0], spacing, self.closed, left, right, gate_at)

    @cached_property
    def stations(self) -> Floats:
        return np.arange(len(self.route.points)) * self.route.spacing

    @property
    def span_m(self) -> tuple[float, float]:
        """The stations between which the lane has cones."""
        if self.closed:
            return 0.0, len(self.stations) * self.route.spacing
        first, last = (self.left[[0, -1]] + self.right[[0, -1]]) / 2
        return self.nearest_station(first, RUN_UP_M), self.nearest_station(
            last, float(self.stations[-1]) - RUN_OFF_M
        )

    @cached_property
    def length_m(self) -> float:
        first, last = self.span_m
        return last - first

    @cached_property
    def widths_m(self) -> Floats:
        """At each gate: from either end to the nearest part of the other edge."""
        index = np.arange(len(self.left))[:, None] + np.arange(-3, 4)
        index = index % len(self.left) if self.closed else np.clip(index, 0, len(self.left) - 1)
        gaps = [
            distances_to_segments(ends[:, None], edge[index[:, :-1]], edge[index[:, 1:]])
            for ends, edge in ((self.left, self.right), (self.right, self.left))
        ]
        return np.minimum(*gaps).min(axis=1)

    @cached_property
    def curvature(self) -> Floats:
        """At each point of the route, over a 4 m chord; positive to the left."""
        behind, here, ahead = (self.points_at(self.stations + shift) for shift in (-2, 0, 2))
        return angles_between(here - behind, ahead - here) / 2

    def rows(self) -> tuple[Floats, Floats]:
        """The left and right edge as polylines; a closed one ends where it began."""
        return _row(self.left, self.closed), _row(self.right, self.closed)

    def segments(self) -> Floats:
        """Both edges, as rows of x1, y1, x2, y2."""
        return np.vstack([np.hstack([row[:-1], row[1:]]) for row in self.rows()])

    def points_at(self, stations: Floats) -> Floats:
        points = self.route.points
        index = stations / self.route.spacing
        if not self.closed:
            index = np.clip(index, 0, len(points) - 1)
        before = np.floor(index).astype(np.intp)
        start, end = points[before % len(points)], points[(before + 1) % len(points)]
        return start + (index - before)[..., None] * (end - start)

    def pose_at(self, station: float) -> Pose:
        behind, here, ahead = self.points_at(station + np.array([-1.0, 0.0, 1.0]))
        dx, dy = ahead - behind
        return Pose(float(here[0]), float(here[1]), math.atan2(dy, dx))

    def nearest_points(self, points: Floats) -> Indices:
        """Indices into the route."""
        return self._tree.query(points)[1]

    def nearest_station(self, point: Floats, around: float | None = None) -> float:
        """Where a lane crosses itself, `around` says which pass is meant, to within 15 m."""
        if around is None:
            nearest = float(self.stations[self.nearest_points(point)])
        else:
            candidates = self.stations[np.abs(self.stations - around) < 15]
            nearest = float(candidates[np.argmin(lengths(self.points_at(candidates) - point))])
        along = float(self.pose_at(nearest).to_local(point)[0])
        return nearest + min(max(along, -SPACING_M), SPACING_M)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.route.points)

    def _extended(self) -> tuple[Floats, Floats]:
        back, on = self._end_direction(1), self._end_direction(-1)
        left, right = (
            np.vstack([side[0] + RUN_UP_M * back, side, side[-1] + RUN_OFF_M * on])
            for side in (self.left, self.right)
        )
        return left, right

    def _end_direction(self, order: int) -> Floats:
        """Outwards from the first (order 1) or last (order -1) gate, along both edges."""
        steps = np.array([row[::order][0] - row[::order][1] for row in self.rows()])
        direction = np.sum(steps / lengths(steps)[:, None], axis=0)
        return direction / max(float(lengths(direction)), 1e-9)


def resample(rows: Floats, closed: bool) -> tuple[Floats, float]:
    """Space rows that begin with x and y evenly, and give their spacing.

    A closed polyline comes in with its first point repeated, and goes out without.
    """
    known = distances_along(rows[:, :2])
    steps = max(math.ceil(known[-1] / SPACING_M), 8)
    wanted = np.linspace(0, known[-1], steps + 1)
    return interpolate_rows(wanted[:-1] if closed else wanted, known, rows), float(wanted[1])


def _row(ends: Floats, closed: bool) -> Floats:
    if closed:
        ends = np.vstack([ends, ends[:1]])
    return ends[np.concatenate([[True], lengths(np.diff(ends, axis=0)) > 0])]
