"""Dead reckoning: the odometry as it is, and the cones in sight laid out by it."""

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.cones import Colour, Cones

_SAME_CONE_M = 0.7
_KEPT_FRAMES = 5  # so that a cone outlasts a miss, and stays while it is beside the car
_AVERAGED = 4
_X, _Y, _COLOUR, _SIGHTINGS, _UNSEEN = range(5)


class DeadReckoning:
    def reset(self, briefing: Briefing) -> None:
        self._history, self._table = OdometryHistory(), np.zeros((0, 5))
        self._frame_tick: int | None = None

    def step(self, observation: Observation) -> Estimate:
        self._history.add(observation.time_s, observation.odometry)
        if (frame := observation.cones).tick != self._frame_tick:
            self._frame_tick = frame.tick
            self._merge(frame, self._history.pose_at(to_seconds(frame.tick)))
            # A false cone is seldom seen twice in one place.
            sure = self._table[self._table[:, _SIGHTINGS] > 1]
            cones = Cones(sure[:, :_COLOUR].copy(), sure[:, _COLOUR].astype(np.uint8))
            self._map = cones, sure[:, _SIGHTINGS].copy()
        return Estimate(observation.odometry, *self._map)

    def _merge(self, frame: DetectedCones, pose: Pose) -> None:
        old, points = self._table, pose.to_parent(frame.positions)
        new = np.column_stack([points, frame.colours, np.ones(len(points)), np.zeros(len(points))])
        old[:, _UNSEEN] += 1
        if len(old) and len(new):
            gaps = lengths(points[:, None] - old[:, :_COLOUR])
            again = gaps.min(axis=1) < _SAME_CONE_M
            rows, seen = gaps.argmin(axis=1)[again], new[again]
            old[rows, _SIGHTINGS] += 1
            weights = 1 / np.minimum(old[rows, _SIGHTINGS], _AVERAGED)
            old[rows, :_COLOUR] += weights[:, None] * (seen[:, :_COLOUR] - old[rows, :_COLOUR])
            coloured = seen[:, _COLOUR] != Colour.UNKNOWN
            old[rows[coloured], _COLOUR], old[rows, _UNSEEN] = seen[coloured, _COLOUR], 0
            new = new[~again]
        self._table = np.vstack([old[old[:, _UNSEEN] < _KEPT_FRAMES], new])
