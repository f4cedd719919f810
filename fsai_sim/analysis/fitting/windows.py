"""Windows of a log, stepped side by side as the cars of one fleet, each held to the log's speed."""

from typing import NamedTuple

import numpy as np

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Plant, move_on

_LEARNED_PER_TICK = 0.8  # of the acceleration that the last tick missed
# The most by which the push may differ from the speed's slope. More is a tyre at its limit, which
# more pedal would only take further from the log.
_LEAST_SHORTFALL_MPS2, _SHORTFALL_MPS2 = -1.0, 2.0
_SHORTFALL_PER_LATERAL = 0.6
_LEAD_IN_PULL = 0.5
_SLOW_MPS = 5.0
_LEFT_OF_A_SLIDE = 0.25  # when it is caught, so that the tyres grip again


class Inputs(NamedTuple):
    """At each tick of the log."""

    speed: Floats  # as the tick begins
    next_speed: Floats
    angle: Floats
    torque: Floats  # on a driven axle
    brake: Floats
    yaw_rate: Floats  # to which the car is drawn
    pull: Floats  # the share of the way to it that the car goes after the tick


class Playing(NamedTuple):
    lead_in: int  # steps that are not recorded
    tries: int  # of each tick, with the pedals corrected in between
    # What gives 1 m/s². With these the pedals make up for the drag of cornering, as a driver's do.
    # They are zero for pedals that are known.
    torque_per_mps2: float
    brake_per_mps2: float
    to_rear: float
    top_speed: float
    most_slide: float  # the rear axle's speed sideways over its speed forwards


@kernel
def play(plant: Plant, inputs: Inputs, tick_of: Indices, how: Playing, motion: Floats) -> None:
    """`tick_of` has a row for each step and a column for each car. `motion` gets VX to AY."""
    state, (steps, cars) = plant.state, tick_of.shape
    shortfall, before = np.zeros(cars), np.empty(state.shape)
    for step in range(steps):
        for attempt in range(how.tries):
            if attempt:
                _copy(before, state)
            elif how.tries > 1:
                _copy(state, before)
            for i in range(cars):
                _set_inputs(plant, inputs, how, i, tick_of[step, i], shortfall[i])
            move_on(plant)
            for i in range(cars):
                missed = (inputs.next_speed[tick_of[step, i]] - state[rows.VX, i]) / TICK_S
                most = _SHORTFALL_MPS2 + _SHORTFALL_PER_LATERAL * abs(state[rows.AY, i])
                learned = shortfall[i] + _LEARNED_PER_TICK * missed
                shortfall[i] = min(max(learned, _LEAST_SHORTFALL_MPS2), most)
        for i in range(cars):
            tick, kept = tick_of[step, i], step - how.lead_in
            if kept >= 0:
                for row in range(len(motion)):
                    motion[row, i * (steps - how.lead_in) + kept] = state[rows.VX + row, i]
            pull = inputs.pull[tick] if kept >= 0 else _LEAD_IN_PULL
            _guide(state, how, i, pull * (inputs.yaw_rate[tick] - state[rows.YAW_RATE, i]))


@inline
def _copy(source: Floats, target: Floats) -> None:
    for row in range(source.shape[0]):
        for i in range(source.shape[1]):
            target[row, i] = source[row, i]


@inline
def _set_inputs(
    plant: Plant, inputs: Inputs, how: Playing, i: int, tick: int, shortfall: float
) -> None:
    state, torque, brake = plant.state, inputs.torque[tick], inputs.brake[tick]
    if how.torque_per_mps2:
        forwards = -1.0 if inputs.next_speed[tick] < -0.1 else 1.0
        push = abs(torque) / how.torque_per_mps2 - brake / how.brake_per_mps2
        push += forwards * shortfall
        torque = forwards * max(push, 0.0) * how.torque_per_mps2
        brake = max(-push, 0.0) * how.brake_per_mps2
    state[rows.VX, i], state[rows.STEER, i] = inputs.speed[tick], inputs.angle[tick]
    state[rows.FRONT_TORQUE, i] = torque * plant.limits.front_driven
    state[rows.REAR_TORQUE, i] = torque * plant.limits.rear_driven
    state[rows.FRONT_BRAKE, i] = state[rows.REAR_BRAKE, i] = brake


@inline
def _guide(state: Floats, how: Playing, i: int, turn: float) -> None:
    """Add `turn` to the yaw rate, and stop a spin that the log's car did not have."""
    state[rows.YAW_RATE, i] += turn
    state[rows.VY, i] -= how.to_rear * turn  # about the centre of gravity
    speed, sliding = max(abs(state[rows.VX, i]), _SLOW_MPS), abs(state[rows.VY, i])
    if sliding > how.top_speed:
        state[rows.VY, i] = state[rows.YAW_RATE, i] = 0.0
    elif sliding > how.most_slide * speed:  # caught: it turns no faster than its path does
        state[rows.VY, i] *= _LEFT_OF_A_SLIDE
        most = abs(state[rows.AY, i]) / speed
        state[rows.YAW_RATE, i] = min(max(state[rows.YAW_RATE, i], -most), most)
