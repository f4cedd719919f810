"""Cones, and a map of them as a file gives it."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Pose

MAX_CONES = 20_000
CONE_RADIUS_M = 0.114
BIG_CONE_RADIUS_M = 0.1425
_DUPLICATE_M = 0.15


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
        tree = KDTree(np.column_stack([self.positions, self.colours]))
        keep = np.ones(len(self), bool)
        for index in np.lexsort(self.positions.T):
            if keep[index]:
                keep[tree.query_ball_point(tree.data[index], _DUPLICATE_M)] = False
                keep[index] = True
        return Cones(self.positions[keep], self.colours[keep])


@dataclass(frozen=True, eq=False)
class ConeMap:
    """What a source says, before any lane is found in it."""

    cones: Cones
    start: Pose | None = None  # of the rear axle
    timing_points: Floats = field(default_factory=lambda: np.empty((0, 2)))  # ends of timing lines
    warnings: tuple[str, ...] = ()
