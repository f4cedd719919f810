"""The skidpad and acceleration layouts: built from the rules, or recognised among cones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, CONE_RADIUS_M, Colour, ConeMap, Cones
from fsai_sim.track.lane import Lane

ACCELERATION_M = 75.0
SKIDPAD_RUN_UP_M = 15.0
SKIDPAD_LAPS = 4
_GATES_PER_CIRCLE = 48
_FIT_TOLERANCE_M = 0.5
_HALF_CLEAR_M = 1.5  # the rules' 3 m lie between the cones' bases
_TO_CONE_M = _HALF_CLEAR_M + CONE_RADIUS_M


class Skidpad(NamedTuple):
    crossing: Pose  # between the circles, facing the exit
    radius: float = 9.125  # of the lane's centre
    half_width: float = 1.5

    @property
    def has_the_size(self) -> bool:
        return abs(self.radius - 9.125) < 1 and self.half_width > 0.5

    def entered_from(self, start: Floats) -> "Skidpad":
        """Some files colour the circles the other way round: a start on the axis outranks them."""
        along, across = self.crossing.to_local(start)
        if self.radius < along < 2 * SKIDPAD_RUN_UP_M and abs(across) < self.half_width:
            return self.turned_round()
        return self

    def turned_round(self) -> "Skidpad":
        return self._replace(crossing=self.crossing.compose(Pose(0.0, 0.0, math.pi)))

    def lane(self) -> Lane:
        """In, twice round to the right, twice to the left, and out."""
        turned = np.linspace(0, 2 * math.tau, 2 * _GATES_PER_CIRCLE, endpoint=False)
        sides = []
        for offset in (self.half_width, -self.half_width):
            entry = [(x, offset) for x in np.arange(-SKIDPAD_RUN_UP_M, 0)]
            leaving = [(x, offset) for x in np.arange(26.0)]
            right = self.ring(-1, self.radius + offset, turned)
            left = self.ring(1, self.radius - offset, turned)
            sides.append(self.crossing.to_parent(np.vstack([entry, right, left, leaving])))
        return Lane(sides[0], sides[1], closed=False)

    def ring(self, side: int, radius: float, turned: Floats) -> Floats:
        """Points on the left (1) or right (-1) circle, in the crossing's frame."""
        return np.column_stack(
            [radius * np.sin(turned), side * (self.radius - radius * np.cos(turned))]
        )

    def open_edges(self, segments: Floats) -> Floats:
        """Less the segments that cross another part of the figure."""
        middles = self.crossing.to_local((segments[:, :2] + segments[:, 2:]) / 2)
        off_centre = np.minimum(np.abs(self.from_centre_line(middles)), np.abs(middles[:, 1]))
        return segments[off_centre > self.half_width - 0.1]

    def from_centre_line(self, local: Floats) -> Floats:
        """Outwards from the centre line of the nearer circle."""
        return np.hypot(local[:, 0], np.abs(local[:, 1]) - self.radius) - self.radius


def skidpad_layout() -> ConeMap:
    pad = Skidpad(Pose(0.0, 0.0, 0.0))
    around = np.arange(16) * math.tau / 16
    inner, outer = pad.radius - _TO_CONE_M, pad.radius + _TO_CONE_M
    opening = math.acos(inner / outer)  # where an outer ring meets the entry and exit lanes' rows
    beside = np.linspace(opening, math.tau - opening, 13)
    lanes = [
        (x, y) for x in (-15, -12, -9, 9, 12, 15, 18, 21, 24) for y in (_TO_CONE_M, -_TO_CONE_M)
    ]
    cones = Cones.from_groups(
        (Colour.BLUE, pad.ring(1, inner, around)),
        (Colour.BLUE, pad.ring(-1, outer, beside)),
        (Colour.YELLOW, pad.ring(-1, inner, around)),
        (Colour.YELLOW, pad.ring(1, outer, beside)),
        (Colour.BIG_ORANGE, np.array([(x, y) for x in (-1.3, 1.3) for y in (1.8, -1.8)])),
        (Colour.ORANGE, np.array(lanes, float)),
    )
    return ConeMap(cones)


