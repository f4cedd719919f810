"""How often the right stage is named: `diagnose.py [first|held_out [STACK [PART_OF_A_NAME]]]`.

All four stages are a team's, and one has a fault. Only tracks on which they are otherwise clean
count, and only faults that then spoil the race.
"""

import logging
import sys
import time
from itertools import count, cycle, islice, product
from pathlib import Path
from statistics import median

from fsai_sim.experiments.diagnose.run import diagnose_trial
from fsai_sim.experiments.diagnose.trial import run_trial
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import Race, prepare_race

sys.path.insert(0, str(Path(__file__).parent.parent / "test"))
from planted_faults import FAULTS, HELD_OUT, planted

SETS = {"first": (FAULTS, 0), "held_out": (HELD_OUT, 100)}  # and each one's first seed
TRACKS = 2


def race_of(fault: str, stack: str, conditions: str, seed: int) -> Race:
    return prepare_race(
        load_config(None, [planted(fault, stack, conditions=conditions, seed=seed)])
    )


def main(which: str = "first", stacks: str = "lookahead,mpc", part: str = "") -> None:
    logging.disable()
    (faults, first_seed), right, unknown, seconds = SETS[which], 0, 0, []
    for stack, conditions in product(stacks.split(","), ("ideal", "race_day")):
        clean = (
            s for s in count(first_seed) if not run_trial(race_of("", stack, conditions, s)).failure
        )
        # A race of mpc costs five times as much, so each fault gets only one of the conditions.
        chosen = list(faults)[conditions == "race_day" :: 2] if stack == "mpc" else faults
        for fault, seed in zip(chosen, cycle(islice(clean, TRACKS))):
            if part not in fault:
                continue
            race, began = race_of(fault, stack, conditions, seed), time.process_time()
            if not (trial := run_trial(race)).failure:
                continue
            found = diagnose_trial(race, trial)
            seconds.append(time.process_time() - began)
            is_right = found.stage == fault.partition(".")[0]
            right, unknown = right + is_right, unknown + (found.stage is None)
            said = "right" if is_right else f"WRONG: {found.stage}: {found.why}"
            print(f"{stack} {conditions} {seed} {fault}: {seconds[-1]:.1f} s, {said}", flush=True)
    print(f"{right} of {len(seconds)} right, and {unknown} with no stage named")
    print(f"CPU seconds each: median {median(seconds):.1f}, most {max(seconds):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
