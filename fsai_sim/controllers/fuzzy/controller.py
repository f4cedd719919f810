"""Drives from its rays, its own speed and its yaw rate alone."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import asdict

from fsai_sim.controllers.fuzzy.body_guard import NOWHERE_M, SCANS_KEPT, WAYS_ON
from fsai_sim.controllers.fuzzy.driving import OVERRULES, RAY, decide
from fsai_sim.controllers.fuzzy.inference import tables_of
from fsai_sim.controllers.fuzzy.rule_base import (
    INPUTS,
    SETS,
    BodyGuard,
    MadeFor,
    RuleBase,
    load_rule_base,
)
from fsai_sim.controllers.protocol import LANE_MISSIONS, Briefing, Explanation, Observation
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.errors import InputError
from fsai_sim.support.records import record_of
from fsai_sim.support.settings import Tree, to_tree
from fsai_sim.vehicle.command import Command, braking_to_stop
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.steady_pedals import SteadyPedals

_FORWARD_DEG = 45
_COAST = 0.15  # of a pedal's travel
_ONE_AXLE_SHARE = 0.4  # of the car's grip, that one driven axle can put down
_GUARD_LAG_S = 0.02  # the body guard picks among a few arcs, and would shake the rack between them
_NO_GUARD = dict.fromkeys(BodyGuard.__struct_fields__, 0.0)
_MEMBERSHIPS = [f"{name} {kind}" for name in INPUTS for kind in SETS]


class FuzzyController:
    maps = ("perceived",)
    missions = LANE_MISSIONS

    @staticmethod
    def complete_tuning(tuning: Mapping[str, Any], sensors: SensorSettings) -> Tree:
        base = load_rule_base(tuning)
        _rays_of(base, sensors)
        return to_tree(base)

    def reset(self, briefing: Briefing) -> None:
        base, self._vehicle = load_rule_base(briefing.tuning), briefing.vehicle
        self._tables, self._words = tables_of(base), [rule.words for rule in base.table]
        self._rays = _rays_of(base, briefing.sensors)
        self._memory = record_of(
            scans=0, walled_in=0, lane_ahead_m=0, mean_steer=0, strength=0, winner=-1, overrule=0
        )
        units = np.array([(*each.unit, each.far) for each in base.inputs], float)
        guards = np.full((SCANS_KEPT, len(self._rays), 2), NOWHERE_M), np.zeros(WAYS_ON)
        constants = _constants_of(base, briefing)
        self._held = constants, self._tables, units, self._rays, self._memory, *guards
        self._decide = compiled_for(decide, self._held, np.zeros(0), 0.0, 0.0)
        self._pedals = SteadyPedals(_COAST, briefing.period_s) if base.steady_pedals else None
        lag_s = _GUARD_LAG_S if base.body_guard else 0.0
        self._steer, self._kept_share = 0.0, lag_s / (lag_s + briefing.period_s)

    def step(self, observation: Observation) -> Command:
        ranges = np.ascontiguousarray(observation.rays.ranges, float)
        if len(ranges) != len(self._rays):
            raise ValueError(f"it got {len(ranges)} rays, and sensors.rays has {len(self._rays)}")
        _, speed, _, yaw_rate = observation.odometry
        steer, drive = self._decide(self._held, ranges, speed, yaw_rate)
        steer = self._steer = steer + self._kept_share * (self._steer - steer)
        if observation.chequered_flag:
            drive = min(drive, -braking_to_stop(self._vehicle, steer, max(speed, 0.0)))
        if self._pedals:
            return Command(steer, *self._pedals.follow(drive))
        return Command(steer, max(drive, 0.0), max(-drive, 0.0))

    @property
    def explanation(self) -> Explanation | None:
        *_, strength, winner, overrule = self._memory.item()
        if winner < 0:
            return None
        return Explanation(
            OVERRULES[int(overrule)] or f"{self._words[int(winner)]} (strength {strength:.2f})",
            dict(zip(_MEMBERSHIPS, self._tables.memberships.ravel().tolist(), strict=True)),
        )


def _constants_of(base: RuleBase, briefing: Briefing) -> Any:
    """The car, and the rule base's numbers. A limit that is off is infinite."""
    vehicle, guard = briefing.vehicle, base.edge_guard
    keys = {key: math.inf if value is None else value for key, value in asdict(base).items()}
    del keys["edge_guard"], keys["body_guard"], keys["made_for"]
    body_guard = asdict(base.body_guard) if base.body_guard else dict(_NO_GUARD)
    body_guard["lead_s"] += vehicle.steering.delay_s + vehicle.steering.lag_s + _GUARD_LAG_S
    if base.made_for:
        overhang_m = vehicle.body.nose_m - briefing.sensors.rays.mount_x_m
        keys["dead_end_m"] += overhang_m - base.made_for.overhang_m
    return record_of(
        **{key: value for key, value in keys.items() if isinstance(value, float | int)},
        **{f"guard_{key}": value for key, value in body_guard.items()},
        **_scales(base.made_for, vehicle),
        period_s=briefing.period_s,
        ray_delay_s=briefing.sensors.rays.delay_s,
        nose_m=vehicle.body.nose_m,
        half_width_m=vehicle.body.width_m / 2,
        is_straight=briefing.mission == "acceleration",
        mount_x_m=briefing.sensors.rays.mount_x_m,
        wheelbase=vehicle.wheelbase_m,
        lock=vehicle.max_steer_rad,
        grip=vehicle.grip_mps2,
        brakes=vehicle.brakes.deceleration_mps2,
        edge_clearance_m=guard.clearance_m if guard else 0,
        edge_strength=guard.strength if guard else 0,
    )


def _scales(made_for: MadeFor | None, car: Vehicle) -> dict[str, float]:
    """With k times the grip, a car takes a line √k times as fast, with k times the force."""
    speed = throttle = brake = 1.0
    full_steer = car.max_steer_rad
    if made_for:
        grip, drive = car.grip_mps2 / made_for.grip_mps2, car.drive
        wanted = grip * made_for.throttle_mps2
        if drive.axle_count == 1:
            wanted = min(wanted, _ONE_AXLE_SHARE * car.grip_mps2)
        force = drive.axle_count * drive.axle_torque_nm / car.wheel_radius_m
        speed, throttle = math.sqrt(grip), wanted * car.mass_kg / max(force, 1.0)
        brake = grip * made_for.brake_mps2 / car.brakes.deceleration_mps2
        full_steer = math.atan(car.wheelbase_m / made_for.turning_radius_m)
    return {
        "speed_scale": speed,
        "throttle_scale": throttle,
        "brake_scale": brake,
        "full_steer": full_steer,
    }


def _rays_of(base: RuleBase, sensors: SensorSettings) -> Any:
    """A record of `RAY` for each of the sensor's rays."""
    angles = sensors.rays.angles_deg
    rays = np.zeros(len(angles), RAY)
    rays["cos"], rays["sin"] = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    rays["remembered"], rays["is_forward"] = math.inf, np.abs(angles) < _FORWARD_DEG
    for column, (name, each) in enumerate(zip(INPUTS, base.inputs, strict=True)):
        total = sum(weight for _, weight in each.rays)
        for angle, weight in each.rays:
            if angle not in angles:
                raise InputError(f"tuning.{name}: sensors.rays.angles_deg has no ray at {angle:g}")
            rays["shares"][angles.index(angle), column] += weight / total
            rays["is_used"][angles.index(angle)] = True
    return rays
