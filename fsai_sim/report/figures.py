"""What a report works out from a run's telemetry."""

from typing import Any

import numpy as np

from fsai_sim.race.run_folder import have_the_same_cones
from fsai_sim.report.model import Run
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.actuators import limits_of, torque_caps_of
from fsai_sim.vehicle.parameters import GRAVITY
from fsai_sim.vehicle.vcu_codes import State

_NEARLY = 0.995
_AT_THE_GRIP = 0.9
_MOVING_MPS = 1.0
_MOST_POINTS = 30_000
_FOR_LIMITS = {"vcu_state", "vx", "ax", "ay", "steer", "throttle", "brake"}


def seconds_at_limits(run: Run) -> dict[str, float]:
    """While the car drives. Empty where the run lacks what it takes."""
    rows = run.telemetry
    if run.config is None or not rows.keys() >= _FOR_LIMITS:
        return {}
    car = run.config.vehicle
    limits, wheel_speed = limits_of(car), rows["vx"] / car.wheel_radius_m
    caps = torque_caps_of(car)
    allowed = np.where(wheel_speed[:, None] > caps[:, 0], caps[:, 1], np.inf).min(axis=1)
    allowed = np.minimum(allowed, limits.axle_power / np.maximum(wheel_speed, 1e-6))
    capped = (rows["throttle"] * limits.axle_torque > allowed) & (allowed > 0)
    grip = car.tyre.D * (GRAVITY + car.downforce_kg_per_m * rows["vx"] ** 2 / car.mass_kg)
    turned = np.abs(np.diff(rows["steer"], prepend=rows["steer"][0]))
    ticks = np.diff(rows["t"], prepend=rows["t"][0] - TICK_S) / TICK_S  # a long race has fewer rows
    reached = {
        "steering lock": np.abs(rows["steer"]) >= _NEARLY * limits.max_steer,
        "steering rate": turned >= _NEARLY * limits.steer_per_tick * ticks,
        "full torque": (rows["throttle"] >= _NEARLY) & (allowed >= limits.axle_torque),
        "torque cap by speed": capped,
        "top speed": (rows["throttle"] > 0) & (allowed == 0),
        "full brake": rows["brake"] >= _NEARLY,
        "90 % of the grip": np.hypot(rows["ax"], rows["ay"]) >= _AT_THE_GRIP * grip,
    }
    driving = rows["vcu_state"] == State.DRIVING
    return {
        name: round(TICK_S * float(ticks[at & driving].sum()), 2) for name, at in reached.items()
    }


def moves_off_s(run: Run) -> float:
    """When the car first drives. Without that, when its record begins."""
    times = run.telemetry.get("t", np.zeros(1))
    return float(times[np.argmax(run.telemetry.get("vx", 0 * times) > _MOVING_MPS)])


def share_a_track(first: Run, second: Run) -> bool:
    if first.track is None or second.track is None:
        return False
    if first.track is second.track or not len(first.track.cones):
        return first.track is second.track
    return have_the_same_cones(first.track, second.track)


def time_lost(run: Run, against: Run) -> tuple[Floats, Floats] | None:
    """Distances, and the seconds that `run` has lost by each since the timing line."""
    timed = [_timed_part(each) for each in (run, against)]
    if timed[0] is None or timed[1] is None or not share_a_track(run, against):
        return None
    (own_m, own_s), (other_m, other_s) = timed[0], timed[1]
    first, last = max(own_m[0], other_m[0]), min(own_m[-1], other_m[-1])
    metres = np.arange(first, last, max(0.5, (last - first) / _MOST_POINTS))
    lost = np.interp(metres, own_m, own_s) - np.interp(metres, other_m, other_s)
    return (metres, lost - lost[0]) if len(metres) else None


def _timed_part(run: Run) -> Any:
    rows = run.telemetry
    if not {"progress", "lap"} <= rows.keys() or not np.any(rows["lap"] > 0):
        return None
    timed = rows["lap"] > 0
    laps = len(run.outcome["lap_times_s"]) if run.outcome else 0
    if run.outcome and laps and (laps >= rows["lap"].max() or run.is_foreign):
        timed &= rows["t"] <= rows["t"][timed][0] + sum(run.outcome["lap_times_s"])
    furthest, first = np.unique(np.maximum.accumulate(rows["progress"][timed]), return_index=True)
    return furthest, rows["t"][timed][first]
