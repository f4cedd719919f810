"""The frame that a driver's own map is in."""

from fsai_sim.controllers.driver import Driver
from fsai_sim.scoring.poses import IDENTITY, map_frame_of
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
