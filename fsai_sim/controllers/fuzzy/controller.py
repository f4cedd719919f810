"""Drives from its rays, its own speed and its yaw rate alone."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fsai_sim.controllers.fuzzy.inference import Inference, Verdict
from fsai_sim.controllers.fuzzy.ray_memory import RayMemory
from fsai_sim.controllers.fuzzy.rule_base import INPUTS, SETS, RuleBase, load_rule_base
from fsai_sim.controllers.protocol import LANE_MISSIONS, Briefing, Explanation, Observation
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Tree, to_tree
from fsai_sim.vehicle.command import Command, braking_to_stop
from fsai_sim.vehicle.steady_pedals import SteadyPedals

_FORWARD_DEG = 45
_LANE_WITHIN_M, _WIDEST_M = 10.0, 4.0  # the second is from the rays to an edge
_CRAWL_MPS, _CREEP_MPS, _MEAN_OVER_S = 1.5, 2.0, 0.4
_SHORT_OF_END_M = 1.0  # from there on it creeps
_BESIDE_M = 2.5  # a longer side ray has passed the apex
_MIN_GRIP_LEFT = 0.4
_COAST = 0.15  # of a pedal's travel
_MIN_SPEED_MPS, _DAMPED_MPS = 1.0, 10.0
_STOPPING_SHARE = 0.8  # of the tyres' grip
_CLEARED_M = 0.5  # more than the rays' noise, so that a stopped car stays stopped


class FuzzyController:
    maps = ("perceived",)
    missions = LANE_MISSIONS

    @staticmethod
    def complete_tuning(tuning: Mapping[str, Any], sensors: SensorSettings) -> Tree:
        base = load_rule_base(tuning)
        _ray_weights(base, sensors)
        return to_tree(base)

    def reset(self, briefing: Briefing) -> None:
        base = self._base = load_rule_base(briefing.tuning)
        self._vehicle = briefing.vehicle
        self._weights = _ray_weights(base, briefing.sensors)
        angles = briefing.sensors.rays.angles_deg
        used = {ray for weights in self._weights for ray, _ in weights}
        self._forward = [ray for ray in used if abs(angles[ray]) < _FORWARD_DEG]
        self._used, self._is_straight = used, briefing.mission == "acceleration"
        self._beside = [(ray, math.radians(angles[ray])) for ray in used - set(self._forward)]
        self._mount_x_m = briefing.sensors.rays.mount_x_m
        self._memory = RayMemory(angles, base.opening_mps or math.inf, briefing.period_s)
        self._pedals = SteadyPedals(_COAST, briefing.period_s)
        self._steer, self._overruled = 0.0, ""  # the first is the mean of late, to hold when blind
        self._recency = briefing.period_s / (briefing.period_s + _MEAN_OVER_S)
        self._infer, self._table = Inference(base), base.table
        self._verdict: Verdict | None = None
        self._at_dead_end = False

    def step(self, observation: Observation) -> Command:
        base, ranges = self._base, observation.rays.ranges.tolist()
        speed = max(observation.odometry.vx, 0.0)
        self._memory.update(ranges, speed)
        seen = [min(each, base.sight_m or math.inf) for each in self._memory.ranges]
        inputs = []
        for each, weights in zip(base.inputs, self._weights, strict=True):
            unit = each.unit[0] + each.unit[1] * speed + each.unit[2] * speed**2
            inputs.append(sum(share * min(seen[ray] / unit, each.far) for ray, share in weights))
        verdict = self._verdict = self._infer(*inputs)

        vehicle, self._overruled = self._vehicle, ""
        steer = self._steering_for(verdict.steer, speed, observation.odometry.yaw_rate)
        hardest, most = self._pedal_limits(speed * observation.odometry.yaw_rate)
        drive = min(max(base.drive_gain * verdict.drive, -hardest), most)
        if base.dead_end_m is not None:
            if speed < _CRAWL_MPS:  # left to the rules, it would stand for good in a tight hairpin
                drive = max(drive, (_CRAWL_MPS - speed) / 2)
            drive = min(drive, max(self._speed_within_sight() - speed, -hardest))
            # A ray with no return reads as open road, and would draw the car out of the lane.
            if min(ranges[ray] for ray in self._used) > _LANE_WITHIN_M:
                self._overruled = "no lane in sight: stop"
                steer, drive = self._steer, -hardest
        if self._sees_dead_end(ranges, speed):
            self._overruled, drive = "dead end: stop", -1.0
        elif observation.chequered_flag:
            drive = min(drive, -braking_to_stop(vehicle, steer, speed))
        if not self._overruled:
            self._steer += (steer - self._steer) * self._recency
        if base.steady_pedals:
            return Command(steer, *self._pedals.follow(drive))
        return Command(steer, max(drive, 0.0), max(-drive, 0.0))

    def _speed_within_sight(self) -> float:
        """From which it can slow to a creep before the lane that it has seen runs out."""
        room = max(self._memory.lane_ahead_m - _SHORT_OF_END_M, 0.0)
        if self._is_straight and room > _WIDEST_M:  # the rules give that lane its length
            return math.inf
        return math.sqrt(_CREEP_MPS**2 + 2 * _STOPPING_SHARE * self._vehicle.grip_mps2 * room)

    def _pedal_limits(self, cornering_mps2: float) -> tuple[float, float]:
        """The most brake and throttle: a wheel that locks in a corner also falsifies the speed."""
        vehicle, share = self._vehicle, self._base.braking_share
        if share is None:
            return 1.0, 1.0
        left = math.sqrt(max(1 - (cornering_mps2 / vehicle.grip_mps2) ** 2, _MIN_GRIP_LEFT**2))
        return left * min(share * vehicle.grip_mps2 / vehicle.brakes.deceleration_mps2, 1.0), left

    def _steering_for(self, output: float, speed: float, yaw_rate: float) -> float:
        base, vehicle, moving = self._base, self._vehicle, max(speed, _MIN_SPEED_MPS)
        steer, lock = base.steer_gain * output, vehicle.max_steer_rad
        if base.steer_halved_at_mps:
            steer /= 1 + (speed / base.steer_halved_at_mps) ** 2
        usable = (base.cornering_share or math.inf) * vehicle.grip_mps2 / moving**2
        most = min(usable * vehicle.wheelbase_m, lock)
        steer = min(max(steer * lock, -most), most)
        steer = min(max(steer + self._away_from_edges(steer), -most), most)
        damping = base.yaw_damping * min(speed / _DAMPED_MPS, 1.0) ** 2
        steer += damping * (steer - vehicle.wheelbase_m * yaw_rate / moving)
        return min(max(steer, -lock), lock)

    def _away_from_edges(self, steer: float) -> float:
        """The rules look ahead, and would drag the car's side over a corner's inside."""
        guard, change = self._base.edge_guard, 0.0
        for ray, angle in self._beside:
            if guard and (distance := self._memory.ranges[ray]) < _BESIDE_M:
                x, y = self._mount_x_m + distance * math.cos(angle), distance * math.sin(angle)
                # The steering whose arc passes that point with the clearance.
                most = 2 * self._vehicle.wheelbase_m * (abs(y) - guard.clearance_m) / max(x, 1) ** 2
                side = math.copysign(1, angle)
                change -= side * guard.strength * max(side * steer - most, 0.0)
        return change

    def _sees_dead_end(self, ranges: list[float], speed: float) -> bool:
        """The car has no reverse, so it stops short when no ray shows a way on."""
        if self._base.dead_end_m is not None and self._forward:
            needed = self._base.dead_end_m + _CLEARED_M * self._at_dead_end
            needed += speed**2 / (2 * _STOPPING_SHARE * self._vehicle.grip_mps2)
            self._at_dead_end = max(ranges[ray] for ray in self._forward) < needed
            # In a hairpin the way on is to the side.
            self._at_dead_end &= all(ranges[ray] < max(needed, _WIDEST_M) for ray in self._used)
        return self._at_dead_end

    @property
    def explanation(self) -> Explanation | None:
        if self._verdict is None:
            return None
        names = [f"{name} {kind}" for name in INPUTS for kind in SETS]
        rule = self._table[self._verdict.winner]
        text = f"{rule.words} (strength {self._verdict.strength:.2f})"
        return Explanation(
            self._overruled or text,
            dict(zip(names, self._infer.memberships.ravel().tolist(), strict=True)),
        )


def _ray_weights(base: RuleBase, sensors: SensorSettings) -> list[list[tuple[int, float]]]:
    """For each input: the index of each of its rays among the sensor's, and that ray's share."""
    angles, found = sensors.rays.angles_deg, []
    for name, each in zip(INPUTS, base.inputs, strict=True):
        total = float(np.sum([weight for _, weight in each.rays]))
        for angle, _ in each.rays:
            if angle not in angles:
                raise InputError(f"tuning.{name}: sensors.rays.angles_deg has no ray at {angle:g}")
        found.append([(angles.index(angle), weight / total) for angle, weight in each.rays])
    return found
