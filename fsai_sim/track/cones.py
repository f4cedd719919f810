"""Cones, and a map of them as a file gives it."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.lane import Lane

MAX_CONES = 20_000
CONE_RADIUS_M = 0.114
BIG_CONE_RADIUS_M = 0.1425
_DUPLICATE_M = 0.15
_ONE_LINE_M = 6.0  # between the markers of one timing line


class Colour(IntEnum):
    BLUE = 0
    YELLOW = 1
    ORANGE = 2
    BIG_ORANGE = 3
    UNKNOWN = 4

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, eq=False)
class Cones:
    positions: Floats  # (n, 2)
    colours: NDArray[np.uint8]

    @classmethod
    def from_rows(cls, rows: list[tuple[float, float, Colour]]) -> "Cones":
        table = np.array(rows, float).reshape(-1, 3)
        return cls(table[:, :2].copy(), table[:, 2].astype(np.uint8))

    @classmethod
    def from_groups(cls, *groups: tuple[Colour, Floats]) -> "Cones":
        return cls.from_rows([(x, y, colour) for colour, points in groups for x, y in points])

    def __len__(self) -> int:
        return len(self.colours)

    @property
    def radii(self) -> Floats:
        return np.where(self.colours == Colour.BIG_ORANGE, BIG_CONE_RADIUS_M, CONE_RADIUS_M)

    def of(self, *colours: Colour) -> Floats:
        return self.positions[np.isin(self.colours, colours)]

    def counts(self) -> dict[str, int]:
        return {colour.label: int(np.sum(self.colours == colour)) for colour in Colour}

    def without_duplicates(self) -> "Cones":
        """Of cones of one colour that stand on the same spot, keep one, whatever their order."""
        keep = spaced_out(np.column_stack([self.positions, self.colours]), _DUPLICATE_M)
        return Cones(self.positions[keep], self.colours[keep])


def spaced_out(points: Floats, gap: float) -> NDArray[np.bool_]:
    """Which to keep, so that no two are within `gap`, whatever their order."""
    tree, keep = KDTree(points), np.ones(len(points), bool)
    for index in np.lexsort(points[:, :2].T):
        if keep[index]:
            keep[tree.query_ball_point(points[index], gap)] = False
            keep[index] = True
    return keep


@dataclass(frozen=True, eq=False)
class ConeMap:
    """What a source says, before any lane is found in it."""

    cones: Cones
    start: Pose | None = None  # of the rear axle
    timing_points: Floats = field(default_factory=lambda: np.empty((0, 2)))  # ends of timing lines
    warnings: tuple[str, ...] = ()
    lane: Lane | None = None  # a centre line gives it
    first_point: Floats | None = None  # of a centre line, where its lap begins
    origin_may_be_start: bool = True

    def with_warnings(self, *more: str) -> "ConeMap":
        return replace(self, warnings=(*more, *self.warnings))

    def near_the_start(self) -> Floats | None:
        """The best evidence of which lane is meant: the car, a timing line, or the origin."""
        if self.start:
            return np.array(self.start[:2])
        for markers in (self.timing_points, self.cones.of(Colour.BIG_ORANGE)):
            if len(markers):
                first = min(markers, key=lambda marker: (lengths(marker), *marker))
                return markers[lengths(markers - first) < _ONE_LINE_M].mean(axis=0)
        return np.zeros(2) if self.origin_may_be_start else None

    def reversed(self) -> "ConeMap":
        """To be driven the other way, still with blue on the left."""
        swap = np.array([Colour.YELLOW, Colour.BLUE, *list(Colour)[2:]], np.uint8)
        lane = self.lane and Lane(self.lane.right[::-1], self.lane.left[::-1], self.lane.closed)
        return replace(self, cones=Cones(self.cones.positions, swap[self.cones.colours]), lane=lane)

    def mirrored(self) -> "ConeMap":
        """In y. A centre line keeps its direction, and cones keep their colours."""
        flip, start, lane = np.array([1.0, -1.0]), self.start, self.lane
        return replace(
            self,
            cones=Cones(
                self.cones.positions * flip, (self.reversed() if lane else self).cones.colours
            ),
            start=start and Pose(start.x, -start.y, -start.yaw),
            timing_points=self.timing_points * flip,
            lane=lane and Lane(lane.right * flip, lane.left * flip, lane.closed),
            first_point=None if self.first_point is None else self.first_point * flip,
        )
