"""What a detour must keep clear of, and the strip that it leaves to a tracker."""

import numpy as np

from fsai_sim.stack.boundaries import sure_cones
from fsai_sim.stack.obstacles.detour import (
    AMPLE_M,
    TIGHT_M,
    Detour,
    Frame,
    Points,
    Posts,
    curvatures_of,
)
from fsai_sim.stack.obstacles.finder import SAME_THING_M, Obstacle
from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline
from fsai_sim.track.cones import CONE_RADIUS_M

_SAME_CONE_M, _BESIDE_M, _SURE_SIGHTINGS = 0.3, 5.5, 3
_EDGE_STEP_M, _OVERHANG_M = 1.0, 0.35  # between two cones, the body may reach over the edge
_CROSSING_M = 0.7  # an edge so near the path is that of a lane that crosses it
_STRIP_POINTS = 3


def as_points(rows: Floats) -> Points:
    return np.asarray(rows @ (1, 1j))


def as_rows(points: Points) -> Floats:
    return np.column_stack([points.real, points.imag])


def posts_of(frame: Frame, obstacles: list[Obstacle]) -> Posts:
    """Each is on the side that was chosen for it, or else on its side of the path."""
    places = np.array([complex(*each.position) for each in obstacles], complex)
    abreast, _, offsets = frame.locate(places)
    chosen = np.array([each.side for each in obstacles])
    sides = np.where(chosen != 0, chosen, np.copysign(1.0, offsets))
    return Posts(places, np.array([each.radius_m for each in obstacles]), sides, abreast)


def lane_posts(
    frame: Frame, rows: tuple[Floats, Floats] | None, estimate: Estimate, things: Points
) -> Posts:
    """The cones of the rows and of the map, but for those things; and the edges between them."""
    cones, edges = np.zeros(0, complex), [np.zeros(0, complex)]
    for given in rows or ():
        row = _apart_from(as_points(given), things, SAME_THING_M)
        cones = np.append(cones, np.unique(row))
        if len(row):
            along = np.append(0, abs(np.diff(row)).cumsum())
            edges.append(np.interp(np.arange(0, along[-1], _EDGE_STEP_M), along, row))
    mapped = _apart_from(as_points(sure_cones(estimate, _SURE_SIGHTINGS)[0]), things, SAME_THING_M)
    cones = np.append(cones, _apart_from(mapped, cones, _SAME_CONE_M))
    places = np.concatenate([cones, *edges])
    is_cone = np.arange(len(places)) < len(cones)
    abreast, _, offsets = frame.locate(places)
    kept = (abs(places - frame.points[abreast]) < _BESIDE_M) & (
        is_cone | (abs(offsets) > _CROSSING_M)
    )
    radii = np.where(is_cone, CONE_RADIUS_M, -_OVERHANG_M)
    return Posts(places, radii, np.copysign(1.0, offsets), abreast).only(kept)


def _apart_from(places: Points, others: Points, least_m: float) -> Points:
    return places[abs(places[:, None] - others).min(axis=1, initial=np.inf) > least_m]


def strip_beside(detour: Detour, body: Outline) -> tuple[Floats, Floats]:
    """Rows of imagined cones, as far from the body as the nearest real thing is."""
    points = detour.points
    normals = 1j * np.gradient(points)
    normals /= abs(normals)
    gaps = np.clip(detour.gaps.min(axis=1, initial=np.inf), TIGHT_M, AMPLE_M)
    swings = np.pad(curvatures_of(points), 1, "edge") * body.nose**2 / 2  # the nose runs wide
    beside = body.half_width + CONE_RADIUS_M + gaps
    left = points + (beside + np.maximum(-swings, 0)) * normals
    right = points - (beside + np.maximum(swings, 0)) * normals
    return as_rows(left[::_STRIP_POINTS]), as_rows(right[::_STRIP_POINTS])
