"""Turns the stages' messages into the scorer's events, for the graph and for a bag alike."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.scoring.held_path import FRAMES
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.support.geometry import Floats, Pose

PATHS = "planning/path", "planning/trajectory"
SCORED_TOPICS = "perception/cones", "mapping/odom", "mapping/cones", *PATHS, "odom"


class FramedPose(NamedTuple):
    frame: str
    pose: Pose


class FramedPath(NamedTuple):
    frame: str
    points: Floats

    def known_frame(self, estimate_frame: str) -> str:
        """One of FRAMES. A frame of any other name is the estimate's, which counts as `map`."""
        return self.frame if self.frame in FRAMES and self.frame != estimate_frame else "map"


def _pose_from(message: Any) -> FramedPose:
    return FramedPose(message.header.frame_id, decoding.odometry_from(message).pose)


def _path_from(message: Any) -> FramedPath:
    return FramedPath(message.header.frame_id, decoding.trajectory_from(message).points)


# What a bag's reader keeps of these topics, whose whole messages would double its memory.
DECODERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("odom", "mapping/odom"), _pose_from),
    **dict.fromkeys(PATHS, _path_from),
}


class TopicFeed:
    def __init__(self, scorer: StageScorer, sensors: SensorSettings) -> None:
        self._scorer, self._sensors, self._estimate_frame = scorer, sensors, "map"

    def note(self, topic: str, tick: int, message: Any) -> None:
        """A message of one of SCORED_TOPICS, or what its decoder kept."""
        with suppress(ValueError):  # arrays of unequal lengths: the stack names the fault
            is_whole = topic in DECODERS and not isinstance(message, FramedPose | FramedPath)
            self._note(topic, tick, DECODERS[topic](message) if is_whole else message)

    def _note(self, topic: str, tick: int, given: Any) -> None:
        if topic == "mapping/odom":
            self._estimate_frame = given.frame
            self._scorer.note_pose(tick, given.pose)
        elif topic == "odom":
            self._scorer.note_odometry(tick, given.pose)
        elif topic == "perception/cones":
            cones = decoding.detections_from(given, 0, self._sensors)
            self._scorer.note_detections(cones._replace(tick=tick))
        elif topic == "mapping/cones":
            self._scorer.note_map(tick, decoding.cones_from(given))
        else:
            self._scorer.note_path(tick, given.points, given.known_frame(self._estimate_frame))
