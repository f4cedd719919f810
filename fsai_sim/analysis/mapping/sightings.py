"""What a detector saw of a finished map, and what it could have seen, by range and bearing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.stats import median_abs_deviation

from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths

Mask = NDArray[np.bool_]
_IN_THE_WAY_M = 0.25  # of the sight line: a cone's half width, and the map's error
_NEIGHBOURS = 4  # by bearing, among which one may be in the way
_LEAST_IN_FRAME = 4
_SAME_PLACE_M = 2.5


class Chances(NamedTuple):
    """Each cone of the track that was near the detector in each frame, with none in its way."""

    ranges: Floats
    bearings: Floats
    seen: Mask


class Sightings:
    """Places are complex numbers in the frame of the detector, as it truly sits."""

    def __init__(self, drive: MappedDrive, cones: Mask, mount: Pose) -> None:
        self._drive, self._cones = drive, cones
        self._frames, self._objects = drive.detections.frames, drive.detections.objects
        offset, turns = complex(mount.x, mount.y), np.exp(1j * drive.poses[:, 2])
        self._origins = drive.poses[:, :2] @ (1, 1j) + offset * turns
        self._turns = turns * np.exp(1j * mount.yaw)
        self._places = (drive.detections.positions @ (1, 1j) - offset) * np.exp(-1j * mount.yaw)
        self.ranges, self.bearings = np.abs(self._places), np.angle(self._places)
        self.is_mapped = self._objects >= 0
        self.is_cone = np.append(cones, False)[self._objects]

    def chances(self, reach_m: float) -> Chances:
        indices = np.flatnonzero(self._cones)
        origins = KDTree(np.column_stack([self._origins.real, self._origins.imag]))
        cones = KDTree(self._drive.objects.positions[indices])
        pairs = origins.sparse_distance_matrix(cones, reach_m, output_type="ndarray")
        frames, objects, count = pairs["i"], indices[pairs["j"]], len(self._cones)
        places = self._expected(frames, objects)
        detected = (self._frames * count + self._objects)[self.is_mapped]
        seen, is_clear = np.isin(frames * count + objects, detected), ~_is_hidden(frames, places)
        return Chances(np.abs(places[is_clear]), np.angle(places[is_clear]), seen[is_clear])

    def noise(self) -> tuple[float, float] | None:
        """Of range and of bearing. Each frame is first moved onto the map, as its pose errs too."""
        counts = np.bincount(self._frames[self.is_cone], minlength=len(self._origins))
        used = self.is_cone & (counts[self._frames] >= _LEAST_IN_FRAME)
        if not used.any():
            return None
        frames, places = self._frames[used], self._places[used]
        expected = self._expected(frames, self._objects[used])
        errors = np.stack([np.abs(places) - np.abs(expected), np.angle(places / expected)], axis=1)
        along, across = places / np.abs(places), 1j / places.conj()
        # How range and bearing change as the detector moves in x and y, and turns.
        slopes = np.zeros((len(places), 2, 3))
        slopes[:, 0, 0], slopes[:, 0, 1] = along.real, along.imag
        slopes[:, 1, 0], slopes[:, 1, 1], slopes[:, 1, 2] = across.real, across.imag, 1.0
        sigmas = _spread(errors)
        for _ in range(4):
            scaled, misfit = slopes / sigmas[:, None], errors / sigmas
            normal, pull = (
                np.tile(1e-9 * np.eye(3), (len(counts), 1, 1)),
                np.zeros((len(counts), 3)),
            )
            np.add.at(normal, frames, scaled.transpose(0, 2, 1) @ scaled)
            np.add.at(pull, frames, np.einsum("nij,ni->nj", scaled, misfit))
            gains = scaled @ np.linalg.inv(normal)[frames]
            left = misfit - np.einsum("nij,nj->ni", gains, pull[frames])
            unabsorbed = np.maximum(1 - (gains * scaled).sum(axis=2), 0.01)
            sigmas = _spread(sigmas * left / np.sqrt(unabsorbed))
        return float(sigmas[0]), float(sigmas[1])

    def _expected(self, frames: Indices, objects: Indices) -> NDArray[np.complex128]:
        places = (self._drive.objects.positions @ (1, 1j))[objects]
        return np.asarray((places - self._origins[frames]) / self._turns[frames])


def _spread(errors: Floats) -> Floats:
    return np.maximum(median_abs_deviation(errors, scale="normal"), 1e-5)


def _is_hidden(frames: Indices, places: NDArray[np.complex128]) -> Mask:
    order = np.lexsort((np.angle(places), frames))
    frames, places, hidden = frames[order], places[order], np.zeros(len(order), bool)
    for shift in range(-_NEIGHBOURS, _NEIGHBOURS + 1):
        other = np.roll(places, shift) * np.exp(-1j * np.angle(places))  # the sight line along x
        is_between = (other.real > 0) & (other.real < np.abs(places) - _IN_THE_WAY_M)
        is_across = np.abs(other.imag) < _IN_THE_WAY_M
        hidden[order] |= (np.roll(frames, shift) == frames) & is_between & is_across
    return hidden


def length_covered_m(path: Floats) -> float:
    """What is driven again counts once."""
    driven = np.concatenate([[0.0], np.cumsum(lengths(np.diff(path, axis=0)))])
    metres = np.arange(0.0, driven[-1] + 1e-9)
    points = np.column_stack([np.interp(metres, driven, axis) for axis in path.T])
    tree = KDTree(points)
    first_near = [min(tree.query_ball_point(point, _SAME_PLACE_M)) for point in points]
    return float(np.sum(metres - first_near < 4 * _SAME_PLACE_M))
