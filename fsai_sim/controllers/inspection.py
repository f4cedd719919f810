"""Passes both static inspections and the demonstration, from the wheels' sensors and odometry."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from fsai_sim.controllers.protocol import Briefing, Observation
from fsai_sim.inputs.briefing import STEPPED_MISSIONS
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.support.settings import Settings, to_tree, validate, within
from fsai_sim.vehicle.command import Command, command_for_acceleration

_STEERED_RAD = math.radians(0.5)
_TORQUE_NM_PER_RPM = 1.0
_HOLD_S = 0.5
_MARGIN = 1.05  # for the wheel sensors' scale error
_BRAKE = 0.3
_SPEED_GAIN_PER_S = 2.0
_LOOKAHEAD_M = 5.0


class InspectionTuning(Settings, frozen=True):
    inspection_a_rpm: Annotated[float, within(20, 1000)] = 200.0
    inspection_b_rpm: Annotated[float, within(20, 1000)] = 50.0
    ramp_rpm_per_s: Annotated[float, within(1, 1000)] = 25.0
    drive_m: Annotated[float, within(1, 100)] = 10.0
    speed_mps: Annotated[float, within(0.5, 15)] = 4.5


class InspectionController:
    """Each part of a mission is a generator, which yields one command a step until it is done."""

    missions = STEPPED_MISSIONS
    maps = ("perceived",)
    finish_request = ebs_request = False

    @staticmethod
    def complete_tuning(tuning: Mapping[str, Any], sensors: SensorSettings) -> dict[str, Any]:
        return to_tree(validate(tuning, InspectionTuning, "tuning"))

    def reset(self, briefing: Briefing) -> None:
        self._vehicle = briefing.vehicle
        self._tuning = validate(briefing.tuning, InspectionTuning, "tuning")
        self.finish_request = self.ebs_request = False
        self._commands: Iterator[Command] = getattr(self, f"_{briefing.mission}")()

    def step(self, observation: Observation) -> Command:
        self._seen = observation
        return next(self._commands, Command(brake=_BRAKE))

    def _inspection_a(self) -> Iterator[Command]:
        yield from self._sweep()
        yield from self._spin_up(self._tuning.inspection_a_rpm)
        yield from self._stop()
        self.finish_request = True

    def _inspection_b(self) -> Iterator[Command]:
        yield from self._spin_up(self._tuning.inspection_b_rpm)
        self.ebs_request = True

    def _demo(self) -> Iterator[Command]:
        yield from self._sweep()
        yield from self._drive()
        yield from self._stop()
        yield from self._drive()
        self.ebs_request = True

    def _sweep(self) -> Iterator[Command]:
        lock = self._vehicle.max_steer_rad
        near = max(_STEERED_RAD, math.radians(self._vehicle.steering.step_deg))
        for angle in (lock, -lock, 0.0):
            while abs(self._seen.wheels.steering_angle - angle) > near:
                yield Command(angle, brake=_BRAKE)

    def _spin_up(self, rpm: float) -> Iterator[Command]:
        began_s, ramp = self._seen.time_s, self._tuning.ramp_rpm_per_s
        while (now_rpm := max(self._seen.wheels.rpm)) < rpm * _MARGIN:
            short_rpm = ramp * (self._seen.time_s - began_s) - now_rpm
            torque = max(_TORQUE_NM_PER_RPM * short_rpm, 0.0)
            yield Command(throttle=torque / max(self._vehicle.drive.axle_torque_nm, torque, 1e-9))

    def _drive(self) -> Iterator[Command]:
        """Along the line on which the car was staged."""
        goal_m = self._seen.odometry.pose.x + self._tuning.drive_m * _MARGIN
        while (odometry := self._seen.odometry).pose.x < goal_m:
            bearing = -math.atan2(odometry.pose.y, _LOOKAHEAD_M) - odometry.pose.yaw
            steer = math.atan(2 * self._vehicle.wheelbase_m * math.sin(bearing) / _LOOKAHEAD_M)
            acceleration = _SPEED_GAIN_PER_S * (self._tuning.speed_mps - odometry.vx)
            yield command_for_acceleration(self._vehicle, steer, acceleration, odometry.vx)

    def _stop(self) -> Iterator[Command]:
        while any(self._seen.wheels.rpm):
            yield Command(brake=_BRAKE)
        stopped_s = self._seen.time_s
        while self._seen.time_s < stopped_s + _HOLD_S:
            yield Command(brake=_BRAKE)
