"""The trajectory ahead of the car: moved on in time, and improved by one solve a step."""

import math
from bisect import bisect_left

import numpy as np

from fsai_sim.stack.boundaries import Boundaries
from fsai_sim.stack.speed_profile import Line
from fsai_sim.stack.tracking.mpc.model import PUSH, RATE, STATES, STEER, VX, YAW, YAW_RATE, X, Y
from fsai_sim.stack.tracking.mpc.qp import MIN_SPEED_MPS, Aim, Prediction, QpSolver, sample
from fsai_sim.stack.tracking.mpc.tuning import MpcTuning
from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats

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
        self._starts, self._warm = self._times[:-1].tolist(), False
        aim = Aim(*[0.0] * len(Aim._fields))
        self._solver = QpSolver(car, line, boundaries, aim, self.plan)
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
            guess = Prediction(steps, *_seeded(car, line, aim, steps, state))
        pending = (coming - state[STEER]) / steps[0]
        guess.controls[0, RATE] = min(max(pending, -car.steer_rate), car.steer_rate)
        self._warm = self._solver.improve(car, line, boundaries, aim, guess, self._max_iterations)
        if self._warm:
            self.plan, self.solved_at = guess, time_s

    def demand(self, time_s: float, period_s: float) -> tuple[float, float]:
        """The steering request and the push that the plan has for the coming period."""
        age, starts, (steps, states, controls) = time_s - self.solved_at, self._starts, self.plan
        reached_s = age + starts[1] + period_s
        k = bisect_left(starts, reached_s) - 1
        before, after = states.item(k, STEER), states.item(k + 1, STEER)
        steer = before + min((reached_s - starts[k]) / steps.item(k), 1.0) * (after - before)
        return steer, controls.item(bisect_left(starts, age + period_s / 2) - 1, PUSH)


@kernel
def _shifted(plan: Prediction, times: Floats, age: float, state: Floats) -> tuple[Floats, Floats]:
    states, controls = np.empty(plan.states.shape), np.empty(plan.controls.shape)
    stages = len(plan.steps)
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


def _seeded(
    car: VehicleLimits, line: Line, aim: Aim, steps: Floats, state: Floats
) -> tuple[Floats, Floats]:
    """A first guess: beside the line, as far from it as the car is."""
    states, controls = np.zeros((len(steps) + 1, STATES)), np.zeros((len(steps), 2))
    station, states[0] = aim.station, state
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
