"""The one feed of events from which a stack's stages are scored, and the rules of what counts.

The events are the `note_` methods. They come from a driver (`DriverFeed`), or from messages, in the
graph or a bag (`analysis.bags.stage_topics`). They may come in any order and somewhat early or
late: they wait by tick, and are evaluated in batches well behind the truth.
"""

import math
from collections.abc import Mapping
from itertools import count

import numpy as np

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.scoring.detections import DetectionTally, Frame
from fsai_sim.scoring.figures import rounded
from fsai_sim.scoring.held_path import FRAMES, HeldPath
from fsai_sim.scoring.in_view import ConesInView
from fsai_sim.scoring.paths import PathTally
from fsai_sim.scoring.poses import IDENTITY, SAMPLE_TICKS, PoseSamples, truth_at
from fsai_sim.scoring.silences import LONGEST_GAP_TICKS, SILENT_GAPS, Mask
from fsai_sim.scoring.slam import SlamTally
from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.sim.sensors.errors import FrameSchedule
from fsai_sim.support.clock import Schedule
from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track
from fsai_sim.vehicle.vcu_codes import State

_BATCH_TICKS = 2000
_LATE_TICKS = 200  # how late a note may be, beyond the sensor's own delay
_EARLY_TICKS = 1000
_MOVED_M = 0.001
_PATH_DUE_TICKS = 100  # a short path that is newer is an answer, not one that has run out
_TRUE_COLUMNS = [tick_log.TICK, tick_log.X, tick_log.Y, tick_log.YAW, tick_log.PROGRESS]


