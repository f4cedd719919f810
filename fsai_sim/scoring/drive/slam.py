"""Any SLAM, judged from its estimates alone."""

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.scoring.drive.first_lap import Keyframe
from fsai_sim.scoring.drive.loop import LoopScorer
from fsai_sim.scoring.drive.matching import ON_MAP_M
from fsai_sim.scoring.drive.score_types import MapScores
from fsai_sim.scoring.drive.tallies import SpellLog
from fsai_sim.scoring.figures import mean
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import lengths, wrap_angle
from fsai_sim.track.cones import Cones

SCORED_WITHIN_M = 10.0  # further off, a detection's own error is as large as the map's
_MATCHED_WITHIN_M, _MOST_MATCHED = 16.0, 30
_DOUBLED_M = 0.4  # the big orange cones of a pair stand further apart


class SlamScorer:
    def __init__(self, briefing: Briefing) -> None:
        self.loop = LoopScorer(briefing.sensors.cones.range_m)
        self.cones: Cones | None = None  # the newest map
        self._period_s, self._history, self._lost = briefing.period_s, OdometryHistory(), SpellLog()
        self._frame_tick: int | None = None
        self._yaw: float | None = None
        self._turned_rad, self._detections, self._explained = 0.0, 0, 0

    def note(self, observation: Observation, estimate: Estimate, driven_m: float) -> None:
        """At every step. The observation has the detector's cones."""
        time_s, odometry, frame = observation.time_s, observation.odometry.pose, observation.cones
        self._history.add(time_s, observation.odometry)
        self._turned_rad += 0.0 if self._yaw is None else wrap_angle(odometry.yaw - self._yaw)
        self._yaw, self.cones = odometry.yaw, estimate.cones
        if estimate.is_lost:
            self._lost.add(time_s, self._period_s)
        if frame.tick == self._frame_tick:
            return
        self._frame_tick, captured = frame.tick, self._history.pose_at(to_seconds(frame.tick))
        pose = estimate.odometry.pose.compose(odometry.inverse().compose(captured))
        cones = KDTree(estimate.cones.positions, copy_data=True)
        placed = pose.to_parent(frame.positions)
        is_explained, ranges = cones.query(placed)[0] < ON_MAP_M, lengths(frame.positions)
        is_scored = ranges < SCORED_WITHIN_M
        self._detections += int(is_scored.sum())
        self._explained += int(is_explained[is_scored].sum())
        seen = frame.positions[is_explained & (ranges < _MATCHED_WITHIN_M)][:_MOST_MATCHED]
        now = Keyframe(driven_m, self._turned_rad, pose, captured, seen)
        self.loop.note_frame(time_s, now, placed[is_scored], cones)

    def scores(self) -> MapScores:
        positions = self.cones.positions if self.cones else np.zeros((0, 2))
        doubled = int(np.sum(KDTree(positions).query(positions, k=[2])[0] < _DOUBLED_M))
        return MapScores(
            len(positions),
            mean(doubled, len(positions)),
            self._detections,
            mean(self._explained, self._detections),
            self._lost.spells(),
        )
