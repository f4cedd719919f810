"""Many circuits packed into a few arrays, with the edges that matter at each point of the lap."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.learning.racing.settings import TrackSet
from fsai_sim.sim.sensors.scene.clutter import false_cones
from fsai_sim.support.compiling import inline
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Colour
from fsai_sim.track.lane import SPACING_M, Route
from fsai_sim.track.lane_position import widths_by_point
from fsai_sim.track.model import Track
from fsai_sim.track.sources import is_generated, load_track
from fsai_sim.vehicle.parameters import Vehicle

_BEHIND_M = 7.0
_BESIDE_M = 5.0  # either way from the front axle: what the body can touch
_BENDS_M = 8.0  # a lane is longer than the ray that looks along it
_PADDING = 20  # points repeated before and after each lap
_GENTLE_RADIUS_M = 12.0
_UNKNOWN = np.uint8(Colour.UNKNOWN)
_GROUP = 8  # cones that follow each other in the list, and so are usually neighbours


class Courses(NamedTuple):
    """The laps lie end to end on one open route. A car's station wraps within its own lap."""

    route: Route
    edges: Floats  # rows of x1, y1, x2, y2, in driving order
    windows: NDArray[np.int32]  # at each point: the first edge behind, the last beside, in sight
    widths: Floats  # of the lane, at each point
    laps: Floats  # each track's first station and length
    starts: Floats  # each track's own start: x, y, yaw, station
    gentle: Indices  # points at which any car can be put down
    gentle_from: Indices  # where each track's part of `gentle` begins, and the last one's end
    positions: Floats  # of every cone, and then of every object that passes for one
    colours: NDArray[np.uint8]
    radii: Floats
    fallen: NDArray[np.bool_]  # never: a hit ends the episode
    cones_from: Indices  # as `gentle_from`
    clutter_from: Indices  # likewise
    circles: Floats  # x, y and a radius that holds each group of cones


@inline
def cone_groups(courses: Courses, track: int) -> range:
    return range(courses.cones_from[track] // _GROUP, -(-courses.cones_from[track + 1] // _GROUP))


@inline
def cones_near(courses: Courses, track: int, group: int, x: float, y: float, reach: float) -> range:
    """The track's cones in a group, or none if the whole group is out of reach."""
    circle, first = courses.circles[group], max(group * _GROUP, courses.cones_from[track])
    if (circle[0] - x) ** 2 + (circle[1] - y) ** 2 > (circle[2] + reach) ** 2:
        return range(first, first)
    return range(first, min((group + 1) * _GROUP, courses.cones_from[track + 1]))


@lru_cache(4)
def load_courses(
    sets: tuple[TrackSet, ...], vehicle: Vehicle, reach: float, clutter_per_100_m: float = 0.0
) -> Courses:
    tracks = [track for each in sets for track in tracks_of(each, vehicle)]
    return pack(tracks, reach, clutter_per_100_m)


def tracks_of(chosen: TrackSet, vehicle: Vehicle) -> list[Track]:
    def load(seed: int) -> Track:
        return load_track(
            chosen.track,
            vehicle,
            seed=seed,
            generator=chosen.generator,
            competition=chosen.competition,
            rules=chosen.track_rules,
            generated_for=None if ":" in chosen.track else vehicle,  # a name means the same cones
        )

    if is_generated(chosen.track):
        return [load(chosen.first_seed + number) for number in range(chosen.count)]
    return [load(0)] * chosen.count


def pack(tracks: Sequence[Track], reach: float, clutter_per_100_m: float = 0.0) -> Courses:
    points, edges, windows, laps, starts, gentle = [], [], [], [], [], []
    widths, first_point, first_edge = [], 0, 0
    for track in tracks:
        if not track.lane.closed:
            raise InputError(f"{track.name} is not a closed circuit")
        route, count = track.lane.route, len(track.lane.route.points)
        index = np.arange(-_PADDING, count + _PADDING)
        own_edges, own_windows = _edges_by_point(route, index, reach)
        origin = (first_point + _PADDING) * SPACING_M
        points.append(route.points[index % count])
        widths.append(widths_by_point(track.lane)[index % count])
        edges.append(own_edges)
        windows.append(own_windows + first_edge)
        laps.append((origin, count * SPACING_M))
        starts.append(
            (*track.start, origin + track.start_station / route.spacing % count * SPACING_M)
        )
        bend = np.max([np.roll(np.abs(track.lane.curvature), -k) for k in range(-4, 10)], axis=0)
        easy = np.flatnonzero(bend <= max(1 / _GENTLE_RADIUS_M, bend.min()))
        gentle.append(easy + first_point + _PADDING)
        first_point, first_edge = first_point + len(index), first_edge + len(own_edges)
    unused, cones = np.zeros((0, 2)), [track.cones for track in tracks]
    positions = np.vstack([each.positions for each in cones])
    groups = np.pad(positions, [(0, -len(positions) % _GROUP), (0, 0)], "edge").reshape(
        -1, _GROUP, 2
    )
    centres = groups.mean(axis=1)
    clutter = [false_cones(each, 0.0, clutter_per_100_m, n) for n, each in enumerate(tracks)]
    objects = sum(map(len, clutter))
    return Courses(
        Route(np.vstack(points), SPACING_M, False, unused, unused, np.zeros(0, np.intp)),
        np.vstack(edges),
        np.vstack(windows).astype(np.int32),
        np.concatenate(widths),
        np.array(laps),
        np.array(starts),
        np.concatenate(gentle),
        np.cumsum([0, *map(len, gentle)]),
        np.vstack([positions, *clutter]),
        np.concatenate([*(each.colours for each in cones), np.full(objects, _UNKNOWN)]),
        np.concatenate([*(each.radii for each in cones), np.zeros(objects)]),
        np.zeros(len(positions) + objects, bool),
        np.cumsum([0, *map(len, cones)]),
        np.cumsum([len(positions), *map(len, clutter)]),
        np.column_stack([centres, np.linalg.norm(groups - centres[:, None], axis=2).max(axis=1)]),
    )


def _edges_by_point(route: Route, index: Indices, reach: float) -> tuple[Floats, Indices]:
    gates = len(route.left)

    def gate_at(ahead_m: float) -> Indices:
        lap, point = np.divmod(index + round(ahead_m / route.spacing), len(route.points))
        return lap * gates + route.gate_at[point]

    bounds = np.column_stack(
        [gate_at(-_BEHIND_M), gate_at(_BESIDE_M) + 1, gate_at(reach + _BENDS_M) + 1]
    )
    steps = np.arange(bounds.min(), bounds.max())
    sides = [
        np.hstack([side[steps % gates], side[(steps + 1) % gates]])
        for side in (route.left, route.right)
    ]
    segments = np.stack(sides, axis=1)
    real = np.any(segments[..., :2] != segments[..., 2:], axis=-1)  # gates may share an end
    before = np.concatenate([[0], np.cumsum(real.sum(axis=1))])
    return segments[real], before[bounds - bounds.min()]
