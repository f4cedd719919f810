"""Low things beside a track, drawn into a real cloud by stopping the beams that would meet them."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

# The ranges of each kind's half length, half width and height; and how far a beam gets into it.
KINDS = {
    "tuft": ((0.04, 0.2), (0.04, 0.2), (0.08, 0.3), 0.12),
    "stone": ((0.05, 0.2), (0.05, 0.15), (0.06, 0.2), 0.0),
    "kerb": ((0.5, 3.0), (0.08, 0.15), (0.06, 0.15), 0.0),
    "tyre": ((0.25, 0.3), (0.25, 0.3), (0.16, 0.24), 0.0),
    "fence foot": ((0.3, 0.38), (0.1, 0.12), (0.12, 0.16), 0.0),
}
_CLEAR_M = 1.0


def with_clutter(points, cones, rng, count=20):
    """Upright oval drums, within 15 m. None stands within a metre of a cone, or hides one."""
    points, beams = points.astype(float), np.linalg.norm(points[:, :2], axis=1)
    near = points[(beams > 3) & (beams < 16) & (points[:, 2] < -0.8)]
    plane = np.linalg.lstsq(np.c_[near[:, :2], np.ones(len(near))], near[:, 2], rcond=None)[0]
    free = np.flatnonzero((beams > 2.5) & (cdist(points[:, :2], cones).min(axis=1) > 0.25))
    for kind in rng.choice(list(KINDS), count):
        *ranges, depth = KINDS[kind]
        length, width, height = (rng.uniform(*each) for each in ranges)
        place = rng.uniform(3, 15) * np.exp(1j * rng.uniform(-0.9, 0.9))
        if np.abs(cones @ [1, 1j] - place).min() < _CLEAR_M + length:
            continue
        turn = np.exp(1j * rng.uniform(0, np.pi))
        centre, ends = (
            each.real / length + 1j * each.imag / width
            for each in (place * turn, (points[free, 0] + 1j * points[free, 1]) * turn)
        )
        middle = centre / ends  # as a share of each beam
        with np.errstate(invalid="ignore"):
            half = np.sqrt(np.abs(ends) ** -2 - middle.imag**2)
        top = plane @ [place.real, place.imag, 1] + height * rng.uniform(
            1 - 3 * depth, 1, len(free)
        )
        stop = np.maximum(middle.real - half, top / np.minimum(points[free, 2], -1e-6))
        stop += rng.exponential(depth, len(free)) / beams[free]
        is_hit = stop < np.minimum(middle.real + half, 1)
        points[free[is_hit]] *= stop[is_hit, None]
    return points


def with_verge(points, cones, rng, setback_m=0.5):
    """Grass of up to 0.15 m on the ground that lies outside the cones, as seen from above."""
    points, edges = points.astype(float), ConvexHull(np.vstack([cones, [0, 0]])).equations
    is_outside = (points[:, :2] @ edges[:, :2].T + edges[:, 2]).max(axis=1) > setback_m
    grass = is_outside & (points[:, 2] < -0.8) & (cdist(points[:, :2], cones).min(axis=1) > 0.3)
    points[grass, 2] += np.minimum(rng.exponential(0.04, grass.sum()), 0.15)
    return points
