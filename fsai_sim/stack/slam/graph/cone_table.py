"""The cones of the map. A frame names them by ids, which outlast removals and merges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.slam.graph.keyframe import NO_CONE
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Colour

Records = NDArray[Any]
CONE = np.dtype(
    [
        ("position", float, 2),
        # What the frames that have left the window say of it: J'J, and that times the position.
        ("information", float, (2, 2)),
        ("weighted", float, 2),
        ("votes", float, len(Colour)),
        ("sightings", float),
        ("trust", float),  # rises when it is seen, and falls when it should be and is not
        ("misses", float),  # in a row, close to the car
        ("passes", float),  # how often the car has come by
        ("first_seen_m", float),  # the car's travel
        ("last_seen_m", float),
        ("last_seen_s", float),
        ("heading", float),  # the car's, at the last sighting
        ("is_tied", bool),  # mapped before the last loop closure
        ("id", np.intp),
    ],
    align=True,
)
_SUMMED = "information", "weighted", "votes", "sightings"
_NEWEST = "trust", "last_seen_m", "last_seen_s", "passes"


class ConeTable:
    def __init__(self) -> None:
        self.cones: Records = np.zeros(0, CONE)
        self._ids = np.array([NO_CONE])  # sorted, with those of cones that were merged away
        self._rows = np.array([NO_CONE])
        self._next_id = 0

    def __len__(self) -> int:
        return len(self.cones)

    def rows_of(self, ids: Indices) -> Indices:
        """NO_CONE for one that has been removed."""
        at = np.searchsorted(self._ids, ids, "right") - 1
        return np.where(self._ids[at] == ids, self._rows[at], NO_CONE)

    def add(self, positions: Floats, travel_m: float) -> Indices:
        """Returns their rows."""
        if not len(positions):
            return np.zeros(0, np.intp)
        new, rows = np.zeros(len(positions), CONE), len(self) + np.arange(len(positions))
        new["position"], new["id"] = positions, self._next_id + np.arange(len(positions))
        new["first_seen_m"] = new["last_seen_m"] = travel_m
        new["passes"] = 1
        self._next_id += len(new)
        # As bytes: numpy joins records field by field, which takes ten times as long.
        self.cones = np.concatenate([self.cones.view(np.uint8), new.view(np.uint8)]).view(CONE)
        self._ids, self._rows = np.append(self._ids, new["id"]), np.append(self._rows, rows)
        return rows

    def remove(self, unwanted: NDArray[np.bool_]) -> None:
        if not unwanted.any():
            return
        moved = np.append(np.where(unwanted, NO_CONE, np.cumsum(~unwanted) - 1), NO_CONE)
        rows = moved[self._rows]
        known = (rows != NO_CONE) | (self._ids == NO_CONE)
        self.cones = self.cones.compress(~unwanted)
        self._ids, self._rows = self._ids[known], rows[known]

    def merge(self, pairs: Indices) -> None:
        """Each pair of rows is one cone, which keeps the first's place. No row is in two pairs."""
        cones, (kept, gone) = self.cones, pairs.T
        for field in _SUMMED:
            cones[field][kept] += cones[field][gone]
        for field in _NEWEST:
            cones[field][kept] = np.maximum(cones[field][kept], cones[field][gone])
        cones["misses"][kept] = 0
        into = np.append(np.arange(len(self)), NO_CONE)
        into[gone] = kept
        self._rows = into[self._rows]
        self.remove(into[:-1] != np.arange(len(self)))


def colours_of(votes: Floats) -> NDArray[np.uint8]:
    """In a tie, UNKNOWN wins."""
    ranked = votes + 0.5 * (np.arange(len(Colour)) == Colour.UNKNOWN)
    return np.asarray(ranked.argmax(axis=1), np.uint8)
