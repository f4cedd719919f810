"""Three QP solvers on the QPs of one race. Needs `pip install osqp piqp`."""

import time
from typing import Any

import daqp
import numpy as np
import osqp
import piqp
from scipy.sparse import csc_matrix

from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race

SOLVE = daqp.solve


def by_daqp(hessian: Any, gradient: Any, rows: Any, upper: Any, lower: Any) -> Any:
    return SOLVE(hessian, gradient, rows, upper, lower)[0]


def by_piqp(hessian: Any, gradient: Any, rows: Any, upper: Any, lower: Any) -> Any:
    solver, n = piqp.DenseSolver(), len(gradient)
    matrices = np.asfortranarray(hessian), gradient, None, None, np.asfortranarray(rows)
    solver.setup(*matrices, lower[n:], upper[n:], lower[:n], upper[:n])
    solver.solve()
    return solver.result.x


def by_osqp(hessian: Any, gradient: Any, rows: Any, upper: Any, lower: Any) -> Any:
    solver, bounded = osqp.OSQP(), csc_matrix(np.vstack([np.eye(len(gradient)), rows]))
    solver.setup(csc_matrix(hessian), gradient, bounded, lower, upper, verbose=False)
    return solver.solve(raise_error=False).x


def main() -> None:
    qps = []
    daqp.solve = lambda *parts, **options: (qps.append(parts), SOLVE(*parts, **options))[1]
    settings = {"controller": "mpc", "map": "known", "track": "competition", "conditions": "ideal"}
    run_race(prepare_race(load_config(None, [settings])))
    for solve in (by_daqp, by_piqp, by_osqp):
        seconds, errors = [], []
        for parts in qps[::3]:
            began = time.perf_counter()
            answer = solve(*parts)
            seconds.append(time.perf_counter() - began)
            errors.append(np.abs(answer - by_daqp(*parts)).max())
        median, high = 1000 * np.percentile(seconds, [50, 99])
        print(
            f"{solve.__name__[3:]}: {median:.2f} ms, {high:.2f} at 99 %; off by {max(errors):.0e}"
        )


if __name__ == "__main__":
    main()
