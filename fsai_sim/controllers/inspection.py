"""Passes both static inspections and the demonstration, from the wheels' sensors and odometry."""

import math
from collections.abc import Callable, Mapping
from functools import partial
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
_Part = Callable[[Observation, Observation], Command | None]  # from its first and the newest


class InspectionTuning(Settings, frozen=True):
    inspection_a_rpm: Annotated[float, within(20, 1000)] = 200.0
    inspection_b_rpm: Annotated[float, within(20, 1000)] = 50.0
    ramp_rpm_per_s: Annotated[float, within(1, 1000)] = 25.0
    drive_m: Annotated[float, within(1, 100)] = 10.0
    speed_mps: Annotated[float, within(0.5, 15)] = 4.5


class InspectionController:
    """A mission is a list of parts. Each gives a command at every step, and None when done."""

    missions = STEPPED_MISSIONS
    maps = ("perceived",)
    finish_request = ebs_request = False

    @staticmethod
    def complete_tuning(tuning: Mapping[str, Any], sensors: SensorSettings) -> dict[str, Any]:
        return to_tree(validate(tuning, InspectionTuning, "tuning"))

    def reset(self, briefing: Briefing) -> None:
        self._vehicle, self._mission = briefing.vehicle, briefing.mission
        tuning = self._tuning = validate(briefing.tuning, InspectionTuning, "tuning")
        self.finish_request = self.ebs_request = False
        lock = self._vehicle.max_steer_rad
        sweep: list[_Part] = [partial(self._steer_to, angle) for angle in (lock, -lock, 0.0)]
        stop: list[_Part] = [self._brake, self._hold]
        missions: dict[str, list[_Part]] = {
            "inspection_a": [*sweep, partial(self._spin_up, tuning.inspection_a_rpm), *stop],
            "inspection_b": [partial(self._spin_up, tuning.inspection_b_rpm)],
            "demo": [*sweep, self._drive, *stop, self._drive],
        }
        self._parts = missions[briefing.mission]
        self._began: Observation | None = None  # the first that the present part saw

    def step(self, observation: Observation) -> Command:
        while self._parts:
            self._began = self._began or observation
            if command := self._parts[0](self._began, observation):
                return command
            self._parts, self._began = self._parts[1:], None
        self.finish_request = self._mission == "inspection_a"
        self.ebs_request = self._mission != "inspection_a"
        return Command(brake=_BRAKE)

    def _steer_to(self, angle: float, began: Observation, now: Observation) -> Command | None:
        near = max(_STEERED_RAD, math.radians(self._vehicle.steering.step_deg))
        is_there = abs(now.wheels.steering_angle - angle) <= near
        return None if is_there else Command(angle, brake=_BRAKE)

    def _spin_up(self, rpm: float, began: Observation, now: Observation) -> Command | None:
        if (now_rpm := max(now.wheels.rpm)) >= rpm * _MARGIN:
            return None
        short_rpm = self._tuning.ramp_rpm_per_s * (now.time_s - began.time_s) - now_rpm
        torque = max(_TORQUE_NM_PER_RPM * short_rpm, 0.0)
        return Command(throttle=torque / max(self._vehicle.drive.axle_torque_nm, torque, 1e-9))

    def _drive(self, began: Observation, now: Observation) -> Command | None:
        """Along the line on which the car was staged."""
        (x, y, yaw), speed = now.odometry[:2]
        if x >= began.odometry.pose.x + self._tuning.drive_m * _MARGIN:
            return None
        bearing = -math.atan2(y, _LOOKAHEAD_M) - yaw
        steer = math.atan(2 * self._vehicle.wheelbase_m * math.sin(bearing) / _LOOKAHEAD_M)
        acceleration = _SPEED_GAIN_PER_S * (self._tuning.speed_mps - speed)
        return command_for_acceleration(self._vehicle, steer, acceleration, speed)

    def _brake(self, began: Observation, now: Observation) -> Command | None:
        return Command(brake=_BRAKE) if any(now.wheels.rpm) else None

    def _hold(self, began: Observation, now: Observation) -> Command | None:
        return Command(brake=_BRAKE) if now.time_s < began.time_s + _HOLD_S else None
