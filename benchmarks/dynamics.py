"""The batched dynamics against the same RK4 model on libm, which runs one car at a time.

Then the four-wheel model against the single track, each through a whole tick of a fleet.
"""

import math
import timeit
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from fsai_sim.vehicle import integrator, rows
from fsai_sim.vehicle.fleet import Fleet, plant_of
from fsai_sim.vehicle.parameters import load_vehicle

CARS = 4000
TICKS = 25
VEHICLE = load_vehicle()
B, C, E = VEHICLE.tyre.B, VEHICLE.tyre.C, VEHICLE.tyre.E


def share_of_peak(_: object, sliding: float, rolling: float) -> float:
    stiff = B * math.atan(sliding / rolling)
    return math.sin(C * math.atan((1 - E) * stiff + E * math.atan(stiff)))


def cos_and_sin(angle: float) -> tuple[float, float]:
    return math.cos(angle), math.sin(angle)


LIBM: dict[str, Callable[..., Any]] = {"share_of_peak": share_of_peak, "cos_and_sin": cos_and_sin}


def on_libm(kernel: Any) -> Any:
    """A copy of a kernel, and of all that it calls, with libm in place of the polynomials."""
    source = getattr(kernel, "py_func", kernel)
    names = dict(source.__globals__)
    for name in source.__code__.co_names:
        if name in LIBM:
            names[name] = numba.njit(forceinline=True, error_model="numpy")(LIBM[name])
        elif isinstance(names.get(name), types.FunctionType):
            names[name] = on_libm(names[name])
    copy = types.FunctionType(source.__code__, names)
    return numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"})(copy)


def main() -> None:
    cars = plant_of(VEHICLE, CARS)
    rng = np.random.default_rng(0)
    cars.state[rows.VX] = rng.uniform(4, 15, CARS)
    cars.state[rows.STEER] = rng.uniform(-0.15, 0.15, CARS)
    cars.state[[rows.FRONT_TORQUE, rows.REAR_TORQUE]] = rng.uniform(0, 100, CARS)

    def drive(move: Any) -> Any:
        state = cars.state.copy()
        for _ in range(TICKS):
            move(cars.model.chassis, cars.limits, state, cars.model.substeps)
        return state

    scalar_move = on_libm(integrator.move)
    difference = np.abs(drive(integrator.move) - drive(scalar_move)).max()
    rounds = [
        [
            timeit.timeit(lambda move=move: drive(move), number=1)
            for move in (integrator.move, scalar_move)
        ]
        for _ in range(15)
    ]
    batched, scalar = CARS * TICKS / np.min(rounds, axis=0) / 1e6
    print(f"batched {batched:.1f}, scalar libm {scalar:.2f} million car-steps a second")
    print(f"ratio {batched / scalar:.1f}; largest difference in state {difference:.1e}")


def compare_models() -> None:
    commands = np.random.default_rng(0).uniform((-0.15, 0, -3), (0.15, 1, 0.3), (CARS, 3)).T
    fleets = [Fleet(load_vehicle(model=model), CARS) for model in ("single_track", "four_wheel")]
    for fleet in fleets:
        fleet.step(commands)
    rounds = [[timeit.timeit(fleet.hold, number=TICKS) for fleet in fleets] for _ in range(15)]
    single, four = CARS * TICKS / np.min(rounds, axis=0) / 1e6
    print(f"single track {single:.1f}, four wheels {four:.1f} million car-steps a second")
    print(f"ratio {four / single:.2f}")


if __name__ == "__main__":
    main()
    compare_models()
