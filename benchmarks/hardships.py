"""One lap under each hardship: `hardships.py CONTROLLER [TRACKS [PART_OF_A_NAME ...]]`."""

import logging
import sys
from pathlib import Path

import numpy as np

from fsai_sim.race.runner import run_race

sys.path.insert(0, str(Path(__file__).parent.parent / "test"))
from hardships import DEAD_ENDS, HARDSHIPS, hard_race

FIRST_SEED = 100  # the gate search's weights were fitted on lower ones


def main(controller: str = "lookahead", tracks: str = "6", *parts: str) -> None:
    logging.disable()
    for name in HARDSHIPS:
        if parts and not any(part in name for part in parts):
            continue
        seeds = range(FIRST_SEED, FIRST_SEED + int(tracks))
        results = [run_race(hard_race(name, seed, controller=controller)) for seed in seeds]
        wanted = "no_lane" if name in DEAD_ENDS else None
        coped = [r for r in results if r.reason == wanted and not r.off_course]
        clean = sum(not r.cones_hit for r in coped)
        laps = [lap for r in coped for lap in r.lap_times_s]
        faults = [
            f"{r.seed}: {r.reason or 'finished'}, {r.cones_hit} cones, {r.off_course} off"
            for r in results
            if r.reason != wanted or r.cones_hit or r.off_course
        ]
        lap = f"{np.mean(laps):5.1f} s" if laps else "       "
        print(f"{name:36}{len(coped)} coped, {clean} clean  {lap}  {'; '.join(faults)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