def acceleration_layout() -> ConeMap:
    def pairs(xs: Floats, across: float = _TO_CONE_M) -> Floats:
        return np.array([(x, y) for x in xs for y in (across, -across)])

    lines = np.add.outer([0, ACCELERATION_M], [-0.25, 0.25]).ravel()
    timed = pairs(np.arange(5, ACCELERATION_M, 5))
    cones = Cones.from_groups(
        (Colour.BLUE, timed[::2]),
        (Colour.YELLOW, timed[1::2]),
        (Colour.BIG_ORANGE, pairs(lines, _HALF_CLEAR_M + BIG_CONE_RADIUS_M)),
        (Colour.ORANGE, pairs(ACCELERATION_M + np.arange(5, 101, 5.0))),
    )
    return ConeMap(cones)


def find_skidpad(cones: Cones) -> Skidpad | None:
    """Fit the figure to the blue and yellow cones, if they are near enough to its size."""
    sided = np.isin(cones.colours, (Colour.BLUE, Colour.YELLOW))
    points, blue = cones.positions[sided], cones.colours[sided] == Colour.BLUE
    if (near := _near_the_middle(points)) is None:
        return None
    origin = near.mean(axis=0)
    dx, dy = np.linalg.svd(near - origin, full_matrices=False)[2][1]
    for yaw in (math.atan2(dy, dx), math.atan2(-dy, -dx)):
        pad, fits = _fit_skidpad(points, blue, Pose(origin[0], origin[1], yaw))
        if np.mean(fits) > 0.85 and pad.has_the_size:
            return pad
    return None


def find_skidpad_without_colours(points: Floats) -> Skidpad | None:
    """It may face either way. Its entry and exit lanes hide its axis, so several are tried."""
    if (near := _near_the_middle(points)) is None:
        return None
    for yaw in np.arange(8) * math.pi / 8:
        aside = np.abs((near - np.median(near, axis=0)) @ (-math.sin(yaw), math.cos(yaw)))
        x, y = near[aside >= np.median(aside)].mean(axis=0)
        pad, fits = _fit_skidpad(points, None, Pose(x, y, yaw))
        local = pad.crossing.to_local(points)
        in_straight = np.abs(local[:, 1]) < pad.half_width + 1
        rings = np.bincount(
            (2 * (local[:, 1] > 0) + (pad.from_centre_line(local) > 0))[fits], None, 4
        )
        if pad.has_the_size and np.mean(fits | in_straight) > 0.85 and rings.min() >= 7:
            return pad
    return None


def _near_the_middle(points: Floats) -> Floats | None:
    """None if they are too many, too few or too far apart for a skidpad."""
    if not 30 <= len(points) <= 200:
        return None
    near = lengths(points - np.median(points, axis=0)) < 26
    return points[near] if np.mean(near) >= 0.85 else None


def _fit_skidpad(
    points: Floats, blue: NDArray[np.bool_] | None, guess: Pose
) -> tuple[Skidpad, NDArray[np.bool_]]:
    """The figure, and which cones are on it."""
    from scipy.optimize import least_squares  # slow to import, and few tracks get this far

    origin = np.array(guess[:2])

    def residuals(values: Floats) -> Floats:
        pad = Skidpad(Pose(*values[:3]), *values[3:])
        local = pad.crossing.to_local(points - origin)
        outwards = pad.from_centre_line(local)
        outer = outwards > 0 if blue is None else blue == (local[:, 1] < 0)
        return outwards - np.where(outer, pad.half_width, -pad.half_width)

    fit = least_squares(residuals, [0, 0, guess.yaw, 9.125, 1.5], loss="cauchy", f_scale=0.3)
    x, y, heading, radius, half_width = fit.x.tolist()
    crossing = Pose(float(origin[0] + x), float(origin[1] + y), heading)
    return Skidpad(crossing, radius, half_width), np.abs(fit.fun) < _FIT_TOLERANCE_M


def is_acceleration(lane: Lane) -> bool:
    """A straight whose blue and yellow cones cover about the timed distance, or more."""
    if lane.closed or lane.length_m < 0.7 * ACCELERATION_M:
        return False
    first, last = lane.span_m
    middles = (lane.left + lane.right) / 2
    across = lane.pose_at((first + last) / 2).to_local(middles)
    straight = np.polynomial.Polynomial.fit(across[:, 0], across[:, 1], 1)
    return bool(np.abs(straight(across[:, 0]) - across[:, 1]).max() < _FIT_TOLERANCE_M)
