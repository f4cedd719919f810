"""Why a cloud is not in metres from the sensor with z up, and so would seem to have no cones."""

import numpy as np
from scipy.linalg import null_space

from fsai_sim.stack.detection.cloud_cones import RANGE_M, find_cones
from fsai_sim.stack.detection.ground import heights_above_ground
from fsai_sim.support.geometry import Floats

_SAMPLES = 4000
# Half of a scan's points lie within some 2 to 15 m of its middle.
_UNITS = (2000.0, "millimetres"), (100.0, "centimetres")
_ON_GROUND_M, _GROUND_SHARE = 0.05, 0.25
_HIGHEST_GROUND_M = 0.3  # above the origin, which may be on the ground
_TILTS_DEG = 25, 65  # too steep for the detector, and not yet one of the other ways up
_PLANES = 200
# Other ways up: where the sky is, in the cloud's axes.
_SKIES = {
    (0, -1, 0): "y points down, as in a camera's optical frame",
    (0, 1, 0): "y points up",
    (0, 0, -1): "z points down",
    (1, 0, 0): "x points up",
    (-1, 0, 0): "x points down",
}


def frame_fault(points: Floats, cones: int, range_m: float = RANGE_M) -> str | None:
    """For a cloud in which `cones` were found. None if they can be believed."""
    points, reach_m = points[points.any(axis=1)], max(range_m, RANGE_M)
    if not len(points):
        return "all its points are at the origin"
    sample = points[np.random.default_rng(0).integers(len(points), size=_SAMPLES)]
    middle = np.median(sample, axis=0)
    spread = np.median(np.linalg.norm(sample - middle, axis=1))
    away = np.linalg.norm(middle)
    for least, unit in _UNITS:
        if spread > max(least, reach_m) and away < 10 * spread:
            return (
                f"it seems to be in {unit}: half its points are over {spread:,.0f} from its "
                "middle; scale it to metres"
            )
    ranges = np.linalg.norm(sample, axis=1)
    if away > reach_m and np.percentile(ranges, 5) > RANGE_M / 2 and not cones:
        return (
            f"it is far from the origin, as on a map: its middle is {away:,.0f} m away; move it to "
            "the sensor's frame"
        )
    near = sample[ranges < reach_m]
    up = _dominant_normal(near)
    if _TILTS_DEG[0] < (tilt := np.degrees(np.arccos(up[2]))) < _TILTS_DEG[1] and (
        not cones or len(find_cones(_upright(points, up), range_m).feet) > cones
    ):
        return f"its ground shows that z leans by {tilt:.0f}°; turn it so that z is up"
    if (own := _ground_share(near)) >= _GROUND_SHARE and cones:
        return None
    shares = {sky: _ground_share(_upright(near, sky)) for sky in _SKIES}
    sky = max(shares, key=shares.__getitem__)
    if shares[sky] > max(_GROUND_SHARE, 2 * own):
        turned = len(find_cones(_upright(points, sky), range_m).feet)
        if turned > cones or not (cones or own >= _GROUND_SHARE / 2):
            return f"its ground shows that {_SKIES[sky]}; turn it so that z is up"
    if cones or own >= _GROUND_SHARE / 2:
        return None
    return "it shows no ground below the origin: keep the ground's points, with z within 25° of up"


def _dominant_normal(points: Floats) -> Floats:
    """Of the plane that holds most points, by RANSAC. Straight up if none could be the ground."""
    if len(points):
        first, second, third = np.random.default_rng(0).choice(points, (3, _PLANES))
        normals = np.cross(second - first, third - first)
        sizes = np.linalg.norm(normals, axis=1)
        normals /= np.copysign(np.maximum(sizes, 1e-12), normals[:, 2])[:, None]
        distances = np.abs(points @ normals.T - np.sum(normals * first, axis=1))
        shares = np.mean(distances < _ON_GROUND_M, axis=0) * (sizes > 1e-12)
        if shares.max() >= _GROUND_SHARE / 2:
            return np.array(normals[shares.argmax()])
    return np.array([0.0, 0.0, 1.0])


def _upright(points: Floats, sky: tuple[int, int, int] | Floats) -> Floats:
    """Perhaps mirrored too, which changes neither its ground nor its cones."""
    up = np.array(sky) / np.linalg.norm(sky)
    return points @ np.column_stack([null_space([up]), up])


def _ground_share(points: Floats) -> float:
    """Of the points, on level ground that is not overhead."""
    heights = heights_above_ground(points)
    if heights is None or not (on_ground := np.abs(heights) < _ON_GROUND_M).any():
        return 0.0
    terms = np.column_stack([points[on_ground, :2], np.ones(on_ground.sum())])
    at_origin = np.linalg.lstsq(terms, points[on_ground, 2], rcond=None)[0][2]
    return float(on_ground.mean()) if at_origin < _HIGHEST_GROUND_M else 0.0
