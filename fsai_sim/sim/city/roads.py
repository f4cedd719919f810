"""Layouts packed into the arrays that kernels take. Each keeps its own coordinates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.sim.city.layout import Layout, Piece
from fsai_sim.sim.city.pieces import PATH_STEPS, PIECE_M, Shape, shape_of
from fsai_sim.support.geometry import Floats, Indices, distances_to_segments, lengths

LOST_M = 5.0  # from its path: no car that is still driving is further
STRETCHES = 6  # of a path, each with its own list of kerbs
_SLACK_M = LOST_M + 6.5  # half of the longest stretch, and a step's travel
_SPOTS = 1 / 6, 1 / 2, 5 / 6  # of a path

PATH = np.dtype(
    [
        ("length", np.float64),
        *((name, np.int64) for name in ("piece", "entry", "exit", "onward", "branches")),
        *((name, np.bool_) for name in ("in_junction", "on_ring", "roams")),
    ],
    align=True,
)


class Roads(NamedTuple):
    """A path leads to `branches` others, numbered from `onward`."""

    paths: NDArray[Any]  # of PATH
    points: Floats
    conflicts: Floats
    kerbs: Floats
    kerbs_near: NDArray[np.int32]  # lists of kerbs, end to end; those that a body can touch first
    kerb_lists: Indices  # by path and stretch: where its list starts, those end, and it ends
    spots: Floats  # where a car can be put down: path, station
    spots_from: Indices  # where each layout's begin, and the last one's end


def kerbs_of(layout: Layout) -> Floats:
    if not layout.kerbs:
        return np.zeros((0, 4))
    return np.vstack([_shape(p).kerbs + PIECE_M * np.tile(p.at, 2) for p in layout.pieces])


def points_of(layout: Layout) -> Floats:
    """Of each path."""
    return np.vstack(
        [_shape(piece).paths + PIECE_M * np.array(piece.at) for piece in layout.pieces]
    )


def lines_of(layout: Layout) -> Floats:
    """The line between the lanes, outside junctions, as rows of x1, y1, x2, y2."""
    lines = [np.zeros((0, 4))]
    for piece in layout.pieces:
        if piece.kind in ("straight", "bend"):
            there, back = _shape(piece).paths + PIECE_M * np.array(piece.at)
            lines.append(((there + back[::-1]) / 2)[1::3].reshape(-1, 4))
    return np.vstack(lines)


def room_on(layout: Layout) -> int:
    """How many cars can be put down."""
    return 2 * len(_SPOTS) * sum(piece.kind in ("straight", "bend") for piece in layout.pieces)


def pack(layouts: Sequence[Layout], body_m: float, sight_m: float) -> Roads:
    """The two distances are how far a car reaches, and sees, from its centre."""
    parts: list[tuple[Any, ...]] = []
    first_path = first_piece = first_kerb = first_near = 0
    for layout in layouts:
        points, kerbs = points_of(layout), kerbs_of(layout)
        paths = _paths_of(layout, points)
        paths["onward"] += first_path
        paths["piece"] += first_piece
        near, lists = _kerb_lists(points, kerbs, body_m + _SLACK_M, sight_m + _SLACK_M)
        plain = np.flatnonzero(~(paths["in_junction"] | paths["on_ring"]))
        spots = [(first_path + i, at * paths["length"][i]) for i in plain for at in _SPOTS]
        conflicts = np.vstack([_shape(piece).conflicts for piece in layout.pieces])
        shifted = (near + first_kerb).astype(np.int32), lists + first_near
        parts.append((paths, points, conflicts, kerbs, *shifted, np.reshape(spots, (-1, 2))))
        first_path, first_piece = first_path + len(paths), first_piece + len(layout.pieces)
        first_kerb, first_near = first_kerb + len(kerbs), first_near + len(near)
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return Roads._make([*columns, np.cumsum([0, *(len(part[-1]) for part in parts)])])


def _shape(piece: Piece) -> Shape:
    return shape_of(piece.open_arms, piece.kind == "roundabout")


def _paths_of(layout: Layout, points: Floats) -> NDArray[Any]:
    moves = [
        (n, piece, *move) for n, piece in enumerate(layout.pieces) for move in _shape(piece)[0]
    ]
    entering: dict[Any, list[int]] = {}
    for path, (_, piece, entry, _) in enumerate(moves):
        entering.setdefault((piece.at, entry), []).append(path)
    rows, roams = [], not layout.junctions
    for length, (number, piece, entry, out) in zip(
        lengths(np.diff(points, axis=1)).sum(axis=1), moves, strict=True
    ):
        onward = entering[piece.beyond(out), (out + 2) % 4]
        flags = piece.is_junction, piece.kind == "roundabout", roams
        rows.append((length, number, entry, out, onward[0], len(onward), *flags))
    return np.array(rows, PATH)


def _kerb_lists(
    points: Floats, kerbs: Floats, touch_m: float, sight_m: float
) -> tuple[Indices, Indices]:
    each = PATH_STEPS // STRETCHES
    middles = points[:, each // 2 :: each].reshape(-1, 2)
    pairs = KDTree(middles).sparse_distance_matrix(
        KDTree((kerbs[:, :2] + kerbs[:, 2:]) / 2), sight_m + PIECE_M / 2, output_type="ndarray"
    )
    stretch, kerb = pairs["i"], pairs["j"]
    gaps = distances_to_segments(middles[stretch], kerbs[kerb, :2], kerbs[kerb, 2:])
    order = np.lexsort([kerb, gaps >= touch_m, stretch])
    order = order[gaps[order] < max(sight_m, touch_m)]
    seen = np.bincount(stretch[order], minlength=len(middles))
    touchable = np.bincount(stretch[gaps < touch_m], minlength=len(middles))
    starts = np.cumsum(seen) - seen
    lists = np.column_stack([starts, starts + touchable, starts + seen])
    return kerb[order].astype(np.intp), lists.reshape(len(points), STRETCHES, 3)
