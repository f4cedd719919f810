"""Damped Gauss-Newton steps on the racing line's cost."""

import numpy as np

from fsai_sim.stack.boundaries import Boundaries
from fsai_sim.stack.planning.lap_cost import Nodes, lap_cost
from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.banded import solve_banded
from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats

MIN_SPEED_MPS = 1.0
_MAX_MOVE_M, _MAX_ENERGY_CHANGE = 0.5, 0.4
# Of a step, tried in turn. The last is taken even if it costs more: a gap jumps where a cone comes
# abreast of the body, and one such place would hold up the whole lap.
_SHARES = 1.0, 0.5, 0.2, 0.05


@kernel
def improve(
    car: VehicleLimits,
    boundaries: Boundaries,
    nodes: Nodes,
    unknowns: Floats,
    stiffness: float,
    damping: float,
    steps: int,
) -> float:
    """Changes `unknowns` in place, and returns the damping to go on with."""
    count, least, size = len(unknowns), 0.0, 1.0
    tried, step = np.empty(count), np.zeros(count)
    for _ in range(steps):
        for trial in range(len(_SHARES) + 1):  # the first finds the step: one call compiles once
            share = _SHARES[trial - 1] / size if trial else 0.0
            for i in range(count):
                tried[i] = unknowns[i] - share * step[i]
                tried[i] = max(tried[i], MIN_SPEED_MPS**2 / 2) if i % 2 else tried[i]
            cost, gradient, band = lap_cost(car, boundaries, nodes, tried, stiffness, trial == 0)
            if trial == 0:
                for i in range(count):
                    band[0, i] += 0.05 * (1 + damping) / tried[i] ** 2 if i % 2 else 1e-3 * damping
                solve_banded(band, gradient)
                least, size, damping = cost, 1.0, 2 * damping
                for i in range(count):
                    step[i] = gradient[i]
                    most = _MAX_ENERGY_CHANGE * tried[i] if i % 2 else _MAX_MOVE_M
                    size = max(size, abs(step[i]) / most)
            elif cost < least or trial == len(_SHARES):
                for i in range(count):
                    unknowns[i] = tried[i]
                damping = max(damping * (0.2 if trial < 3 else 0.3 * (trial - 1)), 0.1)
                break
    return damping
