"""What events put on the track, or take from it. The lane stays where it is."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.sim.events.kinds import Event, Events, LaneCones, MovedCones, Neighbour
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths
from fsai_sim.track.cones import Colour, Cones, spaced_out
from fsai_sim.track.lane_position import widths_by_point
from fsai_sim.track.model import Track

_NEIGHBOUR_WIDTH_M = 3.5
_LEAST_GAP = 0.8  # as a share of a neighbour's, where this track bends back towards it
_LEAST_SPACING_M = 1.5  # of its cones, which crowd together on the inside of a bend
_NOBODY = -1
_Row = tuple[float, float, int, bool, float]  # x, y, colour, fallen, and an obstacle's radius


class TrueCones(NamedTuple):
    """What a stage is judged against: all that is on the track at some time in the race."""

    cones: Cones
    is_laid_out: NDArray[np.bool_]  # there until an event takes it away
    is_owed: NDArray[np.bool_]  # a cone that is there throughout, so that to miss it is a fault

    def only(self, which: NDArray[np.bool_]) -> Cones:
        return Cones(self.cones.positions[which], self.cones.colours[which])


@dataclass(frozen=True, eq=False)
class TrackObjects:
    """The track's cones, and then all that any event adds. A moved cone is one of each."""

    cones: Cones
    radii: Floats
    fallen: NDArray[np.bool_]
    is_obstacle: NDArray[np.bool_]
    added_by: Indices  # an index into the events
    removed: dict[int, Indices]  # by each event

    @property
    def own_count(self) -> int:
        """Of the track's own cones."""
        return int(np.sum(self.added_by == _NOBODY))

    @property
    def can_change(self) -> bool:
        return bool(self.removed) or self.own_count < len(self.radii)

    def present(self, active: Iterable[int]) -> NDArray[np.bool_]:
        present = np.isin(self.added_by, [_NOBODY, *active])
        for event in self.removed.keys() & active:
            present[self.removed[event]] = False
        return present

    def truth(self, events: Events) -> TrueCones:
        laid_out = self.present([i for i, e in enumerate(events) if not (e.at or e.for_s)])
        owed = laid_out & self.present(range(len(events))) & ~self.is_obstacle
        ever = laid_out | (self.added_by != _NOBODY)
        cones = Cones(self.cones.positions[ever], self.cones.colours[ever])
        return TrueCones(cones, laid_out[ever], owed[ever])


def objects_of(track: Track, events: Events, nose_m: float) -> TrackObjects:
    rows: list[_Row] = []
    added_by, removed = [_NOBODY] * len(track.cones), {}
    origin = track.start_station + nose_m
    for index, event in enumerate(events):
        added = _added(track, origin, event)
        if chosen := event.moved_cone or event.fallen_cone or event.missing_cone:
            which = removed[index] = _edge_cones(track, origin, chosen)
            if not event.missing_cone:
                added = [_displaced(track, cone, event.moved_cone) for cone in which]
        rows, added_by = rows + added, added_by + [index] * len(added)
    return with_added(track.cones, rows, np.array(added_by, np.intp), removed)


def with_added(
    cones: Cones,
    rows: Iterable[_Row] = (),
    added_by: Indices | None = None,
    removed: dict[int, Indices] | None = None,
) -> TrackObjects:
    own = np.column_stack([cones.positions, cones.colours, np.zeros((len(cones), 2))])
    table = np.vstack([own, *rows])
    every = Cones(table[:, :2].copy(), table[:, 2].astype(np.uint8))
    is_obstacle = table[:, 4] > 0
    radii = np.where(is_obstacle, table[:, 4], every.radii)
    added_by = np.full(len(cones), _NOBODY) if added_by is None else added_by
    return TrackObjects(every, radii, table[:, 3] > 0, is_obstacle, added_by, removed or {})


def with_start(track: Track, events: Events) -> Track:
    """With the car where the events stand it."""
    for start in filter(None, (event.start for event in events)):
        askew = Pose(0.0, start.left_m, math.radians(start.yaw_deg))
        as_given = track.file_start or track.start
        track = replace(track, start=track.start.compose(askew), file_start=as_given)
    return track


def _added(track: Track, origin: float, event: Event) -> list[_Row]:
    if event.neighbour:
        return _neighbour(track, event.neighbour)
    if not (thing := event.cone or event.obstacle):
        return []
    x, y, _ = track.lane.pose_at(origin + thing.along_m).compose(Pose(0.0, thing.left_m, 0.0))
    if event.obstacle:
        return [(x, y, Colour.UNKNOWN, False, event.obstacle.size_m / 2)]
    assert event.cone
    return [(x, y, Colour[event.cone.colour.upper()], event.cone.fallen, 0.0)]


def _edge_of(track: Track, side: str) -> Indices:
    """The track's cones along that edge, in driving order."""
    row = track.lane.left if side == "left" else track.lane.right
    _, nearest = KDTree(track.cones.positions).query(row)
    return np.array(list(dict.fromkeys(nearest)))


def _edge_cones(track: Track, origin: float, chosen: LaneCones) -> Indices:
    edge, here = _edge_of(track, chosen.side), track.lane.pose_at(origin + chosen.along_m)
    first = int(np.argmin(lengths(track.cones.positions[edge] - here[:2])))
    return (np.roll(edge, -first) if track.lane.closed else edge[first:])[: chosen.count]


def _displaced(track: Track, cone: int, move: MovedCones | None) -> _Row:
    """With no `move`, it falls where it stands."""
    place, lane = track.cones.positions[cone], track.lane
    x, y = place
    if move:
        along_lane = Pose(x, y, lane.pose_at(lane.nearest_station(place)).yaw)
        x, y, _ = along_lane.compose(Pose(move.ahead_m, move.left_m, 0.0))
    return x, y, track.cones.colours[cone], not move or move.fallen, 0.0


def _neighbour(track: Track, neighbour: Neighbour) -> list[_Row]:
    """It runs the same way, so its nearer cones have the other colour."""
    lane, points = track.lane, track.lane.route.points
    is_clockwise = lane.closed and lane.curvature.sum() < 0
    side = neighbour.side or ("left" if is_clockwise else "right")
    edge = track.cones.positions[_edge_of(track, side)]
    headings = np.array([lane.pose_at(at).yaw for at in lane.stations[lane.nearest_points(edge)]])
    to_left = 1 if side == "left" else -1
    outward = to_left * np.column_stack([-np.sin(headings), np.cos(headings)])
    colours = (Colour.YELLOW, Colour.BLUE)[::to_left]
    rows: list[_Row] = []
    for colour, gap_m in zip(
        colours, neighbour.gap_m + np.array([0, _NEIGHBOUR_WIDTH_M]), strict=True
    ):
        places = edge + gap_m * outward
        nearest = lane.nearest_points(places)
        clear_m = lengths(places - points[nearest]) - widths_by_point(lane)[nearest] / 2
        is_kept = (clear_m >= _LEAST_GAP * gap_m) & spaced_out(places, _LEAST_SPACING_M)
        rows += [(x, y, colour, False, 0.0) for x, y in places[is_kept]]
    return rows
