"""The odometry of the last few seconds, for what arrives late."""

from collections import deque

from fsai_sim.inputs.readings import Odometry
from fsai_sim.support.geometry import Pose

_HISTORY_S = 2.5


class OdometryHistory:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, Odometry]] = deque()

    def add(self, time_s: float, odometry: Odometry) -> None:
        self._samples.append((time_s, odometry))
        while self._samples[0][0] < time_s - _HISTORY_S:
            self._samples.popleft()

    def pose_at(self, time_s: float) -> Pose:
        """Forgets what is older: ask in the order of time."""
        samples = self._samples
        while len(samples) > 1 and samples[1][0] <= time_s + 1e-9:
            samples.popleft()
        sampled_s, (pose, vx, vy, yaw_rate) = samples[0]
        dt = time_s - sampled_s
        return pose.compose(Pose(vx * dt, (vy + vx * yaw_rate * dt / 2) * dt, yaw_rate * dt))
