"""Candidate pieces of lane: the strips of Delaunay triangles that part blue from yellow.

A triangle with both colours has exactly two sides that join a blue cone to a yellow one. Those
sides are gates, and with blue on the left each triangle leads from one gate to the next.
"""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree, QhullError

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, angles_between, distances_to_segments, lengths

Gate = tuple[int, int]  # a blue cone and a yellow one
_Link = TypeVar("_Link", int, Gate)

# Against the median of the whole map, so that they hold for any lane width and cone spacing.
_MAX_GATE = 2.5
_MIN_HEIGHT = 0.25
_TWO_LANES = 1.8

_MIN_ROW_CONES = 4
_OPPOSED = math.radians(120)
MAX_BRIDGE_M = 20.0


def find_strips(points: Floats, is_blue: NDArray[np.bool_]) -> list[tuple[list[Gate], bool]]:
    """Each strip's gates in driving order, and whether it closes on itself."""
    following = _triangle_steps(points, is_blue)
    steps = list(following.items())
    ends = points[np.array(steps)]  # step, gate, end, coordinate
    spans = lengths(ends[:, :, 0] - ends[:, :, 1]).max(axis=1)
    start, end, apex = points[np.array([_base_and_apex(*step) for step in steps]).T]
    heights = distances_to_segments(apex, start, end)

    wide = np.flatnonzero(lengths(end - start) > _TWO_LANES * np.median(heights))
    rejoined = _uncross(points, following, [steps[index][0] for index in wide])
    # Cut where a strip crosses open ground, or squeezes along the mouth of a U.
    cut = (spans > _MAX_GATE * np.median(spans)) | (heights < _MIN_HEIGHT * np.median(heights))
    for gate in {steps[index][0] for index in np.flatnonzero(cut)} - rejoined:
        del following[gate]
    return follow_chains(following)


def _triangle_steps(points: Floats, is_blue: NDArray[np.bool_]) -> dict[Gate, Gate]:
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


def _uncross(points: Floats, following: dict[Gate, Gate], wide: list[Gate]) -> set[Gate]:
    """Rejoin a lap that fell in two where lanes run side by side, both with a gap in their cones.

    The triangulation then has sides right across both lanes, and each half turns back at one.
    `wide` are the gates before such sides. Returns those that now lead somewhere else.
    """
    strip_of = {}
    for number, (gates, _) in enumerate(follow_chains(following)):
        if min(len(set(row)) for row in zip(*gates, strict=True)) >= _MIN_ROW_CONES:
            strip_of.update(dict.fromkeys(gates, number))
    wide = [gate for gate in wide if gate in strip_of]
    corners = points[np.array([_base_and_apex(gate, following[gate]) for gate in wide], int)]
    corners = corners.reshape(-1, 3, 2)
    rejoined: set[Gate] = set()
    for i, j in sorted(KDTree(corners[:, 2]).query_pairs(MAX_BRIDGE_M)):
        one, other = wide[i], wide[j]
        kept, absorbed = strip_of[one], strip_of[other]
        same_colour = (one[0] == following[one][0]) == (other[0] == following[other][0])
        (start, end, apex), (other_start, other_end, other_apex) = corners[i], corners[j]
        opposed = abs(angles_between(end - start, other_end - other_start)) > _OPPOSED
        facing = np.dot((start + end) / 2 - apex, other_apex - apex) > 0
        if kept != absorbed and same_colour and opposed and facing and not {one, other} & rejoined:
            following[one], following[other] = following[other], following[one]
            strip_of = {gate: kept if n == absorbed else n for gate, n in strip_of.items()}
            rejoined |= {one, other}
    return rejoined


def _base_and_apex(gate: Gate, after: Gate) -> tuple[int, int, int]:
    """The side of one colour that a step runs along, and the cone across from it."""
    return (gate[1], after[1], gate[0]) if gate[0] == after[0] else (gate[0], after[0], gate[1])


def follow_chains(following: dict[_Link, _Link]) -> list[tuple[list[_Link], bool]]:
    """The paths and cycles in a table of successors; True marks a cycle."""
    remaining = dict(following)
    heads: list[_Link] = sorted(set(following) - set(following.values()))
    chains: list[tuple[list[_Link], bool]] = []
    for head in heads + list(following):
        if head in remaining:
            chain: list[_Link] = [head]
            while chain[-1] in remaining:
                chain.append(remaining.pop(chain[-1]))
            closed = chain[-1] == head
            chains.append((chain[:-1] if closed else chain, closed))
    return chains
