"""What a report keeps of paths and odometry, whose whole messages would double its memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fsai_sim.analysis.bags import decoding
from fsai_sim.support.geometry import Floats


class PlannedPath(NamedTuple):
    frame: str
    points: Floats


def _planned_path_from(message: Any) -> PlannedPath:
    return PlannedPath(message.header.frame_id or "map", decoding.trajectory_from(message).points)


DECODERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("odom", "ground_truth/odom", "mapping/odom"), decoding.odometry_from),
    **dict.fromkeys(("plan", "mapping/line"), decoding.path_from),
    **dict.fromkeys(("planning/path", "planning/trajectory"), _planned_path_from),
}
