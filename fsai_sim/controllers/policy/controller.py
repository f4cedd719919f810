"""Drives with a trained policy."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from fsai_sim.controllers.policy.car_scaling import (
    UNSCALED,
    scaled_pedal,
    scaling_of,
    steer_rate_of,
)
from fsai_sim.controllers.policy.interface import Motion, RaceInterface, act, observe
from fsai_sim.controllers.policy.model import (
    DEFAULT_RACE_POLICY,
    RACE_POLICIES,
    Policy,
    race_policy_file,
)
from fsai_sim.controllers.policy.own_observer import OwnObserver, named_observation
from fsai_sim.controllers.policy.pedal_guard import guarded_pedal
from fsai_sim.controllers.policy.race_day_features import Requests
from fsai_sim.controllers.policy.race_day_observer import RaceDayObserver
from fsai_sim.controllers.policy.stop_after_flag import spare_braking, steer_to_the_middle
from fsai_sim.controllers.policy.trained_cars import traits_outside_training
from fsai_sim.controllers.protocol import LANE_MISSIONS, Briefing, Observation
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.support.compiling import kernel
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, Tree, validate
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.steady_pedals import SteadyPedals

_STOPPING_MPS = 8.0
_COAST, _STEADIED = 0.1, ("any_car", "race_day")
# It has learned neither to stay at rest, nor to stop in a lane of orange cones.
_HALTING_MPS, _HOLDING_PEDAL, _LEAST_STOPPING_PEDAL = 0.5, -0.4, -0.3

_observe = kernel(observe)
_log = logging.getLogger(__name__)


class PolicyTuning(Settings, frozen=True):
    # An ONNX file, or a shipped policy's name. Stored runs have None for `race`, once the only one.
    policy: str | None = DEFAULT_RACE_POLICY
    observation: str | None = None  # module:function, for a policy that has its own
    steadied: bool | None = None  # its pedals; None: only the shipped `any_car` and `race_day`
    guarded: bool | None = None  # by pedal_guard.py; None: only the shipped `any_car`


def _load(tuning: Mapping[str, Any]) -> Policy[RaceInterface]:
    chosen = validate(tuning, PolicyTuning, "tuning").policy
    return Policy(race_policy_file(chosen or "race"), "race", RaceInterface)


class PolicyController:
    maps = "perceived", "known"
    missions = LANE_MISSIONS

    @staticmethod
    def complete_tuning(tuning: Mapping[str, Any], sensors: SensorSettings) -> Tree:
        chosen = validate(tuning, PolicyTuning, "tuning")
        own: Tree = {"observation": chosen.observation} if chosen.observation else {}
        switches = {"steadied": chosen.steadied, "guarded": chosen.guarded}
        own |= {name: value for name, value in switches.items() if value is not None}
        policy = chosen.policy or "race"
        whole = policy if policy in RACE_POLICIES else str(Path(policy).expanduser().resolve())
        return {"policy": whole, **own}

    @staticmethod
    def configure_sensors(tuning: Mapping[str, Any], sensors: SensorSettings) -> SensorSettings:
        """The rays that it was trained with. Their noise and delay stay the user's choice."""
        wanted = _load(tuning).interface
        if wanted.sees_cones:  # it casts its own
            return sensors
        rays = replace(
            sensors.rays,
            angles_deg=wanted.ray_angles_deg,
            range_m=wanted.ray_range_m,
            mount_x_m=wanted.ray_mount_x_m,
        )
        return replace(sensors, rays=rays)

    @staticmethod
    def needs_true_lane(tuning: Mapping[str, Any]) -> bool:
        return not _load(tuning).interface.sees_cones

    @staticmethod
    def check_map(tuning: Mapping[str, Any], mode: str) -> None:
        """Only a user's own observation can read a known map, and it may need one."""
        interface = _load(tuning).interface
        if tuning.get("guarded") and not interface.scales_to_car:
            raise InputError("tuning.guarded is for a policy from FsaiRace-v2")
        function = named_observation(interface, tuning.get("observation"))
        if mode == "known" and not function:
            raise InputError("map: policy drives with map=perceived only, or its own observation")
        if mode == "perceived" and function:
            built_in = np.ones((1, interface.built_in_features), np.float32)
            function.rows({"observation": built_in}, interface.features)

    def reset(self, briefing: Briefing) -> None:
        self._policy, self._vehicle = _load(briefing.tuning), briefing.vehicle
        interface = self._policy.interface
        if outside := traits_outside_training(self._policy, self._vehicle):
            _log.warning("the policy was not trained for this car: %s", "; ".join(outside))
        self._scaling = UNSCALED
        self._steering = interface.steer_rate_rad_per_s, interface.max_steer_rad
        if interface.scales_to_car:
            self._scaling = scaling_of(self._vehicle)
            self._steering = steer_rate_of(self._vehicle), self._vehicle.max_steer_rad
        self._features = np.zeros((1, interface.built_in_features), np.float32)
        self._observer = None
        if interface.sees_cones:
            self._observer = RaceDayObserver(interface, briefing, self._features[0])
        function = named_observation(interface, briefing.tuning.get("observation"))
        self._own = function and OwnObserver(function, interface.features, briefing)
        tuning = validate(briefing.tuning, PolicyTuning, "tuning")
        is_steadied = tuning.policy in _STEADIED if tuning.steadied is None else tuning.steadied
        self._pedals = SteadyPedals(_COAST, briefing.period_s) if is_steadied else None
        self._is_guarded = tuning.policy == "any_car" if tuning.guarded is None else tuning.guarded
        self._steer = self._pedal = 0.0
        self._due_s = -math.inf
        self._period_s = max(self._policy.interface.period_s, briefing.period_s)
        if not self._observer:  # compiled now, and not while the car waits for a command
            ranges = np.ones(len(briefing.sensors.rays.angles_deg))
            _observe(ranges, interface.ray_range_m, Motion(*[0.0] * 6), self._features[0])
        if self._own:
            self._own.try_out(self._features)

    def step(self, observation: Observation) -> Command:
        if self._due_s == -math.inf:  # it may take over a moving car
            self._steer = observation.wheels.steering_angle
        if self._observer:
            self._observer.watch(observation, self._steer)
        if observation.time_s > self._due_s - 1e-6:
            # From when it was due, so that steps which do not divide the period keep its mean.
            period_s = self._policy.interface.period_s
            on_time = observation.time_s - self._due_s < period_s
            self._due_s = (self._due_s if on_time else observation.time_s) + period_s
            self._observe(observation)
            self._decide(observation)
            if observation.chequered_flag:
                self._stop(observation)
            elif self._observer and not self._observer.sees_a_lane:
                self._pedal = min(self._pedal, _HOLDING_PEDAL)
            elif self._observer and self._is_guarded:
                now = self._observer.situation(self._features[0])
                self._pedal = guarded_pedal(self._vehicle, now, self._pedal)
        throttle, brake = max(self._pedal, 0.0), max(-self._pedal, 0.0)
        if self._pedals:
            throttle, brake = self._pedals.follow(self._pedal)
        if self._observer:
            speed = self._observer.speed
            throttle = scaled_pedal(self._scaling, throttle, speed)
            brake = -scaled_pedal(self._scaling, -brake, speed)
        return Command(self._steer, throttle, brake)

    def _observe(self, observation: Observation) -> None:
        if self._observer:
            flag = float(observation.chequered_flag)
            self._observer.observe(Requests(self._steer, self._pedal, flag), self._features[0])
            return
        (_, vx, vy, _), wheels = observation.odometry, observation.wheels.steering_angle
        motion = Motion(vx, vy, observation.imu.yaw_rate, wheels, self._steer, self._pedal)
        reach = self._policy.interface.ray_range_m
        _observe(observation.rays.ranges, reach, motion, self._features[0])

    def _decide(self, observation: Observation) -> None:
        features, (rate, lock) = self._features, self._steering
        if self._own:
            features = self._own.observe(features, observation.ground_truth)
        turn, pedal = self._policy(features)[0][0].tolist()
        self._steer, self._pedal = act(self._steer, turn, pedal, rate * self._period_s, lock)

    def _stop(self, observation: Observation) -> None:
        if self._observer:
            is_halting = self._observer.speed < _HALTING_MPS
            self._pedal = _HOLDING_PEDAL if is_halting else min(self._pedal, _LEAST_STOPPING_PEDAL)
            return
        self._pedal = min(self._pedal, -spare_braking(self._vehicle, observation.imu.ay))
        if (vx := observation.odometry.vx) < _STOPPING_MPS:
            mount_x = self._policy.interface.ray_mount_x_m
            self._steer = steer_to_the_middle(self._vehicle, observation.rays, mount_x, vx)
