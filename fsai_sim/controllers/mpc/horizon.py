"""The trajectory ahead of the car: moved on in time, and improved by one solve a step."""

import math
from typing import Any

import daqp
import numpy as np

from fsai_sim.clock import TICK_S
from fsai_sim.controllers.mpc.model import PUSH, RATE, STATES, STEER, VX, YAW, YAW_RATE, X, Y
from fsai_sim.controllers.mpc.problem import (
    MIN_SPEED_MPS,
    Aim,
    Programme,
    Trajectory,
    build_programme,
    sample,
)
from fsai_sim.controllers.mpc.tuning import MpcTuning
from fsai_sim.geometry import Floats
from fsai_sim.jit import compiled_for, kernel
from fsai_sim.planning.abilities import Abilities
from fsai_sim.planning.fences import Fences
from fsai_sim.planning.speed_profile import Line

_ASTRAY_M, _ASTRAY_RAD = 4.0, 1.2  # a change this large is far beyond where the slopes hold
_SEED_MPS2 = 3.0


class Horizon:
    def __init__(
        self, car: Abilities, tuning: MpcTuning, delay_s: float, line: Line, fences: Fences
    ) -> None:
        steps = np.array([max(delay_s, TICK_S), *[tuning.stage_s] * (tuning.stages - 1)])
        self.plan = Trajectory(steps, np.zeros((len(steps) + 1, STATES)), np.zeros((len(steps), 2)))
        self.solved_at = -math.inf
        self._car, self._max_iterations = car, tuning.max_iterations
        self._times = np.concatenate([[0], np.cumsum(steps)])
        self._warm = False
        aim = Aim(*[0.0] * len(Aim._fields))
        self._build = compiled_for(build_programme, car, line, fences, aim, self.plan)
        self._seeded = compiled_for(_seeded, car, line, aim, steps, self.plan.states[0])
        self._shifted = compiled_for(_shifted, self.plan, self._times, 0.0, self.plan.states[0])

    def solve(
        self, time_s: float, state: Floats, request: float, line: Line, fences: Fences, aim: Aim
    ) -> None:
        """`request` is the last one sent to the steering. On failure the old plan stands."""
        car, steps, age = self._car, self.plan.steps, time_s - self.solved_at
        if self._warm and age < self._times[2] + steps[1]:
            guess = Trajectory(steps, *self._shifted(self.plan, self._times, age, state))
        else:
            guess = Trajectory(steps, *self._seeded(car, line, aim, steps, state))
        pending = (request - state[STEER]) / steps[0]
        guess.controls[0, RATE] = min(max(pending, -car.steer_rate), car.steer_rate)
        programme = self._build(car, line, fences, aim, guess)
        answer, solved = self._answer(programme)
        changes = answer[: guess.controls.size]
        moves = programme.effects @ np.append(changes, 1.0)
        near = (
            np.abs(moves[:, :YAW]).max() < _ASTRAY_M and np.abs(moves[:, YAW]).max() < _ASTRAY_RAD
        )
        self._warm = bool(solved and near)
        if self._warm:
            self.plan = Trajectory(
                steps, guess.states + moves, guess.controls + changes.reshape(-1, 2)
            )
            self.solved_at = time_s

    def demand(self, time_s: float, period_s: float) -> tuple[float, float]:
        """The steering request and the push that the plan has for the coming period."""
        age, times = time_s - self.solved_at, self._times
        steer = np.interp(age + times[1] + period_s, times, self.plan.states[:, STEER])
        stage = np.searchsorted(times[1:-1], age + period_s / 2)
        return float(steer), float(self.plan.controls[stage, PUSH])

    def _answer(self, programme: Programme) -> tuple[Any, bool]:
        answer, _, flag, _ = daqp.solve(*programme[:5], iter_limit=self._max_iterations)
        return answer, flag > 0


@kernel
def _shifted(plan: Trajectory, times: Floats, age: float, state: Floats) -> tuple[Floats, Floats]:
    states, controls, stages = np.empty_like(plan.states), plan.controls.copy(), len(plan.steps)
    for k in range(stages + 1):
        old = min(np.searchsorted(times, times[k] + age, "right") - 1, stages - 1)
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
    states[0] = state
    for k in range(stages):
        controls[k, RATE] = (states[k + 1, STEER] - states[k, STEER]) / plan.steps[k]
    return states, controls


@kernel
def _seeded(
    car: Abilities, line: Line, aim: Aim, steps: Floats, state: Floats
) -> tuple[Floats, Floats]:
    """A first guess: beside the line, as far from it as the car is."""
    states, controls = np.zeros((len(steps) + 1, STATES)), np.zeros((len(steps), 2))
    states[0], station = state, aim.station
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
