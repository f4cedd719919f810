"""The shipped policy on unseen layouts, with and without its filter, and against traffic lights.

python benchmarks/city_experiments.py [POLICY.onnx ...]

Other policies run without the filter.
"""

import sys
from typing import Any

from fsai_sim.race.city.config import load_city
from fsai_sim.race.city.folder import CityResult
from fsai_sim.race.city.run import run_city

RUNS = {20: 60, 100: 12, 200: 6}  # by the number of cars: over 10,000 trips each
MAX_GREENS_S = 12, 24, 48
# Nobody times out in a queue, so that all of the waiting counts as delay.
PATIENT = {"world": {"trips": {"patience_s": 1000}}}


def runs(seeds: int, **settings: Any) -> list[CityResult]:
    return [
        run_city(load_city(None, [{"seed": seed, "seconds": 300, **settings}]))
        for seed in range(seeds)
    ]


def describe(name: str, results: list[CityResult]) -> None:
    keys = "ended", "trips", "collisions", "kerb_hits", "timeouts", "met_at_junction"
    ended, trips, *failures, met = (sum(getattr(each, key) for each in results) for key in keys)
    delay = sum(result.mean_delay_s * result.trips for result in results) / max(trips, 1)
    hourly = sum(result.trips_per_hour for result in results) / len(results)
    filtered = sum(result.filtered_choices for result in results)
    print(
        f"{name:36}{trips / ended:7.2%} of {ended:5}; collisions, kerbs, time-outs {failures}; "
        f"met {met / ended:.0%}; {hourly:.0f} trips an hour; delay {delay:.1f} s; "
        f"filtered {filtered / ended:.2f} choices a trip",
        flush=True,
    )


def by_size(name: str, **settings: Any) -> None:
    for cars, seeds in RUNS.items():
        describe(f"{name}, {cars} cars", runs(seeds, cars=cars, **settings))


def beside_lights(cars: int, seeds: int, greens: tuple[int, ...], **town: int) -> None:
    streets = {"cars": cars, "town": {"roundabouts": 0, **town}, **PATIENT}
    describe(f"no roundabouts, {cars} cars", runs(seeds, **streets))
    timings = {
        green: runs(seeds, driver="lights", lights={"max_green_s": green}, **streets)
        for green in greens
    }
    best = max(timings, key=lambda green: sum(result.trips for result in timings[green]))
    describe(f"lights, {cars} cars, green {best} s", timings[best])


if __name__ == "__main__":
    by_size("filtered")
    by_size("filtered, coasting", coasting=True)
    for policy in (None, *sys.argv[1:]):
        by_size(policy or "unfiltered", policy=policy, safety_filter=False)
    for cars, seeds in RUNS.items():
        beside_lights(cars, seeds // 6, MAX_GREENS_S[-1:])
    beside_lights(50, 4, MAX_GREENS_S, size=3)
    crowd = {"cars": 40, "town": {"size": 3}}
    describe("filtered, crowded", runs(10, **crowd))
    for policy in (None, *sys.argv[1:]):
        name = f"{policy or 'unfiltered'}, crowded"
        describe(name, runs(10, policy=policy, safety_filter=False, **crowd))
