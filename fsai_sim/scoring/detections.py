"""Detections against the true cones."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.scoring.figures import mean, rms
from fsai_sim.scoring.in_view import is_in_view, mount_of, mounted, view_limits
from fsai_sim.scoring.silences import Mask, Silences
from fsai_sim.sim.results.score_types import DetectorScores
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Colour, Cones

MATCH_M = 0.5
_UNKNOWN = int(Colour.UNKNOWN)
_IN_VIEW, _FOUND, _DETECTED, _MATCHED, _COLOURED, _RIGHT_COLOUR, _SQUARES = range(7)

Frame = tuple[Floats, NDArray[np.uint8]]  # positions in base_link, and colours
_NOTHING_SEEN: Frame = np.empty((0, 2)), np.empty(0, np.uint8)


class DetectionTally:
    def __init__(self, cones: Cones, settings: ConeSettings, is_owed: Mask | bool) -> None:
        self._is_owed = np.full(len(cones), is_owed)
        self._positions, self._colours = np.array(cones.positions, order="C"), cones.colours.copy()
        self._view, self._mount = view_limits(settings), mount_of(settings)
        self._totals = np.zeros(7)
        self._delay = settings.schedule.delay
        self.silences = Silences(settings.schedule.period, self._count_in_view)
        self.add(np.empty((0, 3)), [])  # compile before the race

    def add(self, poses: Floats, frames: list[Frame]) -> None:
        """Each frame with the true x, y and yaw at its capture."""
        self._add_to(self._totals, poses, frames)

    def _count_in_view(self, poses: Floats) -> float:
        totals = np.zeros_like(self._totals)
        self._add_to(totals, poses, [_NOTHING_SEEN] * len(poses))
        return float(totals[_IN_VIEW])

    def _add_to(self, totals: Floats, poses: Floats, frames: list[Frame]) -> None:
        seen = np.concatenate([np.empty((0, 2)), *(xy for xy, _ in frames)])
        with np.errstate(invalid="ignore", over="ignore"):  # what is not finite is left out
            seen = self._mount.to_local(seen)
        _tally(
            totals,
            self._positions,
            self._colours,
            self._is_owed,
            *self._view,
            np.array(mounted(poses, self._mount), order="C"),
            np.cumsum([0, *(len(colours) for _, colours in frames)]),
            np.ascontiguousarray(seen),
            np.concatenate([np.empty(0, np.uint8), *(colours for _, colours in frames)]).astype(
                np.uint8
            ),
        )

    def scores(self, step_ms: float | None) -> DetectorScores:
        totals, (unreported, _) = self._totals, self.silences.unanswered(self._delay)
        return DetectorScores(
            recall=mean(totals[_FOUND], totals[_IN_VIEW] + unreported),
            precision=mean(totals[_MATCHED], totals[_DETECTED]),
            colour_accuracy=mean(totals[_RIGHT_COLOUR], totals[_COLOURED]),
            position_rms_m=rms(totals[_SQUARES], totals[_MATCHED]),
            step_ms=step_ms,
        )


@inline
def _nearest(points: Floats, free: Floats, first: int, end: int, x: float, y: float) -> int:
    """Of the free points within MATCH_M; -1 if there is none."""
    nearest, least = -1, MATCH_M * MATCH_M
    for i in range(first, end):
        squared = (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2
        if squared < least and free[i]:
            nearest, least = i, squared
    return nearest


@kernel
def _tally(
    totals: Floats,
    cones: Floats,
    true_colours: NDArray[np.uint8],
    is_owed: Mask,
    reach: float,
    cos_half_view: float,
    poses: Floats,
    bounds: Indices,
    seen: Floats,
    colours: NDArray[np.uint8],
) -> None:
    near = np.empty((len(cones), 4))  # x and y from the sensor, colour, whether owed and in view
    cone_free, seen_free = np.empty(len(cones)), np.empty(len(seen))
    for frame in range(len(poses)):
        first, end, farthest = bounds[frame], bounds[frame + 1], reach * reach
        for i in range(first, end):
            squared = seen[i, 0] ** 2 + seen[i, 1] ** 2
            seen_free[i] = squared < math.inf
            if seen_free[i]:
                totals[_DETECTED] += 1
                farthest = max(farthest, squared)
        farthest = (math.sqrt(farthest) + MATCH_M) ** 2
        cos, sin, count = math.cos(poses[frame, 2]), math.sin(poses[frame, 2]), 0
        for j in range(len(cones)):
            dx, dy = cones[j, 0] - poses[frame, 0], cones[j, 1] - poses[frame, 1]
            if dx * dx + dy * dy <= farthest:
                near[count, 0], near[count, 1] = cos * dx + sin * dy, cos * dy - sin * dx
                near[count, 2], cone_free[count] = true_colours[j], 1
                near[count, 3] = is_in_view(near[count, 0], dx * dx + dy * dy, reach, cos_half_view)
                near[count, 3] *= is_owed[j]
                totals[_IN_VIEW] += near[count, 3]
                count += 1
        # Matching those that are each other's nearest, until none is left, takes the closest first.
        contested = True
        while contested:
            contested, before = False, totals[_MATCHED]
            for i in range(first, end):
                if not seen_free[i]:
                    continue
                j = _nearest(near, cone_free, 0, count, seen[i, 0], seen[i, 1])
                if j < 0:
                    continue
                if _nearest(seen, seen_free, first, end, near[j, 0], near[j, 1]) != i:
                    contested = True
                    continue
                seen_free[i] = cone_free[j] = 0
                totals[_MATCHED] += 1
                totals[_FOUND] += near[j, 3]
                totals[_SQUARES] += (seen[i, 0] - near[j, 0]) ** 2 + (seen[i, 1] - near[j, 1]) ** 2
                if colours[i] != _UNKNOWN and near[j, 2] != _UNKNOWN:
                    totals[_COLOURED] += 1
                    totals[_RIGHT_COLOUR] += colours[i] == near[j, 2]
            contested = contested and totals[_MATCHED] > before
