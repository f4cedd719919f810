"""The trajectory ahead of the car: moved on in time, and improved by one solve a step."""

import math
from typing import Any

import daqp
import numpy as np

from fsai_sim.stack.boundaries import Boundaries
from fsai_sim.stack.speed_profile import Line
from fsai_sim.stack.tracking.mpc.model import PUSH, RATE, STATES, STEER, VX, YAW, YAW_RATE, X, Y
from fsai_sim.stack.tracking.mpc.qp import (
    MIN_SPEED_MPS,
    QP,
    Aim,
    Prediction,
    QpBuilder,
    sample,
)
from fsai_sim.stack.tracking.mpc.tuning import MpcTuning
from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats

_ASTRAY_M, _ASTRAY_RAD = 4.0, 1.2  # a change this large is far beyond where the slopes hold
_SEED_MPS2 = 3.0


class Horizon:
    def __init__(
        self,
        car: VehicleLimits,
        tuning: MpcTuning,
        delay_s: float,
        line: Line,
        boundaries: Boundaries,
    ) -> None:
        steps = np.array([max(delay_s, TICK_S), *[tuning.stage_s] * (tuning.stages - 1)])
        self.plan = Prediction(steps, np.zeros((len(steps) + 1, STATES)), np.zeros((len(steps), 2)))
        self.solved_at = -math.inf
        self.car, self._max_iterations = car, tuning.max_iterations
        self._times = np.concatenate([[0], np.cumsum(steps)])
        self._warm = False
        aim = Aim(*[0.0] * len(Aim._fields))
        self._build = QpBuilder(car, line, boundaries, aim, self.plan).build
        self._seeded = compiled_for(_seeded, car, line, aim, steps, self.plan.states[0])
        self._shifted = compiled_for(_shifted, self.plan, self._times, 0.0, self.plan.states[0])

    def solve(
        self,
        time_s: float,
        state: Floats,
        coming: float,
        line: Line,
        boundaries: Boundaries,
        aim: Aim,
    ) -> None:
        """`coming` is the steering's angle after its delay. On failure the old plan stands."""
        car, steps, age = self.car, self.plan.steps, time_s - self.solved_at
        if self._warm and age < self._times[2] + steps[1]:
            guess = Prediction(steps, *self._shifted(self.plan, self._times, age, state))
        else:
            guess = Prediction(steps, *self._seeded(car, line, aim, steps, state))
        pending = (coming - state[STEER]) / steps[0]
        guess.controls[0, RATE] = min(max(pending, -car.steer_rate), car.steer_rate)
        qp = self._build(car, line, boundaries, aim, guess)
        answer, solved = self._answer(qp)
        changes = answer[: guess.controls.size]
        moves = qp.effects @ np.append(changes, 1.0)
        near = (
            np.abs(moves[:, :YAW]).max() < _ASTRAY_M and np.abs(moves[:, YAW]).max() < _ASTRAY_RAD
        )
        self._warm = bool(solved and near)
        if self._warm:
            self.plan = Prediction(
                steps, guess.states + moves, guess.controls + changes.reshape(-1, 2)
            )
            self.solved_at = time_s

    def demand(self, time_s: float, period_s: float) -> tuple[float, float]:
        """The steering request and the push that the plan has for the coming period."""
        age, times = time_s - self.solved_at, self._times
        steer = np.interp(age + times[1] + period_s, times, self.plan.states[:, STEER])
        stage = np.searchsorted(times[1:-1], age + period_s / 2)
        return float(steer), float(self.plan.controls[stage, PUSH])

    def _answer(self, qp: QP) -> tuple[Any, bool]:
        answer, _, flag, _ = daqp.solve(*qp[:5], iter_limit=self._max_iterations)
        return answer, flag > 0


@kernel
def _shifted(plan: Prediction, times: Floats, age: float, state: Floats) -> tuple[Floats, Floats]:
    states, controls, stages = (
        np.empty(plan.states.shape),
        np.empty(plan.controls.shape),
        len(plan.steps),
    )
    old = 0
    for k in range(stages + 1):
        while old < stages - 1 and times[old + 1] <= times[k] + age:
            old += 1
        share = (times[k] + age - times[old]) / plan.steps[old]
        for row in range(STATES):
            before, after = plan.states[old, row], plan.states[old + 1, row]
            states[k, row] = before + (share if row <= YAW else min(share, 1.0)) * (after - before)
        if k < stages:
            controls[k, PUSH] = plan.controls[old, PUSH]
            later = plan.controls[min(old + 1, stages - 1), PUSH]
            controls[k, PUSH] += min(share, 1.0) * (later - controls[k, PUSH])
    turns = round((state[YAW] - states[0, YAW]) / math.tau)
    for k in range(stages + 1):
        states[k, YAW] += turns * math.tau
        states[k, VX] = max(states[k, VX], MIN_SPEED_MPS / 2)
    for row in range(STATES):
        states[0, row] = state[row]
    for k in range(stages):
        controls[k, RATE] = (states[k + 1, STEER] - states[k, STEER]) / plan.steps[k]
    return states, controls


@kernel
def _seeded(
    car: VehicleLimits, line: Line, aim: Aim, steps: Floats, state: Floats
) -> tuple[Floats, Floats]:
    """A first guess: beside the line, as far from it as the car is."""
    states, controls = np.zeros((len(steps) + 1, STATES)), np.zeros((len(steps), 2))
    station = aim.station
    for row in range(STATES):
        states[0, row] = state[row]
    first_x, first_y = sample(line, aim, station)[:2]
    for k in range(len(steps)):
        station += states[k, VX] * steps[k]
        x, y, heading, curvature, wanted, _ = sample(line, aim, station)
        push = min(max((wanted - states[k, VX]) / steps[k], -_SEED_MPS2), _SEED_MPS2)
        speed, z = states[k, VX] + push * steps[k], states[k + 1]
        z[X], z[Y], z[VX] = x + state[X] - first_x, y + state[Y] - first_y, speed
        z[YAW] = states[k, YAW] + (heading - states[k, YAW] + math.pi) % math.tau - math.pi
        z[YAW_RATE], z[STEER] = speed * curvature, math.atan(car.wheelbase * curvature)
        controls[k, RATE], controls[k, PUSH] = (z[STEER] - states[k, STEER]) / steps[k], push
    return states, controls
