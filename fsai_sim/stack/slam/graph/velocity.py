"""The car's velocity, with the side slip that only the cones can show."""

import math

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.stack.slam.graph.association import sighting_sigmas
from fsai_sim.stack.slam.graph.calibrator import Calibrator
from fsai_sim.stack.slam.graph.factors import calibrated_points
from fsai_sim.stack.slam.graph.keyframe import NO_CONE, TIME, Keyframe
from fsai_sim.stack.slam.inertial_mapper import InertialMapper
from fsai_sim.support.clock import to_ticks

_PLAUSIBLE_MPS = 1.0
# Until the mount is known so well, the cones would show a side slip that is not there.
_CALIBRATED_RAD, _CALIBRATED_M = math.radians(0.3), 0.1
_SHARED_ERRORS = 3.0  # on each variance: a frame's cones share its stamp and the calibration


class VelocityFilter:
    """The graph has poses alone. So the local EKF is given its detections, once calibrated."""

    def __init__(self, briefing: Briefing) -> None:
        self._filter = InertialMapper(
            briefing.vehicle, briefing.sensors, whole_track=False, calibrates=False
        )

    def take_in(self, frame: Keyframe, calibrator: Calibrator) -> None:
        error = calibrator.error
        is_calibrated = error.mount_yaw_rad < _CALIBRATED_RAD and error.mount_x_m < _CALIBRATED_M
        used = (frame.cone_ids != NO_CONE) & is_calibrated
        points = calibrated_points(frame.state, frame.sightings, calibrator.values)[used]
        sigmas = sighting_sigmas(frame, calibrator.noise, 0.02)[used, None, None]
        tick, variances = to_ticks(frame.state[TIME]), _SHARED_ERRORS * sigmas**2
        self._cones = DetectedCones(tick, points, frame.colours[used], variances * np.eye(2))

    def refine(self, observation: Observation, vx: float, vy: float) -> tuple[float, float]:
        """Call at every step, with the dead reckoning's."""
        self._filter.observe(observation, self._cones)
        _, own_vx, own_vy, _ = self._filter.odometry
        is_plausible = math.hypot(own_vx - vx, own_vy - vy) < _PLAUSIBLE_MPS
        return (own_vx, own_vy) if is_plausible else (vx, vy)
