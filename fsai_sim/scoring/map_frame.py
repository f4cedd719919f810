"""The frame that a driver's own map is in, and its estimates in the track's."""

from fsai_sim.controllers.driver import Driver
from fsai_sim.scoring.poses import IDENTITY, SAMPLE_TICKS, is_usable, map_frame_of
from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Pose


class MapFrame:
    """Where a driver's estimates lie in the track's frame, which the driver never learns."""

    def __init__(self, start: Pose) -> None:
        self._start = start
        self._frame: Pose | None = None

    def of(self, driver: Driver, estimate: Estimate) -> Pose:
        """The first estimate settles it."""
        if self._frame is None:
            odometry = driver.observation.odometry.pose if driver.observation else IDENTITY
            self._frame = map_frame_of(
                estimate.odometry.pose, self._start.compose(odometry), self._start
            )
        return self._frame


def estimates_at_samples(
    poses: dict[int, Pose], truth: dict[int, Pose], start: Pose
) -> tuple[Pose, dict[int, Pose]]:
    """The estimate's frame, and the estimate at each sample's first tick, in the track's frame.

    A pose from just after that tick is taken back to it by the true motion, which keeps its error.
    """
    frame, estimates = None, dict[int, Pose]()
    for tick, pose in poses.items():
        first = tick - tick % SAMPLE_TICKS
        if first not in estimates and tick in truth and first in truth and is_usable(pose):
            frame = frame or map_frame_of(pose, truth[tick], start)
            back = truth[tick].inverse().compose(truth[first])
            estimates[first] = frame.compose(pose).compose(back)
    return frame or IDENTITY, estimates
