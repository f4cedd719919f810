"""Drives from its rays and its own speed alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fsai_sim.controllers.fuzzy.inference import Inference, Verdict
from fsai_sim.controllers.fuzzy.rule_base import INPUTS, SETS, RuleBase, load_rule_base
from fsai_sim.controllers.protocol import LANE_MISSIONS, Briefing, Explanation, Observation
from fsai_sim.sensors.settings import SensorSettings
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Tree, to_tree
from fsai_sim.vehicle.command import Command, braking_to_stop

_FORWARD_DEG = 45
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
        self._infer, self._table = Inference(base), base.table
        self._verdict: Verdict | None = None
        self._at_dead_end = False

    def step(self, observation: Observation) -> Command:
        base, ranges = self._base, observation.rays.ranges.tolist()
        speed = max(observation.odometry.vx, 0.0)
        inputs = []
        for each, weights in zip(base.inputs, self._weights, strict=True):
            unit = each.unit[0] + each.unit[1] * speed + each.unit[2] * speed**2
            inputs.append(sum(share * min(ranges[ray] / unit, each.far) for ray, share in weights))
        verdict = self._verdict = self._infer(*inputs)

        steer = base.steer_gain * verdict.steer
        if base.steer_halved_at_mps:
            steer /= 1 + (speed / base.steer_halved_at_mps) ** 2
        steer = min(max(steer, -1.0), 1.0) * self._vehicle.max_steer_rad
        drive = min(max(base.drive_gain * verdict.drive, -1.0), 1.0)
        if self._sees_dead_end(ranges, speed):
            return Command(0.0, 0.0, 1.0)
        if observation.chequered_flag:
            drive = min(drive, -braking_to_stop(self._vehicle, steer, speed))
        return Command(steer, max(drive, 0.0), max(-drive, 0.0))

    def _sees_dead_end(self, ranges: list[float], speed: float) -> bool:
        """The car has no reverse, so it stops short when no forward ray shows a way on."""
        if self._base.dead_end_m is not None and self._forward:
            needed = self._base.dead_end_m + _CLEARED_M * self._at_dead_end
            needed += speed**2 / (2 * _STOPPING_SHARE * self._vehicle.grip_mps2)
            self._at_dead_end = max(ranges[ray] for ray in self._forward) < needed
        return self._at_dead_end

    @property
    def explanation(self) -> Explanation | None:
        if self._verdict is None:
            return None
        names = [f"{name} {kind}" for name in INPUTS for kind in SETS]
        rule = self._table[self._verdict.winner]
        text = f"{rule.words} (strength {self._verdict.strength:.2f})"
        return Explanation(
            "dead end: stop" if self._at_dead_end else text,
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
