"""By what factor a drive's speed is wrong, going by how fast the cones pass."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Pose, lengths

_SCALES = np.exp(np.arange(-250, 251) / 50)  # 2 % apart
_PLAUSIBLE = np.abs(np.log(_SCALES)) < 0.2  # the SLAM finds so small an error itself
_SAME_CONE_M, _MOST_POINTS, _MOST_PAIRS, _FEWEST_MATCHES = 0.15, 10, 80, 40
_LEAST_STEP_M, _MOST_STEP_M = 0.3, 4.0


def speed_scale(frames: list[tuple[Pose, Floats]]) -> float:
    """Of frames in order, each with its pose and its cones. It is 1 unless they leave no doubt."""
    pairs = [
        (before.inverse().compose(after), old, new[:_MOST_POINTS])
        for (before, old), (after, new) in pairwise(frames)
        if len(old) and len(new)
    ]
    pairs.sort(key=lambda pair: -abs(pair[0].x))
    matches, all_fits = np.zeros((2, len(_SCALES)))
    for step, old, new in pairs[:_MOST_PAIRS]:
        shifts = _SCALES[:, None] * step[:2]
        laid = Pose(0.0, 0.0, step.yaw).to_parent(new) + shifts[:, None]
        fits = np.maximum(1 - (KDTree(old).query(laid)[0] / _SAME_CONE_M) ** 2, 0).sum(axis=1)
        # Cones that stay where they are, as the car's own wheels do, tell no speed.
        tells = (lengths(shifts) > _LEAST_STEP_M) | _PLAUSIBLE & (fits > len(new) / 3)
        matches += fits * tells * (lengths(shifts) < _MOST_STEP_M)
        all_fits += fits
    is_clear = matches.max() > max(_FEWEST_MATCHES, 2 * matches[_PLAUSIBLE].max())
    # Along evenly spaced cones, a step to the next one fits as well as the true step.
    best = np.argmax(matches > 0.8 * matches.max())
    around = slice(best, best + 15)
    return float(_SCALES[around][np.argmax(all_fits[around])]) if is_clear else 1.0
