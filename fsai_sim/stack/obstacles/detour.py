"""The smoothest way along a path that keeps the car's whole body clear of some posts.

Unknowns  the offset n of each of the path's points
Cost      the squares of: the curvature, its change, n, any curvature past the car's limit, and
          each gap's shortfall from an ample one and, far more dearly, from a tight one
Method    Gauss-Newton, from the last answer

Points are complex numbers, x + iy.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline

Points = NDArray[np.complex128]
AMPLE_M, TIGHT_M = 0.45, 0.2
_AMPLE_WEIGHT, _TIGHT_WEIGHT, _LIMIT_WEIGHT = 0.15, 4.0, 300.0
_STEERING_WEIGHT, _PULL_WEIGHT = 6.0, 5.0**-4
_SMOOTHING_POINTS = 3.0
_WRONG_SIDE_M, _BETWEEN_POINTS_M = 3.0, 0.15
_ROUNDS, _NEWTON_STEPS, _SETTLED_M, _MOST_STEP_M = 5, 8, 0.03, 1.0


class Posts(NamedTuple):
    places: Points
    radii: Floats  # below zero, the body may reach so far past it
    sides: Floats  # 1 to stay on the car's left, and -1 on its right
    abreast: NDArray[np.intp]  # the path's nearest point

    def only(self, kept: NDArray[np.bool_]) -> "Posts":
        return Posts._make(column[kept] for column in self)

    def joined(self, other: "Posts") -> "Posts":
        return Posts._make(map(np.concatenate, zip(self, other, strict=True)))


class Detour(NamedTuple):
    offsets: Floats
    points: Points
    gaps: Floats  # from the body to each post, by point; infinite where it is not abreast
    cost: float


class Frame:
    """Distances along a smoothed path, and offsets to its left."""

    def __init__(self, points: Points, spacing: float) -> None:
        self.points, self.spacing = points, spacing
        tangents = gaussian_filter1d(np.gradient(points), _SMOOTHING_POINTS, mode="nearest")
        self.normals = 1j * tangents / abs(tangents)

    def locate(self, places: Points) -> tuple[NDArray[np.intp], Floats, Floats]:
        """For each place: the nearest point, how far along it is, and its offset."""
        nearest = abs(places[:, None] - self.points).argmin(axis=1)
        local = (places - self.points[nearest]) / self.normals[nearest]
        return nearest, nearest * self.spacing - local.imag, local.real

    def offsets_of(self, line: Points) -> Floats:
        _, along, offsets = self.locate(line)
        wanted = self.spacing * np.arange(len(self.points))
        return np.asarray(np.interp(wanted, np.maximum.accumulate(along), offsets))


def gaps_along(
    points: Points, body: Outline, posts: Posts, spacing: float
) -> tuple[Floats, Floats]:
    """By point and post: the gap beside the body, and how far ahead of the axle the post is."""
    tangents = np.gradient(points)
    local = (posts.places - points[:, None]) * (abs(tangents) / tangents)[:, None]
    ahead, aside = local.real, posts.sides * local.imag
    is_abreast = (ahead < body.nose + _BETWEEN_POINTS_M + np.maximum(posts.radii, 0) / 2) & (
        ahead > -body.tail - _BETWEEN_POINTS_M
    )
    behind_m = spacing * (posts.abreast - np.arange(len(points))[:, None])
    is_abreast &= (aside > -_WRONG_SIDE_M) & (abs(behind_m) < 2 * (body.nose + body.tail))
    return np.where(is_abreast, aside - body.half_width - posts.radii, np.inf), ahead


def curvatures_of(points: Points) -> Floats:
    """At all but the two ends."""
    chords = np.diff(points)
    return np.asarray(2 * np.angle(chords[1:] / chords[:-1]) / (abs(chords[1:]) + abs(chords[:-1])))


def plan_detour(
    frame: Frame, body: Outline, posts: Posts, start: Floats, free: slice, limits: Floats
) -> Detour:
    """Only the `free` offsets change from `start`. `limits` are of each point's curvature."""
    offsets, count = start.copy(), len(start)
    identity, moved = np.eye(count), np.inf
    for _ in range(_ROUNDS):
        points = frame.points + offsets * frame.normals
        # How a change of each offset turns each chord, and so bends the path and swings the body.
        chords = np.diff(points)
        by_offset = identity * frame.normals
        turns = (np.diff(by_offset, axis=0) / chords[:, None]).imag
        bending = np.diff(turns, axis=0) * (2 / (abs(chords[1:]) + abs(chords[:-1])))[:, None]
        tangents = np.gradient(points)
        swings = (np.gradient(by_offset, axis=0) / tangents[:, None]).imag
        shifts = (by_offset * (abs(tangents) / tangents)[:, None]).imag
        bends, (gaps, ahead) = curvatures_of(points), gaps_along(points, body, posts, frame.spacing)
        at, post = np.nonzero(gaps < AMPLE_M + _MOST_STEP_M)
        closing = posts.sides[post, None] * (shifts[at] + ahead[at, post, None] * swings[at])
        steering = np.diff(bending, axis=0) / frame.spacing
        squared = [
            (1.0, bends, bending),
            (_STEERING_WEIGHT, np.diff(bends) / frame.spacing, steering),
            (_PULL_WEIGHT, offsets, identity),
        ]
        one_sided = [
            (_AMPLE_WEIGHT, AMPLE_M - gaps[at, post], closing),
            (_TIGHT_WEIGHT, TIGHT_M - gaps[at, post], closing),
            (_LIMIT_WEIGHT, bends - limits[1:-1], bending),
            (_LIMIT_WEIGHT, -bends - limits[1:-1], -bending),
        ]
        step, cost = _least_squares(squared, one_sided, free)
        moved = float(abs(step).max())
        offsets[free] += step * min(_MOST_STEP_M / max(moved, 1e-9), 1.0)
        if moved < _SETTLED_M:
            break
    points = frame.points + offsets * frame.normals
    return Detour(offsets, points, gaps_along(points, body, posts, frame.spacing)[0], cost)


_Terms = list[tuple[float, Floats, Floats]]  # each a weight, its errors and their slopes


def _least_squares(squared: _Terms, one_sided: _Terms, free: slice) -> tuple[Floats, float]:
    """The step and its cost. A one-sided term counts only where its error is above zero."""
    errors = np.concatenate([weight**0.5 * values for weight, values, _ in squared + one_sided])
    slopes = np.vstack([weight**0.5 * rows[:, free] for weight, _, rows in squared + one_sided])
    is_squared = np.arange(len(errors)) < sum(len(values) for _, values, _ in squared)

    def cost_of(step: Floats) -> float:
        after = errors + slopes @ step
        return float(np.sum(after[is_squared | (after > 0)] ** 2))

    step = np.zeros(slopes.shape[1])
    cost = cost_of(step)
    for _ in range(_NEWTON_STEPS):
        counts = is_squared | (errors + slopes @ step > 0)
        rows = slopes[counts]
        towards = np.linalg.solve(rows.T @ rows, -rows.T @ errors[counts]) - step
        share = next((s for s in (1.0, 0.5, 0.2, 0.05) if cost_of(step + s * towards) < cost), 0.0)
        step, before = step + share * towards, cost
        if (cost := cost_of(step)) > 0.995 * before:
            break
    return step, cost
