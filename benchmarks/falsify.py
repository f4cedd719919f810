"""How soon `fsai falsify` finds the bugs of test/rare_bugs.py, against uniform random sampling.

python benchmarks/falsify.py [SEARCHES [POOL [BUG...]]]

A race finds a bug if it fails, and the same race is clean with the sound stage.
"""

import itertools
import json
import math
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from fsai_sim.experiments.falsify.draws import uniform_draw
from fsai_sim.experiments.falsify.folder import FalsifyFolder
from fsai_sim.experiments.falsify.plan import BUNDLED, FalsifyFile, FalsifyPlan
from fsai_sim.experiments.falsify.search import Falsifier, failed
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.trials import Budget, Trial
from fsai_sim.experiments.workers.runner import Runner, open_runner
from fsai_sim.experiments.workers.worker_files import WorkerFiles
from fsai_sim.support.settings import read_tree

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from rare_bugs import BUGS

RACES, AT_ONCE = 200, 4
ENOUGH_HITS = 5  # of the pool, for an estimate of their rate
SHORT_TRACKS = """
base: {track: competition, track_rules: {min_lap_m: 150, max_lap_m: 230}, vcu.ready_s: 1}
max_failures: 1000
"""
# FixedBuffer overflows only beside a track that is nearer than the bundled range has it.
FAULTS = read_tree(BUNDLED, FalsifyFile)["faults"] | {
    "next_door": {"neighbour": {"gap_m": "8..4 step 0.5"}}
}


class UniformSampler(Falsifier):
    """Every stage gets the same draws."""

    def _propose(self, number: int, known: list[Trial]) -> Point:
        return uniform_draw(self._plan.space, random.Random(number))


@contextmanager
def opened(
    kind: type[Falsifier], runner: Runner, stage: dict[str, str], seed: int = 0
) -> Iterator[Falsifier]:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as threads:
        file = Path(scratch, "short.yaml")
        file.write_text(f"{SHORT_TRACKS}search_seed: {seed}\nfaults: {json.dumps(FAULTS)}")
        plan = FalsifyPlan(file, options=[stage], trials_at_once=AT_ONCE)
        folder = FalsifyFolder(Path(scratch, "out"), "", plan.identity, False)
        with closing(folder), closing(kind(plan, folder, runner, threads, False)) as search:
            yield search


def finds(search: Falsifier, sound: Falsifier, trials: int) -> Iterator[int]:
    """The number of races so far, at each that finds the bug."""
    for trial in search.run(Budget(trials=trials)):
        if failed([trial]) and not sound.finding(trial.point):
            yield trial.number + 1


def uniform_median(sampler: Falsifier, sound: Falsifier, pool: int) -> tuple[float, str]:
    """From the rate of hits. With none, it is taken as if there were one."""
    hits = list(itertools.islice(finds(sampler, sound, pool + 1), ENOUGH_HITS))
    draws = hits[-1] - 1 if len(hits) == ENOUGH_HITS else pool
    rate = min(max(len(hits), 1) / draws, 0.99)
    return math.ceil(math.log(0.5) / math.log(1 - rate)), f"{len(hits)} in {draws}"


def main(searches: str = "5", pool: str = "400", *only: str) -> None:
    bugs = [(kind, each.__name__) for kind in BUGS for each in BUGS[kind]]
    ours, uniform, every = [], [], []
    print("| Stage | Bug | `falsify`: races | Uniform: hits | Uniform: median races |")
    with open_runner(2, WorkerFiles(), 300) as runner, opened(Falsifier, runner, {}) as sound:
        for kind, name in (each for each in bugs if not only or each[1] in only):
            stage, needed = {kind: f"rare_bugs:{name}"}, []
            for seed in range(int(searches)):
                with opened(Falsifier, runner, stage, seed) as search:
                    needed.append(next(finds(search, sound, RACES), math.inf))
            with opened(UniformSampler, runner, stage) as sampler:
                median, hits = uniform_median(sampler, sound, int(pool))
            ours.append(statistics.median(needed))
            uniform.append(median)
            every += needed
            listed = ", ".join(map(str, needed))
            print(f"| {kind} | {name} | {listed} | {hits} | {median} |", flush=True)
    print(f"median races: falsify {statistics.median(every)}, uniform {statistics.median(uniform)}")
    ratios = [each / other for each, other in zip(ours, uniform, strict=True)]
    print(f"median of the bugs' ratios: {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
