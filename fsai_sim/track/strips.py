"""Candidate pieces of lane: the strips of Delaunay triangles that part blue from yellow.

A triangle with both colours has exactly two sides that join a blue cone to a yellow one. Those
sides are rungs, and with blue on the left each triangle leads from one rung to the next.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay, QhullError

from fsai_sim.errors import InputError
from fsai_sim.geometry import Floats, distances_to_segments, lengths

Rung = tuple[int, int]  # a blue cone and a yellow one
_Link = TypeVar("_Link", int, Rung)

# Against the median of the whole map, so that they hold for any lane width and cone spacing.
_MAX_RUNG = 2.5
_MIN_HEIGHT = 0.25
_MIN_ROW_CONES = 4


def find_strips(points: Floats, is_blue: NDArray[np.bool_]) -> list[tuple[list[Rung], bool]]:
    """Each strip's rungs in driving order, and whether it closes on itself."""
    following = _triangle_steps(points, is_blue)
    _uncross(points, following)
    _drop_implausible(points, following)
    return follow_chains(following)


def _triangle_steps(points: Floats, is_blue: NDArray[np.bool_]) -> dict[Rung, Rung]:
    try:
        triangles = Delaunay(points - points.mean(axis=0)).simplices  # anticlockwise
    except QhullError:
        raise InputError(
            "the blue and yellow cones lie on one line, so they form no lane"
        ) from None
    following = {}
    for corners, blues in zip(triangles.tolist(), is_blue[triangles].tolist(), strict=True):
        if any(blues) and not all(blues):
            sides = {(blues[i - 1], blues[i]): (corners[i - 1], corners[i]) for i in range(3)}
            following[sides[True, False]] = sides[False, True][::-1]
    return following


def _uncross(points: Floats, following: dict[Rung, Rung]) -> None:
    """Rejoin a lap that fell in two where lanes run side by side, both with a gap in their cones.

    The triangulation then has a side right across both lanes, and each half turns back there.
    """
    strip_of = {}
    for number, (rungs, _) in enumerate(follow_chains(following)):
        if min(len(set(row)) for row in zip(*rungs, strict=True)) >= _MIN_ROW_CONES:
            strip_of.update(dict.fromkeys(rungs, number))
    by_base = {
        _base_and_apex(*step)[:2]: step[0] for step in following.items() if step[0] in strip_of
    }
    shared = [(a, b) for a, b in by_base if a < b and (b, a) in by_base]
    shared.sort(key=lambda base: -float(lengths(points[base[0]] - points[base[1]])))
    for a, b in shared:
        one, other = by_base[a, b], by_base[b, a]
        kept, absorbed = strip_of[one], strip_of[other]
        if kept != absorbed:
            following[one], following[other] = following[other], following[one]
            strip_of = {rung: kept if n == absorbed else n for rung, n in strip_of.items()}


def _base_and_apex(rung: Rung, after: Rung) -> tuple[int, int, int]:
    """The side of one colour that a step runs along, and the cone across from it."""
    return (rung[1], after[1], rung[0]) if rung[0] == after[0] else (rung[0], after[0], rung[1])


def _drop_implausible(points: Floats, following: dict[Rung, Rung]) -> None:
    """Cut where a strip crosses open ground, or squeezes along the mouth of a U."""
    steps = list(following.items())
    ends = points[np.array(steps)]  # step, rung, end, coordinate
    spans = lengths(ends[:, :, 0] - ends[:, :, 1]).max(axis=1)
    corners = points[np.array([_base_and_apex(*step) for step in steps])]
    heights = distances_to_segments(corners[:, 2], corners[:, 0], corners[:, 1])
    implausible = (spans > _MAX_RUNG * np.median(spans)) | (
        heights < _MIN_HEIGHT * np.median(heights)
    )
    for index in np.flatnonzero(implausible):
        del following[steps[index][0]]


def follow_chains(following: dict[_Link, _Link]) -> list[tuple[list[_Link], bool]]:
    """The paths and cycles in a table of successors; True marks a cycle."""
    remaining = dict(following)
    heads: list[_Link] = sorted(set(following) - set(following.values()))
    chains = []
    for head in [*heads, *following]:
        if head in remaining:
            chain = [head]
            while chain[-1] in remaining:
                chain.append(remaining.pop(chain[-1]))
            closed = chain[-1] == head
            chains.append((chain[:-1] if closed else chain, closed))
    return chains
