"""Things beside the track that are not cones."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.sim.sensors.scene.paints import Paint
from fsai_sim.sim.sensors.scene.solids import NOT_A_CONE, SOLID, Solids
from fsai_sim.support.geometry import Floats, Indices, lengths
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.lane import Route
from fsai_sim.track.model import Track

CLEAR_M = 1.0  # of the lane and of every cone
_MEAN_SETBACK_M = 4.0
_SAMPLE_M = 0.5
_TRIES = 4  # places drawn for each object


class _Kind(NamedTuple):
    share: float
    paint: Paint
    half_length: float
    half_width: float
    height: float
    top_radius: float


_KINDS = {
    "post": _Kind(0.2, Paint.STEEL, 0.04, 0.04, 1.4, 0.04),
    "tyre stack": _Kind(0.2, Paint.RUBBER, 0.3, 0.3, 0.7, 0.3),
    "wall": _Kind(0.15, Paint.CONCRETE, 2.5, 0.15, 0.9, 0.0),
    "person": _Kind(0.1, Paint.CLOTH, 0.22, 0.22, 1.5, 0.15),
    "tuft": _Kind(0.35, Paint.GRASS, 0.15, 0.15, 0.14, 0.1),
}
_SCALES = 0.75, 1.25
LARGEST_RADIUS_M = _SCALES[1] * max(kind.half_length + kind.half_width for kind in _KINDS.values())


def place_clutter(track: Track, per_100_m: float, rng: np.random.Generator) -> Solids:
    """Fewer than asked for only where the lane leaves no room."""
    lane = track.lane
    wanted = round(per_100_m * lane.length_m / 100)
    if not wanted:
        return np.zeros(0, SOLID)
    count, kinds = _TRIES * wanted, np.array(list(_KINDS.values()))
    drawn = rng.choice(kinds, count, p=kinds[:, 0])
    solids, scale = np.zeros(count, SOLID), rng.uniform(*_SCALES, count)
    solids["paint"], solids["cone"] = drawn[:, 1], NOT_A_CONE
    for column, name in enumerate(_Kind._fields[2:], 2):
        solids[name] = scale * drawn[:, column]
    radii = np.hypot(solids["half_length"], solids["half_width"])

    stations = rng.uniform(*lane.span_m, count)
    dx, dy = (lane.points_at(stations + 1) - lane.points_at(stations - 1)).T
    heading = np.arctan2(dy, dx)
    aside = np.median(lane.widths_m) / 2 + CLEAR_M + radii + rng.exponential(_MEAN_SETBACK_M, count)
    aside *= rng.choice([-1, 1], count)
    places = lane.points_at(stations) + (aside * [-np.sin(heading), np.cos(heading)]).T
    (solids["x"], solids["y"]), solids["heading"] = places.T, heading

    gaps, _ = KDTree(np.vstack([_lane_surface(lane.route), track.cones.positions])).query(places)
    return solids[gaps > radii + CLEAR_M + _SAMPLE_M][:wanted]


def clutter_of(track: Track, per_100_m: float, seed: int) -> Solids:
    """The same objects for every sensor that asks for as many."""
    return place_clutter(track, per_100_m, random_stream(seed, "clutter"))


def false_cones(track: Track, in_scene_per_100_m: float, per_100_m: float, seed: int) -> Floats:
    """Where the objects stand that a detector takes for cones: the scene's, if it has enough."""
    if not (wanted := round(per_100_m * track.lane.length_m / 100)):
        return np.zeros((0, 2))
    objects = clutter_of(track, max(in_scene_per_100_m, per_100_m), seed)[:wanted]
    return np.column_stack([objects["x"], objects["y"]])


def _lane_surface(route: Route) -> Floats:
    """Points all over the lane, its run-up and run-off included."""
    gates = np.stack([route.left, route.right], axis=1)
    if route.closed:
        gates = np.vstack([gates, gates[:1]])
    steps = np.diff(gates, axis=0)
    cuts = np.ceil(lengths(steps).max(axis=1) / _SAMPLE_M).astype(int) + 1
    gate, along = _evenly(cuts)
    left, right = (gates[gate] + along[:, None, None] * steps[gate]).transpose(1, 0, 2)
    line, across = _evenly(np.ceil(lengths(right - left) / _SAMPLE_M).astype(int) + 1)
    return left[line] + across[:, None] * (right - left)[line]


def _evenly(counts: Indices) -> tuple[Indices, Floats]:
    """For each count, its index and that many shares from 0 to 1."""
    index = np.repeat(np.arange(len(counts)), counts)
    within = np.arange(len(index)) - (np.cumsum(counts) - counts)[index]
    return index, within / np.maximum(counts - 1, 1)[index]