class StageScorer:
    def __init__(
        self,
        track: Track,
        sensors: SensorSettings,
        nose_m: float,
        steps: Schedule | None = None,
        skips_repeated_poses: bool = False,
        captures: FrameSchedule | None = None,
        is_owed: Mask | bool = True,
    ) -> None:
        """With the `steps` of a controller that takes simulated cones, only those it got count.

        `skips_repeated_poses` is for a SLAM class: if it gives None, its last pose is passed on.
        `captures` are the sensor's, if they are not as even as `sensors` says.
        `is_owed` says which of the track's cones it is a fault to miss.
        """
        self._captures, self._steps = captures or sensors.cones.schedule, steps
        self._is_even = self._captures == sensors.cones.schedule
        closest = math.floor(self._captures.period) if self._is_even else 1
        self._may_be_stale = steps and math.ceil(steps.period) > closest
        self.skips_repeated_poses = skips_repeated_poses
        self._last_pose: Pose | None = None
        self._first_station = track.start_station + nose_m
        self._truth = np.array([[-1.0, *[math.nan] * 4]])  # as `truth_at` reads it
        self._lag = _LATE_TICKS + self._captures.delay
        self._evaluated = 0  # the ticks before this one
        self._parked: Floats | None = None
        # The ticks at which the car first moved and last raced, and at which the race ended.
        self._moved, self._racing_until, self._end = math.inf, -1.0, math.inf
        self._gave: set[str] = set()
        self._frames: dict[int, Frame] = {}
        self._odometry, self._path = PoseSamples(), HeldPath(track.start)
        self._detections = DetectionTally(track.cones, sensors.cones, is_owed)
        self._in_view = ConesInView(track.cones, sensors.cones, is_owed)
        self._slam, self._paths = SlamTally(track), PathTally(track.lane.route)

    def note_ticks(self, rows: Floats) -> None:
        """The truth, as rows of the tick log. Nothing of the race's last tick or later counts."""
        ticks, phases = rows[:, tick_log.TICK], rows[:, tick_log.PHASE]
        self._end = float(ticks[phases >= Phase.FINISHED].min(initial=self._end))
        # Once the flag is out or the EBS is on, no stage owes an answer.
        is_racing = (phases == Phase.RACING) & (rows[:, tick_log.VCU_STATE] == State.DRIVING)
        self._racing_until = ticks[is_racing].max(initial=self._racing_until)
        truth = rows[: np.searchsorted(ticks, self._end, "right"), _TRUE_COLUMNS]
        truth[:, 4] += self._first_station
        if self._moved == math.inf and len(truth):
            self._parked = truth[0, 1:3].copy() if self._parked is None else self._parked
            has_moved = lengths(truth[:, 1:3] - self._parked) > _MOVED_M
            self._moved = truth[has_moved, 0].min(initial=math.inf)
        self._truth = np.concatenate([self._truth, truth])
        if self._newest - self._lag >= self._evaluated + _BATCH_TICKS:
            self._evaluate(self._newest - self._lag)

    def note_detections(self, cones: DetectedCones) -> None:
        """Its arrays must not change afterwards."""
        tick, positions, colours, _ = cones
        if tick < self._end and not (self._may_be_stale and self._is_stale(tick)):
            self._gave.add("detector")
            self._frames.setdefault(tick, (positions, colours))

    def note_pose(self, tick: int, pose: Pose) -> None:
        if tick < self._end and not (self.skips_repeated_poses and pose == self._last_pose):
            self._slam.poses.note(tick, pose)
        self._last_pose = pose

    def note_odometry(self, tick: int, pose: Pose) -> None:
        """Needed only for a path in `odom`."""
        self._odometry.note(tick, pose)

    def note_map(self, tick: int, cones: Cones) -> None:
        if tick < self._end:
            self._slam.note_map(tick, cones)

    def note_path(self, tick: int, points: Floats, frame: str) -> None:
        """It holds until the next. `frame` is map, odom, start, or base_link as at `tick`."""
        if tick < self._end and len(points):
            self._gave.update(("planner", "tracker"))
            self._path.note(tick, points, frame)

    @property
    def map_frame(self) -> Pose:
        """Where the estimate's frame lies in the track's."""
        return self._slam.frame(self._truth) or IDENTITY

    def last_map(self) -> Cones | None:
        """The one that is scored, in the track's frame."""
        if not ((cones := self._slam.map) and np.isfinite(cones.positions).all()):
            return None
        return Cones(self.map_frame.to_parent(cones.positions), cones.colours)

    def scores(self, step_ms: Mapping[str, float]) -> Scores:
        """Call it once, when the race is over."""
        if self._steps:
            last_used = self._steps.newest_delivered(self._newest - 1) - self._captures.delay
            self._frames = {tick: each for tick, each in self._frames.items() if tick <= last_used}
        self._evaluate(self._newest + SAMPLE_TICKS)
        return self.scores_so_far(step_ms)

    def scores_so_far(self, step_ms: Mapping[str, float]) -> Scores:
        """Up to the ticks for which notes may still come."""
        self._evaluate(self._newest - self._lag)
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

    @property
    def _newest(self) -> int:
        return int(self._truth[-1, 0])

    def _is_stale(self, tick: int) -> bool:
        """Whether a newer frame than this tick's arrives before the controller steps."""
        assert self._steps
        step = next(filter(self._steps.is_due, count(tick + self._captures.delay)))
        return self._captures.newest_delivered(step) > tick

    def _evaluate(self, until: int) -> None:
        samples = range(self._evaluated // SAMPLE_TICKS, until // SAMPLE_TICKS)
        if not samples:
            return
        end = self._evaluated = samples.stop * SAMPLE_TICKS
        self._add_samples(samples, self._add_frames(end))
        kept = range(end, end + self._lag + _EARLY_TICKS)
        self._frames = {tick: frame for tick, frame in self._frames.items() if tick in kept}
        for notes in (self._slam.poses, self._odometry, self._path):
            notes.keep(kept)
        # A path in base_link from just after the last sample still needs its truth.
        self._truth = self._truth[np.searchsorted(self._truth[:-1, 0], end - SAMPLE_TICKS) :]

    def _add_frames(self, end: int) -> Floats:
        """Returns the ticks of those that count."""
        true = truth_at(self._truth, sorted(tick for tick in self._frames if tick < end))
        true = true[true[:, 0] >= self._moved]
        self._detections.add(true[:, 1:4], [self._frames[tick] for tick in true[:, 0].tolist()])
        return true[:, 0]

    def _add_samples(self, samples: range, frame_ticks: Floats) -> None:
        """A sample is at its pose's tick, if it has one."""
        truth, slam = self._truth, self._slam
        slam.frame(truth)
        posed, estimates = slam.poses.take(samples, truth)
        regular = np.arange(samples.start, samples.stop, dtype=float) * SAMPLE_TICKS
        ticks, is_posed = regular.copy(), np.zeros(len(samples), bool)
        with_pose = np.searchsorted(regular, posed, "right") - 1
        ticks[with_pose], is_posed[with_pose] = posed, True
        paths, held = self._path.take(ticks, truth)
        frames, anchors = held[:, 1], held[:, 3:]
        in_map, in_odom = (frames == FRAMES.index(name) for name in ("map", "odom"))
        anchors[in_map] = estimates[in_map]
        anchors[in_map & (ticks < slam.first_tick - _LATE_TICKS)] = 0.0  # no SLAM: the track's
        anchors[in_odom] = self._odometry.take(samples, truth)[1][in_odom]

        true = truth_at(truth, ticks)
        counts = true[:, 0] >= self._moved
        true, ticks = true[counts], ticks[counts]
        owes = ticks <= self._racing_until
        self._in_view.add(true[:, :4])
        fed = owes if self._is_even else owes & ~self._in_sensors_gap(ticks)
        is_overdue = self._detections.silences.add(frame_ticks, ticks, true[:, 1:4], fed)
        is_overdue |= slam.add(true, estimates[counts], is_posed[counts], fed)
        # A planner is not charged for the silence of a stage before it.
        self._add_paths(true, paths, held[counts], owes & ~is_overdue)

    def _in_sensors_gap(self, ticks: Floats) -> Mask:
        """No stage is charged for a silence that is the sensor's own."""
        captures = self._captures
        gaps = [
            captures.next_capture(tick) - captures.newest_delivered(tick + captures.delay)
            for tick in map(int, ticks)
        ]
        return np.array(gaps) > SILENT_GAPS * captures.period

    def _add_paths(self, true: Floats, paths: list[Floats], held: Floats, owes: Mask) -> None:
        ticks, (index, frame, extended), anchors = true[:, 0], held.T[:3], held[:, 3:]
        is_overdue = owes & (ticks - extended > _PATH_DUE_TICKS)
        rows = np.column_stack([true[:, 1:], anchors, index, is_overdue])
        self._paths.add(rows[np.isfinite(anchors[:, 0])], paths)
        unplanned = owes & (frame < 0) & (ticks > self._moved + LONGEST_GAP_TICKS)
        self._paths.add_unplanned(int(unplanned.sum()))
