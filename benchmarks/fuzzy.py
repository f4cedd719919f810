"""The compiled inference against scikit-fuzzy's ControlSystemSimulation, on the same rules."""

import sys
import timeit
from pathlib import Path

import numpy as np

from fsai_sim.controllers.fuzzy.inference import Inference
from fsai_sim.controllers.fuzzy.rule_base import INPUTS, load_rule_base

sys.path.append(str(Path(__file__).parent.parent / "test"))
from oracle import simulation_of


def main() -> None:
    base = load_rule_base({})
    infer, (simulation, _) = Inference(base), simulation_of(base, np.arange(101.0))
    rng = np.random.default_rng(0)

    def theirs(points: list[list[float]]) -> None:
        for point in points:
            simulation.inputs(dict(zip(INPUTS, point, strict=True)))
            simulation.compute()

    def ours(points: list[list[float]]) -> None:
        for point in points:
            infer(*point)

    rounds = []
    for _ in range(5):  # new points each time: scikit-fuzzy remembers its answers
        points = rng.uniform(0, 12, (50, 3)).tolist()
        rounds.append([timeit.timeit(lambda f=f, p=points: f(p), number=1) for f in (ours, theirs)])
    fast, slow = np.min(rounds, axis=0) / 50 * 1e6
    print(f"compiled {fast:.2f} µs, scikit-fuzzy {slow:.0f} µs: ratio {slow / fast:.0f}")


if __name__ == "__main__":
    main()
