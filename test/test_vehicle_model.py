"""A second model, plugged in through the vehicle-model interface."""

from typing import NamedTuple

import numba
import numpy as np
import pytest

from fsai_sim.stack.tracking.mpc import model as mpc
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle import fleet, rows
from fsai_sim.vehicle.chassis import Motion
from fsai_sim.vehicle.parameters import load_vehicle

SPIN = rows.ROWS


class Flywheel(NamedTuple):
    """Torque spins one wheel, which carries the car along x at `traction` of its rim's speed."""

    inertia: float = 50.0
    radius: float = 0.25
    traction: float = 0.8
    extra_rows: int = 1
    speed_row: int = rows.VX

    @inline
    def move_cars(self, limits, state):
        for i in range(state.shape[1]):
            state[SPIN, i] += TICK_S * state[rows.AXLE_TORQUE, i] / self.inertia
            state[rows.VX, i] = self.traction * self.radius * state[SPIN, i]
            state[rows.X, i] += TICK_S * state[rows.VX, i]

    @inline
    def start_rolling(self, state, i):
        state[SPIN, i] = state[rows.VX, i] / (self.traction * self.radius)

    @inline
    def predict_motion(self, limits, now, steer, push, grip, dt):
        speed = now.vx + dt * push * self.traction
        return Motion(now.x + dt * speed, now.y, now.yaw, speed, 0.0, 0.0, 0.0, 0.0)


@pytest.fixture(autouse=True)
def uncached(monkeypatch):
    """A kernel stored with this file's model could not be read by a process that lacks it."""
    monkeypatch.setattr(fleet, "compiled_for", lambda kernel, *_: numba.njit(kernel.py_func))


def test_a_fleet_places_and_steps_a_model_with_rows_of_its_own():
    cars = fleet.Fleet(load_vehicle(), 2, Flywheel())
    cars.place(1, Pose(3, 0, 0), speed=2)
    assert cars.state[SPIN] == pytest.approx([0, 10])
    for _ in range(100):
        cars.step(np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 0.0]]))
    assert cars.state[SPIN] == pytest.approx([195 / 50, 10])
    assert cars.state[rows.X, 1] == pytest.approx(5)
    cars.place(0, Pose(0, 0, 0))
    assert cars.state[:, 0].nonzero()[0].tolist() == [rows.GRIP_SCALE, rows.MASS_SCALE]


def test_the_mpc_predicts_with_the_model_that_it_is_given():
    car = vehicle_limits_of(load_vehicle(), 1.0)._replace(model=Flywheel())
    state, after, slopes = np.array([0, 0, 0, 5, 0, 0, 0.3]), np.zeros(7), np.zeros((7, 9))
    numba.njit(mpc.linearise)(car, state, np.array([0.0, 2.0]), 0.1, after, slopes)
    assert slopes[mpc.VX, mpc.STATES + mpc.PUSH] == pytest.approx(0.08)
    assert (after[mpc.VX], after[mpc.YAW]) == pytest.approx((5.16, 0))
