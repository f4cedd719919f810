"""Scores a stack's stages from notes of what they gave, in one process or from topics.

Notes may come in any order and somewhat early or late. They wait by tick, and are evaluated in
batches well behind the truth, so the order of arrival changes no figure.
"""

import math
from collections.abc import Mapping

import numpy as np

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.scoring.detections import DetectionTally, Frame
from fsai_sim.scoring.figures import rounded
from fsai_sim.scoring.held_path import HeldPath
from fsai_sim.scoring.in_view import ConesInView
from fsai_sim.scoring.paths import PathTally
from fsai_sim.scoring.poses import IDENTITY, SAMPLE_TICKS, PoseSamples, Truth
from fsai_sim.scoring.silences import LONGEST_GAP_TICKS
from fsai_sim.scoring.slam import SlamTally
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.stack.registry import OUTSIDE_STAGE, STAGES
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track

_BATCH_TICKS = 500
_LATE_TICKS = 200  # how late a note may be, beyond the sensor's own delay
_EARLY_TICKS = 1000
_MOVED_M = 0.001
_PATH_DUE_TICKS = 100  # a short path that is newer is an answer, not one that has run out


class StageScorer:
    def __init__(self, track: Track, sensors: SensorSettings, slam: str | None = None) -> None:
        # For a team's class that returns None, the stack passes its last pose on again.
        self.skips_repeated_poses = slam not in (None, OUTSIDE_STAGE, *STAGES["slam"].built_in)
        self._last_pose: Pose | None = None
        self._racing_until = -1
        self._lag = _LATE_TICKS + sensors.cones.schedule.delay
        self._truth: Truth = {}
        self._evaluated = 0  # the ticks before this one
        self._next_batch = _BATCH_TICKS + self._lag
        self._parked: tuple[float, ...] | None = None
        self._moved = math.inf  # the tick at which the car first did
        self._gave: set[str] = set()
        self._frames: dict[int, Frame] = {}
        self._odometry, self._path = PoseSamples(), HeldPath(track.start)
        self._detections = DetectionTally(track.cones, sensors.cones)
        self._in_view = ConesInView(track.cones, sensors.cones)
        self._slam, self._paths = SlamTally(track), PathTally(track.lane.route)

    def note_truth(
        self, tick: int, x: float, y: float, yaw: float, station: float, is_racing: bool = True
    ) -> None:
        """Every tick. The pose is the rear axle's, and the station is the referee's.

        Once the flag is out or the EBS is on, the car is not racing, and no stage owes an answer.
        """
        if is_racing:
            self._racing_until = tick
        self._truth[tick] = x, y, yaw, station
        if tick >= self._next_batch:
            self._evaluate((tick - self._lag) // SAMPLE_TICKS * SAMPLE_TICKS)
            self._next_batch = tick + _BATCH_TICKS

    def note_detections(self, cones: DetectedCones) -> None:
        self._gave.add("detector")
        if cones.tick not in self._frames:
            positions = np.array(cones.positions, float, order="C").reshape(-1, 2)
            self._frames[cones.tick] = positions, np.array(cones.colours, np.uint8)

    def note_pose(self, tick: int, pose: Pose) -> None:
        if not (self.skips_repeated_poses and pose == self._last_pose):
            self._slam.poses.note(tick, pose)
        self._last_pose = pose

    def note_odometry(self, tick: int, pose: Pose) -> None:
        """Needed only for a path in `odom`."""
        self._odometry.note(tick, pose)

    def note_map(self, tick: int, cones: Cones) -> None:
        self._slam.note_map(tick, cones)

    def note_path(self, tick: int, points: Floats, frame: str) -> None:
        """It holds until the next. `frame` is map, odom, start, or base_link as at `tick`."""
        self._gave.update(("planner", "tracker"))
        self._path.note(tick, points, frame)

    @property
    def map_frame(self) -> Pose:
        """Where the estimate's frame lies in the track's."""
        return self._slam.frame(self._truth) or IDENTITY

    def scores(self, step_ms: Mapping[str, float]) -> Scores:
        """Call it once, when the race is over."""
        self._evaluate(max(self._truth, default=0) + SAMPLE_TICKS)
        return self.scores_so_far(step_ms)

    def scores_so_far(self, step_ms: Mapping[str, float]) -> Scores:
        """Of the batches that have been evaluated. Asking changes nothing."""
        gave = self._gave | set(step_ms) | ({"slam"} if self._slam.has_notes else set())
        detector, slam, planner, tracker = (
            rounded(step_ms.get(stage)) for stage in Scores.__struct_fields__
        )
        return Scores(
            self._detections.scores(detector) if "detector" in gave else None,
            self._slam.scores(self._in_view.since, slam) if "slam" in gave else None,
            self._paths.planner(planner) if "planner" in gave else None,
            self._paths.tracker(tracker) if "tracker" in gave else None,
        )

    def _evaluate(self, end: int) -> None:
        truth = self._truth
        if self._moved == math.inf and truth:
            self._parked = parked = self._parked or truth[min(truth)][:2]
            moving = (tick for tick in truth if math.dist(truth[tick][:2], parked) > _MOVED_M)
            self._moved = min(moving, default=math.inf)
        ticks = sorted(t for t in self._frames if self._moved <= t < end and t in truth)
        self._detections.add([truth[t][:3] for t in ticks], [self._frames[t] for t in ticks])
        self._sample(range(self._evaluated // SAMPLE_TICKS, end // SAMPLE_TICKS), ticks)

        self._evaluated, kept = end, range(end, end + self._lag + _EARLY_TICKS)
        self._frames = {tick: frame for tick, frame in self._frames.items() if tick in kept}
        # A path in base_link from just after the last sample still needs its truth.
        recent = range(end - SAMPLE_TICKS, kept.stop)
        self._truth = {tick: row for tick, row in truth.items() if tick in recent}
        for notes in (self._slam.poses, self._odometry, self._path):
            notes.keep(kept)

    def _sample(self, samples: range, frame_ticks: list[int]) -> None:
        detector, frames_left = self._detections.silences, frame_ticks[::-1]
        truth, slam, path = self._truth, self._slam, self._path
        views: list[tuple[float, ...]] = []
        rows: list[tuple[float, ...]] = []
        paths: list[Floats] = []
        estimated = slam.settle_frame(truth)
        path.begin_batch()
        for sample in samples:
            self._odometry.take(sample, truth)
            posed = slam.poses.take(sample, truth)
            tick = sample * SAMPLE_TICKS if posed is None else posed
            path.advance(tick, truth)
            while frames_left and frames_left[-1] <= tick:
                detector.note_answer(frames_left.pop())
            if tick < self._moved or tick not in truth:
                continue
            views.append((tick, *truth[tick][:3]))
            if posed is not None:
                slam.add_pose(tick)
            if owes := tick <= self._racing_until:
                detector.note_sample(tick, truth[tick][:3])
                slam.owe_pose(tick, *truth[tick][:2])
            # A planner is not charged for the silence of a stage before it.
            owes_path = owes and not (detector.is_overdue(tick) or slam.silences.is_overdue(tick))
            if path.frame == "map":
                anchor = slam.poses.anchor if estimated else (*IDENTITY, *IDENTITY)
            else:
                anchor = self._odometry.anchor if path.frame == "odom" else path.anchor
            if anchor and path.points is not None:
                if not paths or paths[-1] is not path.points:
                    paths.append(path.points)
                is_overdue = owes_path and tick - path.extended > _PATH_DUE_TICKS
                rows.append((*truth[tick], *anchor, len(paths) - 1, is_overdue))
            elif owes_path and path.points is None and tick > self._moved + LONGEST_GAP_TICKS:
                self._paths.add_unplanned()
        for tick in reversed(frames_left):
            detector.note_answer(tick)
        self._in_view.add(views)
        self._paths.add(rows, paths)
