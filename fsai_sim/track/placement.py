"""Cones along both sides of a centre line."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fsai_sim.support.geometry import (
    Floats,
    angles_between,
    distances_along,
    interpolate_rows,
    lengths,
)
from fsai_sim.track.lane import resample

_TURN_PER_CONE = math.radians(25)  # adds cones in corners


def place_cones(centre: Floats, closed: bool, max_gap_m: float) -> tuple[Floats, Floats]:
    """Left and right cones, in pairs. `centre` has rows of x, y, left width and right width."""
    rows, spacing = resample(np.vstack([centre, centre[:1]]) if closed else centre, closed)
    steps = np.diff(rows[:, :2], axis=0, append=rows[:1, :2])
    if not closed:
        steps[-1] = steps[-2]
    before = np.vstack([steps[-1] if closed else steps[0], steps[:-1]])
    tangents = gaussian_filter1d(
        before + steps, 1 / spacing, 0, mode="wrap" if closed else "nearest"
    )
    normals = tangents[:, ::-1] * (-1, 1) / np.maximum(lengths(tangents), 1e-9)[:, None]
    sides = np.hstack([rows[:, :2] + rows[:, 2:3] * normals, rows[:, :2] - rows[:, 3:4] * normals])
    if closed:
        sides, normals = np.vstack([sides, sides[:1]]), np.vstack([normals, normals[:1]])

    outer = np.maximum(*(np.diff(distances_along(sides[:, i : i + 2])) for i in (0, 2)))
    turns = np.abs(angles_between(normals[:-1], normals[1:]))
    share = np.concatenate([[0], np.cumsum(np.hypot(outer / max_gap_m, turns / _TURN_PER_CONE))])
    wanted = np.linspace(0, share[-1], math.ceil(share[-1]) + 1)
    pairs = interpolate_rows(wanted[:-1] if closed else wanted, share, sides)
    return pairs[:, :2], pairs[:, 2:]
