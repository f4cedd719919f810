"""Poses and points in the plane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
YAW_DIGITS = 9


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    def ahead(self, distance: float) -> "Pose":
        """This pose moved along its own heading."""
        x, y, yaw = self
        return Pose(x + distance * math.cos(yaw), y + distance * math.sin(yaw), yaw)

    def compose(self, other: "Pose") -> "Pose":
        """`other`, given in this pose's frame, in the parent frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * other.x - sin * other.y,
            self.y + sin * other.x + cos * other.y,
            wrap_angle(self.yaw + other.yaw),
        )

    def inverse(self) -> "Pose":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(-cos * self.x - sin * self.y, sin * self.x - cos * self.y, -self.yaw)

    def to_local(self, points: Floats) -> Floats:
        """Points of the parent frame, as this pose sees them."""
        return (points - (self.x, self.y)) @ self._rotation()

    def to_parent(self, points: Floats) -> Floats:
        return points @ self._rotation().T + (self.x, self.y)

    def _rotation(self) -> Floats:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin], [sin, cos]])


def wrap_angle(angle: float) -> float:
    return math.remainder(angle, math.tau)


def round_yaw(yaw: float) -> float:
    """Round to a grid that survives a trip through a quaternion, so ROS changes no digit."""
    return round(yaw, YAW_DIGITS)


def lengths(vectors: Floats) -> Floats:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def angles_between(first: Floats, second: Floats) -> Floats:
    """The signed angle from each first vector to its second, positive to the left."""
    cross = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return np.arctan2(cross, np.sum(first * second, axis=-1))


def distances_along(points: Floats) -> Floats:
    """The length of a polyline up to each of its points."""
    return np.concatenate([[0.0], np.cumsum(lengths(np.diff(points, axis=0)))])


def signed_area(polygon: Floats) -> float:
    """Positive if it runs anticlockwise."""
    x, y = (polygon - polygon[0]).T
    return float(np.sum(x * np.roll(y, -1) - y * np.roll(x, -1)) / 2)


def distances_to_segments(points: Floats, starts: Floats, ends: Floats) -> Floats:
    """From each point to its own segment; the arguments broadcast."""
    span = ends - starts
    along = np.sum((points - starts) * span, axis=-1) / np.maximum(np.sum(span**2, axis=-1), 1e-12)
    return lengths(points - starts - np.clip(along, 0, 1)[..., None] * span)


def interpolate_rows(wanted: Floats, known: Floats, rows: Floats) -> Floats:
    return np.column_stack([np.interp(wanted, known, column) for column in rows.T])
