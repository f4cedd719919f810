"""One quadratic programme: the changes to a guessed trajectory that follow the line best.

Its unknowns are the change in each stage's two controls, then a slack for each stage's clearance
and one for its slip. The states are eliminated, stage by stage.

Few constraints ever bind, and the solver's time grows with all that it is given. So it gets only
those near which the guess lies, and then any that its answer breaks, until that breaks none.
"""

import math
from typing import NamedTuple

import daqp
import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.boundaries import GAPS, Boundaries, measure_gaps
from fsai_sim.stack.speed_profile import Line
from fsai_sim.stack.tracking.mpc.model import (
    PUSH,
    RATE,
    STATES,
    STEER,
    VX,
    VY,
    YAW,
    YAW_RATE,
    X,
    Y,
    linearise,
)
from fsai_sim.stack.vehicle_limits import VehicleLimits, most_drive, most_push
from fsai_sim.support.compiling import compiled_for, inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.locate import locate
from fsai_sim.vehicle.parameters import GRAVITY

MIN_SPEED_MPS = 1.0  # the model is not smooth at rest
_UNBOUNDED, _HARD = 1e30, -1
_NEARLY_BINDING, _TOLERANCE = 0.005, 1e-6  # metres or radians
_ASTRAY_M, _ASTRAY_RAD = 4.0, 1.2  # a change this large is far beyond where the slopes hold
# Each error is weighed by one over the size at which it matters.
_COURSE, _TOO_FAST, _YAW_RATE = 1 / 0.15, 1 / 0.25, 1 / 0.3
_RATE, _RATE_CHANGE, _PUSH_CHANGE = 1 / 1.2, 1 / 0.6, 1 / 3.0
_RATE_STEP, _PUSH_STEP = 1 / 0.8, 1 / 3.0  # from the guess, near which the slopes hold
_GAP, _SLIP, _LAST_STAGE = 1 / 0.009, 1 / 0.006, 2.0
_NEAR_M, _SLIPPING_MPS = 0.7, 2.5
_ROLLING_S = 0.2
# The tyres are far from linear, so a solve changes the push, and regains clearance, only so far.
_TRUSTED_PUSH, _REGAINED_M = 1.0, 0.06
_FAR_TOO_SLOW_MPS = 0.7  # a larger shortfall would have it weave in search of speed


class Aim(NamedTuple):
    station: float
    pace: float  # of the line's speeds
    top_speed: float
    slowing: float  # m/s², at which the top speed falls with distance
    clearance: float
    looseness: float  # the distance from the line that matters
    shortfall: float  # and the lack of speed
    last_push: float


class Prediction(NamedTuple):
    steps: Floats  # seconds; the first is the steering's delay, in which its rate is settled
    states: Floats
    controls: Floats


class Constraints(NamedTuple):
    """Each row, times the controls' changes and a last 1, plus its slack, is at least zero."""

    rows: Floats
    slacks: Indices  # which one each row has, or _HARD
    is_given: NDArray[np.bool_]  # to the solver


class QpSolver:
    """For arguments of the types that it was made with. Its kernels compile side by side."""

    def __init__(
        self, car: VehicleLimits, line: Line, boundaries: Boundaries, aim: Aim, guess: Prediction
    ) -> None:
        matrix, effects = np.zeros((2, 2)), np.zeros((2, 2, 2))
        constraints = Constraints(matrix, np.zeros(2, np.intp), np.zeros(2, bool))
        self._of_states = compiled_for(_state_terms, car, line, boundaries, aim, guess, effects)
        self._condense = compiled_for(_condense, car, guess)
        self._assemble = compiled_for(_assemble, car, aim, guess, matrix, constraints)
        self._apply = compiled_for(_apply, guess, effects, constraints, np.zeros(2))

    def improve(
        self,
        car: VehicleLimits,
        line: Line,
        boundaries: Boundaries,
        aim: Aim,
        guess: Prediction,
        max_iterations: int,
    ) -> bool:
        """Changes the guess in place. If it returns False, what is left is of no use."""
        effects = self._condense(car, guess)
        errors, constraints = self._of_states(car, line, boundaries, aim, guess, effects)
        squares, is_complete, is_near = errors.T @ errors, False, False
        while not is_complete:
            qp = self._assemble(car, aim, guess, squares, constraints)
            answer, _, flag, _ = daqp.solve(*qp, iter_limit=max_iterations)
            if flag <= 0:
                return False
            is_complete, is_near = self._apply(guess, effects, constraints, answer)
        return is_near


