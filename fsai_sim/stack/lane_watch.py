"""Stops the car where its path ends or is blocked, or when it has long seen no cones.

It does so whatever the tracker asks. It also slows the car while the SLAM is lost.
"""

import logging
import math
from typing import NamedTuple

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.registry import STAGES
from fsai_sim.stack.resampled import ResampledTrajectory
from fsai_sim.vehicle.command import Command, as_pedals, braking_to_stop, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle

PATH_ENDS, BLIND = "the path ends here", "the detector gives no cones"
_BRAKING_SHARE, _SHORT_OF_END_M = 0.85, 0.5
_BLIND_M, _BLIND_S = 12.0, 0.8  # a map carries the car so far, and so long past two frames
LEAST_CONES = 2  # in each of two frames running, which false cones seldom manage
_HALTED_MPS, _WARN_S = 0.2, 1.0
LOST_MPS, _LOST_BRAKING_SHARE, _LOST_GAIN = 3.0, 0.5, 3.0  # the gain is in m/s² for each m/s
_NEAR_BLOCKAGE_M = 3.0  # a tracker may halt so far short of where it was told to
# To overrun a blockage is to hit it. So the car brakes for one sooner, and if it is late even so,
# it keeps none of the grip in hand.
_BLOCKED_SHARE, _LATE_SHARE = 0.7, 1.0
_log = logging.getLogger(__name__)


class Blockage(NamedTuple):
    station: float  # along the trajectory's path, at which the car is to stand
    cause: str


class LaneWatch:
    """The car drives on if a lane shows again before it gives up."""

    def __init__(self, briefing: Briefing, give_up_s: float) -> None:
        self.cause: str | None = None  # why it is stopping the car
        self.given_up: str | None = None  # the cause, once the car has stood too long
        self.is_lost = False
        self._period_s = briefing.period_s
        self._adopt(briefing.vehicle)
        self._give_up_s, self._halted_s = give_up_s, 0.0
        # A team's SLAM may have other means to know where it is.
        self._needs_cones = (
            briefing.stages.slam in STAGES["slam"].built_in and not briefing.known_track
        )
        self._blind_s = _BLIND_S + 2 / briefing.sensors.cones.rate_hz
        self._frame_tick, self._had_cones = -1, False
        self._unseen_m = self._unseen_s = 0.0

    def _adopt(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._braking = _BRAKING_SHARE * min(vehicle.grip_mps2, vehicle.brakes.deceleration_mps2)

    def guard(
        self,
        observation: Observation,
        estimate: Estimate,
        trajectory: ResampledTrajectory,
        command: Command,
        blockage: Blockage | None = None,
    ) -> Command:
        """The tracker keeps the steering."""
        if estimate.vehicle and estimate.vehicle is not self._vehicle:
            self._adopt(estimate.vehicle)
        speed = max(estimate.odometry.vx, 0.0)
        self._note_frame(observation, speed)
        end_m, at_end = blockage or (trajectory.path.end_m, PATH_ENDS)
        room = end_m - trajectory.station - _SHORT_OF_END_M
        if blockage and speed < _HALTED_MPS:
            room -= _NEAR_BLOCKAGE_M
        is_blind = self._needs_cones and self._unseen_s > self._blind_s
        if observation.chequered_flag:
            self.cause = None
        elif is_blind and (self._unseen_m > _BLIND_M or self.cause):
            self.cause = BLIND
        else:
            # Once it brakes for an end, only a longer path lets the car go on.
            braking = self._braking * (_BLOCKED_SHARE if blockage else 1.0)
            needed = speed * speed / (2 * braking) + (self.cause is not None) * _SHORT_OF_END_M
            self.cause = at_end if room < needed else None
        if not self.cause:
            self._halted_s, self.given_up = 0.0, None
            return self._slowed_if_lost(observation.time_s, estimate, command)
        before = self._halted_s
        self._halted_s += self._period_s * (speed < _HALTED_MPS)
        self.given_up = self.cause if self._halted_s > self._give_up_s else None
        if before <= _WARN_S < self._halted_s:
            _log.warning("at %.1f s the car waits for a lane: %s", observation.time_s, self.cause)
        brake = braking_to_stop(self._vehicle, command.steering_angle, speed)
        if blockage and room < speed * speed / (2 * self._braking):
            # A car whose front wheels have locked stops turning, so its yaw rate says too little.
            asked = speed * math.tan(command.steering_angle) / self._vehicle.wheelbase_m
            turning = max(abs(asked), abs(estimate.odometry.yaw_rate))
            brake = max(brake, self._hardest_brake(speed * turning))
        return Command(command.steering_angle, 0.0, max(brake, command.brake))

    def _hardest_brake(self, cornering_mps2: float) -> float:
        """What the friction circle leaves."""
        vehicle = self._vehicle
        spare = math.sqrt(max((_LATE_SHARE * vehicle.grip_mps2) ** 2 - cornering_mps2**2, 0.0))
        return min(spare / vehicle.brakes.deceleration_mps2, 1.0)

    def _slowed_if_lost(self, time_s: float, estimate: Estimate, command: Command) -> Command:
        if estimate.is_lost and not self.is_lost:
            _log.warning("at %.1f s the SLAM is lost, so the car slows down", time_s)
        self.is_lost = estimate.is_lost
        if not self.is_lost:
            return command
        speed, command = estimate.odometry.vx, as_pedals(self._vehicle, command)
        wanted = max(_LOST_GAIN * (LOST_MPS - speed), -_LOST_BRAKING_SHARE * self._braking)
        _, throttle, brake = command_for_acceleration(
            self._vehicle, command.steering_angle, wanted, speed
        )
        brake = max(brake, command.brake)
        return Command(
            command.steering_angle, 0.0 if brake else min(throttle, command.throttle), brake
        )

    def _note_frame(self, observation: Observation, speed: float) -> None:
        self._unseen_m += speed * self._period_s
        self._unseen_s += self._period_s
        if (frame := observation.cones).tick != self._frame_tick:
            has_cones = len(frame.positions) >= LEAST_CONES
            if has_cones and self._had_cones:
                self._unseen_m = self._unseen_s = 0.0
            self._frame_tick, self._had_cones = frame.tick, has_cones
