"""How the stacks deal with a cone or an obstacle at a random place in a circuit's lane."""

import argparse
import logging
import sys
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "test"))
from obstacle_races import DRIVERS, drawn_race, outcome_of, spare_room_m


def measure(driver: str, car: str, conditions: str, seeds: range) -> None:
    outcomes = Counter[str]()
    for seed in seeds:
        race = drawn_race(driver, seed, car, conditions)
        outcome, result = outcome_of(race)
        outcomes[outcome] += 1
        if outcome not in ("passed", "stopped"):
            room = f"{spare_room_m(race):.2f} m to spare"
            print(f"  {seed}: {outcome}, with {room}; {result.reason} {result.error}")
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    print(f"{driver}, {car}, {conditions}: {counts}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drivers", nargs="*", default=list(DRIVERS))
    parser.add_argument("--cars", nargs="+", default=["ads_dv", "fast"])
    parser.add_argument("--conditions", default="race_day")
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1016), metavar=("FROM", "TO"))
    asked = parser.parse_args()
    logging.disable(logging.ERROR)
    for name in asked.drivers:
        for car_name in asked.cars:
            measure(name, car_name, asked.conditions, range(*asked.seeds))