@kernel
def _state_terms(
    car: VehicleLimits,
    line: Line,
    boundaries: Boundaries,
    aim: Aim,
    guess: Prediction,
    effects: Floats,
) -> tuple[Floats, Constraints]:
    """The weighed errors, as rows like those of the constraints."""
    stages, limits = len(guess.steps), car.limits
    errors, error = np.empty((3 * stages + 1, 2 * stages + 1)), 0
    rows, count = np.empty(((GAPS + 6) * stages, 2 * stages + 1)), 0
    slacks, gaps, station = np.empty(len(rows), np.intp), np.empty((GAPS, 4)), aim.station
    for k in range(1, stages + 1):
        z, effect = guess.states[k], effects[k]
        station = locate(line.route, z[X], z[Y], station)[0]
        x, y, heading, curvature, speed, gate = sample(line, aim, station)
        cos, sin, vx = math.cos(heading), math.sin(heading), max(z[VX], MIN_SPEED_MPS)
        fall = min(sample(line, aim, station + 1.0)[4] - speed, 0.0)
        speed *= vx / math.hypot(vx, z[VY])  # the line's is along the path, not the body
        weight = _LAST_STAGE if k == stages else 1.0

        off = cos * (z[Y] - y) - sin * (z[X] - x)
        _mix(effect, off, (X, Y, X), (-sin, cos, 0.0), weight / aim.looseness, errors[error])
        course = (z[YAW] + z[VY] / vx - heading + math.pi) % math.tau - math.pi
        _mix(effect, course, (YAW, VY, X), (1.0, 1 / vx, 0.0), weight * _COURSE, errors[error + 1])
        fall *= z[VX] > speed - 1.0
        hurry = weight * (_TOO_FAST if z[VX] > speed else 1 / aim.shortfall)
        slopes = 1.0, -fall * cos, -fall * sin
        excess = max(z[VX] - speed, -_FAR_TOO_SLOW_MPS)
        _mix(effect, excess, (VX, X, Y), slopes, hurry, errors[error + 2])
        if k == stages:
            turning, slopes = z[YAW_RATE] - vx * curvature, (1.0, -curvature, 0.0)
            _mix(effect, turning, (YAW_RATE, VX, X), slopes, _YAW_RATE, errors[error + 3])
        error += 3
        if k == 1:
            continue

        for side in (1.0, -1.0):
            spare = side * limits.steer_gain * limits.max_steer + limits.steer_offset - z[STEER]
            _mix(effect, spare, (STEER, X, X), (-1.0, 0.0, 0.0), side, rows[count])
            slacks[count], count = _HARD, count + 1
        measure_gaps(boundaries, gate, car.body, z[X], z[Y], z[YAW], gaps)
        for gap in gaps:
            if gap[0] < aim.clearance + _NEAR_M:
                spare = max(gap[0] - aim.clearance, -_REGAINED_M)
                _mix(effect, spare, (X, Y, YAW), (gap[1], gap[2], gap[3]), 1.0, rows[count])
                slacks[count], count = k - 1, count + 1
        if z[VX] > _SLIPPING_MPS:
            front, rear = car.most_slips
            for lever, steer, most in ((car.wheelbase, 1.0, front), (0.0, 0.0, rear)):
                drift = (z[VY] + lever * z[YAW_RATE]) / vx
                slip, by_drift = math.atan(drift) - steer * z[STEER], 1 / (vx * (1 + drift**2))
                for side in (1.0, -1.0):
                    if side * slip > -0.2 * most:
                        spare = side * most - slip
                        slopes = -by_drift, -lever * by_drift, steer
                        _mix(effect, spare, (VY, YAW_RATE, STEER), slopes, side, rows[count])
                        slacks[count], count = stages + k - 1, count + 1
    is_given = np.empty(count, np.bool_)
    for i in range(count):  # DAQP needs at least one
        is_given[i] = i == 0 or rows[i, 2 * stages] < _NEARLY_BINDING
    return errors, Constraints(rows[:count], slacks, is_given)


