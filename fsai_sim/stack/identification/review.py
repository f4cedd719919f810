"""Runs the filters over the samples since the last review, and judges what they have learned."""

import math
from typing import Any

import numpy as np

from fsai_sim.stack.identification.steering_lag import fit_lag, fitted_lag_s
from fsai_sim.stack.identification.tyre_filter import (
    GRIP,
    REAR_GRIP,
    REAR_STIFFNESS,
    STIFFNESS,
    UNKNOWNS,
    learn,
)
from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.compiling import inline, kernel

_DOUBT, _SURE = 0.8, 0.012  # it understates the grip by this share of its doubt beyond that
_LEAST = np.array([-1.2, -1.2, -0.7, -0.7, -0.7, -0.4, -0.05, 0.5, -0.1])
_MOST = np.array([0.2, 0.2, 0.7, 0.7, 0.7, 0.4, 0.05, 1.6, 0.1])
# For the unknowns, then the steering's lag and rate, and whether the wheels slip.
_WORTH_TELLING = np.array(
    [0.005, 0.005, 0.03, 0.03, math.inf, 0.015, math.inf, 0.01, 0.002, 0.01, 0.02, 0.5]
)
_SLIPPED_S = 0.2


@kernel
def review(car: VehicleLimits, samples: Any, state: Any) -> bool:
    """Learns from the samples. Returns whether that is worth telling, and so has been shown."""
    memories, fits, pending, mean, covariance, shown = state
    memory, outputs, rows = memories[0], np.empty((2 * UNKNOWNS + 1, 5)), np.empty((5, len(shown)))
    for now in samples:
        now.dt, memory.time_s = now.time_s - memory.time_s, now.time_s
        now.yaw_acceleration, memory.gyro = (now.gyro - memory.gyro) / now.dt, now.gyro
        if now.dt > 0:
            for wheel in range(4):
                now.rims[wheel] /= memory.rpm_per_mps
            if not math.isnan(now.request):
                request = min(max(now.request, -memory.lock), memory.lock)
                fit_lag(fits[0], pending, request, now.steer, now.dt)
                _follow_pedals(memory, now, car.chassis.braking)
            memory.slipped_s += now.dt * learn(car, now, mean, covariance, outputs, rows)
    values, is_news = rows[0], False
    for i in range(UNKNOWNS):
        values[i] = mean[i] = min(max(mean[i], _LEAST[i]), _MOST[i])
    # Only the peak is understated. A car that is stiffer than its model turns inside its line.
    for axle in range(2):
        doubt = _DOUBT * max(math.sqrt(covariance[GRIP + axle, GRIP + axle]) - _SURE, 0.0)
        values[GRIP + axle] -= doubt
        values[STIFFNESS + axle] += doubt
    # The rear seldom reaches its limit, and to be wrong about it is to spin.
    unproven = max(values[REAR_GRIP] - values[GRIP], 0.0)
    values[REAR_GRIP] -= unproven
    values[REAR_STIFFNESS] += unproven
    values[UNKNOWNS], values[UNKNOWNS + 1] = fitted_lag_s(fits[0]), fits[0].rate
    values[UNKNOWNS + 2] = memory.slipped_s > _SLIPPED_S
    for i in range(len(shown)):
        is_news |= abs(values[i] - shown[i]) > _WORTH_TELLING[i]
    for i in range(len(shown) * is_news):
        shown[i] = values[i]
    return is_news


@inline
def _follow_pedals(memory: Any, now: Any, braking: float) -> None:
    now.brake = min(max(now.brake, 0.0), 1.0)
    now.throttle = 0.0 if now.brake else min(max(now.throttle, 0.0), 1.0)
    change = now.throttle * memory.drive - now.brake * braking - memory.push
    memory.push += change * now.dt / (now.dt + memory.answer_s)
    now.pedal_change = abs(change)
