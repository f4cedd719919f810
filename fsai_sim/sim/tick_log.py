"""A row for each tick: the car's true state, and then what the referee made of it.

It is how the simulator's parts hand each other several ticks in one compiled call.
"""

from collections.abc import Callable

import numpy as np

from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import Fault, State

# The columns. Up to FAULT they are the fields of `CarState`, and EXTRA begins its `extra`.
TICK, X, Y, YAW, VX, VY, YAW_RATE, AX, AY, STEER, STEER_CMD, THROTTLE, BRAKE = range(13)
VCU_STATE, FAULT, PHASE, LAP, LAP_TIME, PROGRESS, CHECKPOINT_ANGLE, CONES_HIT, EXTRA = range(13, 22)

_ROWS = 200  # more than the longest control period
_UNJUDGED = (0.0,) * (EXTRA - PHASE)
_STATES, _FAULTS = ({each.value: each for each in codes} for codes in (State, Fault))


def write_row(row: Floats, car: CarState) -> None:
    row[: EXTRA + len(car.extra)] = car[:-1] + _UNJUDGED + car.extra


class TickLog:
    def __init__(
        self, extra_columns: int, listener: Callable[[Floats], None] | None = None
    ) -> None:
        """The listener gets every row once, in batches, which it must not keep."""
        self.rows = np.zeros((_ROWS, EXTRA + extra_columns))
        self.count = self._told = 0
        self._listener = listener

    def make_room(self, ticks: int) -> int:
        """For that many rows more. Returns the index of the first."""
        if self.count + ticks > _ROWS:
            self.flush()
            self.count = self._told = 0
        return self.count

    def append(self, car: CarState) -> int:
        """Returns the index of its row."""
        index = self.make_room(1)
        write_row(self.rows[index], car)
        self.count += 1
        return index

    def flush(self) -> None:
        untold, self._told = self.rows[self._told : self.count], self.count
        if self._listener and len(untold):
            self._listener(untold)

    def resume(self, row: Floats) -> None:
        """Go on from a row that the listener has had."""
        self.flush()
        self.rows[0], self.count, self._told = row, 1, 1

    def car_at(self, index: int) -> CarState:
        row = self.rows[index].tolist()
        codes = _STATES[row[VCU_STATE]], _FAULTS[row[FAULT]]
        return CarState._make((int(row[TICK]), *row[X:VCU_STATE], *codes, tuple(row[EXTRA:])))