@kernel
def _assemble(
    car: VehicleLimits, aim: Aim, guess: Prediction, squares: Floats, constraints: Constraints
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """DAQP's Hessian, gradient and rows, and the bounds on the unknowns and then on the rows."""
    (every_row, slacks, is_given), stages = constraints, len(guess.steps)
    controls = unknowns = 2 * stages
    columns, count = np.zeros(2 * stages, np.intp), 0  # of each slack that is in use
    for i in range(len(is_given)):
        count += is_given[i]
        if is_given[i] and slacks[i] != _HARD and not columns[slacks[i]]:
            columns[slacks[i]], unknowns = unknowns, unknowns + 1
    hessian, gradient = np.zeros((unknowns, unknowns)), np.zeros(unknowns)
    rows, upper, lower = (
        np.zeros((count, unknowns)),
        np.zeros(unknowns + count),
        np.zeros(unknowns + count),
    )
    for i in range(len(upper)):
        upper[i], lower[i] = _UNBOUNDED, -_UNBOUNDED
    for i in range(controls):
        gradient[i] = squares[controls, i]
        for j in range(controls):
            hessian[i, j] = squares[i, j]
    row = 0
    for i in range(len(is_given)):
        if is_given[i]:
            for j in range(controls):
                rows[row, j] = every_row[i, j]
            if slacks[i] != _HARD:
                slack, weight = columns[slacks[i]], _GAP if slacks[i] < stages else _SLIP
                rows[row, slack], hessian[slack, slack] = 1.0, weight**2
            lower[unknowns + row], row = -every_row[i, controls], row + 1
    _weigh_controls(aim, guess, hessian, gradient)
    _bound_controls(car, guess, upper, lower)
    return hessian, gradient, rows, upper, lower


@kernel
def _apply(
    guess: Prediction, effects: Floats, constraints: Constraints, changes: Floats
) -> tuple[bool, bool]:
    """Whether the changes break no constraint, and so were made, and whether they are small."""
    (rows, _, is_given), is_complete, is_near = constraints, True, True
    for i in range(len(rows)):
        if not is_given[i] and _value(rows[i], changes) < -_TOLERANCE:
            is_given[i], is_complete = True, False
    if not is_complete:
        return False, False
    for k in range(len(effects)):
        for row in range(STATES):
            move = _value(effects[k, row], changes)
            guess.states[k, row] += move
            is_near &= row > YAW or abs(move) < (_ASTRAY_RAD if row == YAW else _ASTRAY_M)
    for i in range(guess.controls.size):
        guess.controls[i // 2, i % 2] += changes[i]
    return True, is_near


@inline
def _value(row: Floats, changes: Floats) -> float:
    total = row[len(row) - 1]
    for column in range(len(row) - 1):
        total += row[column] * changes[column]
    return float(total)


@inline
def sample(line: Line, aim: Aim, station: float) -> tuple[float, float, float, float, float, int]:
    """The line's x, y, heading and curvature, the speed to aim for, and the lane's gate."""
    route, count = line.route, len(line.speeds)
    index = station / route.spacing
    index = index if route.closed else min(max(index, 0.0), count - 1.000001)
    share, a = index % 1.0, math.floor(index) % count
    b = (a + 1) % count
    turn = (line.headings[b] - line.headings[a] + math.pi) % math.tau - math.pi
    speed = aim.pace * (line.speeds[a] + share * (line.speeds[b] - line.speeds[a]))
    top = math.sqrt(max(aim.top_speed**2 - 2 * aim.slowing * (station - aim.station), 0.0))
    return (
        route.points[a, 0] + share * (route.points[b, 0] - route.points[a, 0]),
        route.points[a, 1] + share * (route.points[b, 1] - route.points[a, 1]),
        line.headings[a] + share * turn,
        line.curvatures[a],
        max(min(speed, top), MIN_SPEED_MPS),
        route.gate_at[a],
    )


@kernel
def _condense(car: VehicleLimits, guess: Prediction) -> Floats:
    """The effect on each state of each stage: of each control, and in the last column of none."""
    stages = len(guess.steps)
    effects = np.zeros((stages + 1, STATES, 2 * stages + 1))
    after, slopes = np.empty(STATES), np.empty((STATES, STATES + 2))
    for k in range(stages):
        linearise(car, guess.states[k], guess.controls[k], guess.steps[k], after, slopes)
        for row in range(STATES):
            for by in range(STATES):
                slope = slopes[row, by]
                for column in range(2 * stages + 1 if slope else 0):
                    effects[k + 1, row, column] += slope * effects[k, by, column]
            effects[k + 1, row, 2 * k + RATE] = slopes[row, STATES + RATE] * (k > 0)
            effects[k + 1, row, 2 * k + PUSH] = slopes[row, STATES + PUSH]
            effects[k + 1, row, 2 * stages] += after[row] - guess.states[k + 1, row]
    return effects


@inline
def _mix(
    effect: Floats,
    value: float,
    states: tuple[int, int, int],
    slopes: tuple[float, float, float],
    weight: float,
    row: Floats,
) -> None:
    """A quantity that depends on three states, as a row over the controls, and a constant."""
    for column in range(len(row)):
        row[column] = weight * (
            slopes[0] * effect[states[0], column]
            + slopes[1] * effect[states[1], column]
            + slopes[2] * effect[states[2], column]
        )
    row[len(row) - 1] += weight * value


@inline
def _weigh_controls(aim: Aim, guess: Prediction, hessian: Floats, gradient: Floats) -> None:
    stages, u = len(guess.steps), guess.controls
    for k in range(stages):
        rate, push = 2 * k + RATE, 2 * k + PUSH
        hessian[rate, rate] += _RATE**2 + _RATE_STEP**2
        gradient[rate] += _RATE**2 * u[k, RATE] * (k > 0)
        hessian[push, push] += _PUSH_STEP**2
        if k == 0:
            hessian[push, push] += _PUSH_CHANGE**2
            gradient[push] += _PUSH_CHANGE**2 * (u[0, PUSH] - aim.last_push)
            continue
        for control, weight in ((RATE, _RATE_CHANGE**2), (PUSH, _PUSH_CHANGE**2)):
            now, change = 2 * k + control, u[k, control] - u[k - 1, control]
            hessian[now, now] += weight
            gradient[now] += weight * change
            if k > 1 or control == PUSH:
                hessian[now - 2, now - 2] += weight
                hessian[now, now - 2] -= weight
                hessian[now - 2, now] -= weight
                gradient[now - 2] -= weight * change


@inline
def _bound_controls(car: VehicleLimits, guess: Prediction, upper: Floats, lower: Floats) -> None:
    chassis = car.chassis
    for k in range(len(guess.steps)):
        speed, u = guess.states[k, VX], guess.controls[k]
        braking, traction = most_push(car, speed, speed * guess.states[k, YAW_RATE])
        if k:
            upper[2 * k + RATE] = car.steer_rate - u[RATE]
            lower[2 * k + RATE] = -car.steer_rate - u[RATE]
        most = min(most_drive(car, speed), traction)
        # It must keep rolling, or it would stop for good before a gap that looks too narrow.
        rolling = min((MIN_SPEED_MPS - speed) / _ROLLING_S + chassis.rolling * GRAVITY, 1.0)
        least = min(max(-min(chassis.braking, braking), rolling), most)
        upper[2 * k + PUSH] = max(min(most - u[PUSH], _TRUSTED_PUSH), least - u[PUSH])
        lower[2 * k + PUSH] = min(max(least - u[PUSH], -_TRUSTED_PUSH), upper[2 * k + PUSH])
