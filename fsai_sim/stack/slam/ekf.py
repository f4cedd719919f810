"""EKF SLAM as a stage. kalman_filter.py and inertial.py have its state and equations."""

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.slam.inertial_mapper import InertialMapper
from fsai_sim.stack.slam.lost_watch import LostWatch
from fsai_sim.stack.tuning import StackTuning, own_tuning
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Cones

_MIN_LAP_M, _MAPPED_LAPS = 40.0, 2
_CLOSING_M, _HALF_LANE_M, _CLOSING_RAD = 7.0, 3.0, 1.0  # the first cones have long been in sight
_SKIDPAD_SEEN_M = 132.0  # into the first lap of the second circle


class EkfSlam:
    """It maps until the loop closes, and for a lap more, and from then on only localises."""

    whole_track = True

    def reset(self, briefing: Briefing) -> None:
        at_event = briefing.mission in ("skidpad", "acceleration")
        calibrates = own_tuning(briefing.tuning, StackTuning).ekf_calibrates
        self._mapper = InertialMapper(
            briefing.vehicle, briefing.sensors, self.whole_track or at_event, calibrates
        )
        self._briefing, self._driven_m = briefing, 0.0
        self._laps, self._lap_began_m, self._lost_watch = 0, 0.0, LostWatch()
        self._start: Pose | None = None

    def step(self, observation: Observation) -> Estimate:
        mapper = self._mapper
        self._driven_m += mapper.odometry.vx * self._briefing.period_s
        if mapper.observe(observation):
            self._lost_watch.update(self._driven_m, *mapper.agreement)
            positions, colours, inspected, sightings = mapper.trusted_cones()
            self._map = Cones(positions, colours), sightings, inspected
            if self.whole_track and not mapper.frozen:
                mapper.frozen = self._has_seen_it_all(mapper.odometry.pose)
        return Estimate(mapper.odometry, *self._map, None, self._lost_watch.is_lost)

    def _has_seen_it_all(self, pose: Pose) -> bool:
        if self._briefing.mission == "skidpad":
            return self._driven_m > _SKIDPAD_SEEN_M
        self._start = self._start or pose
        x, y, yaw = self._start.inverse().compose(pose)
        back = abs(x) < _CLOSING_M and abs(y) < _HALF_LANE_M and abs(yaw) < _CLOSING_RAD
        if back and self._driven_m > self._lap_began_m + _MIN_LAP_M:
            self._laps, self._lap_began_m = self._laps + 1, self._driven_m
        return self._laps >= _MAPPED_LAPS


class LocalEkfSlam(EkfSlam):
    """It forgets the cones behind the car: far cheaper, but it drifts and closes no loop."""

    whole_track = False
