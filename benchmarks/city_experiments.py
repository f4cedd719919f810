"""The shipped policy on unseen layouts, against traffic lights, and against any other policies.

python benchmarks/city_experiments.py [POLICY.onnx ...]
"""

import sys
from typing import Any

from fsai_sim.city.config import load_city
from fsai_sim.city.folder import CityResult
from fsai_sim.city.run import run_city

DENSITIES = 10, 25, 50  # cars, on three streets each way
MAX_GREENS_S = 12, 24, 48
# Nobody times out in a queue, so that all of the waiting counts as delay.
SAME_STREETS = {"town": {"size": 3, "roundabouts": 0}, "world": {"trips": {"patience_s": 1000}}}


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
    print(
        f"{name:36}{trips / ended:7.2%} of {ended:5}; collisions, kerbs, time-outs {failures}; "
        f"met {met / ended:.0%}; {hourly:.0f} trips an hour; delay {delay:.1f} s"
    )


if __name__ == "__main__":
    for policy in (None, *sys.argv[1:]):
        describe(f"{policy or 'shipped'}, 20 cars", runs(20, policy=policy))
        describe(
            f"{policy or 'shipped'}, crowded", runs(10, policy=policy, cars=40, town={"size": 3})
        )
    for cars in DENSITIES:
        describe(f"policy, {cars} cars", runs(4, cars=cars, **SAME_STREETS))
        timings = {
            green: runs(
                4, cars=cars, driver="lights", lights={"max_green_s": green}, **SAME_STREETS
            )
            for green in MAX_GREENS_S
        }
        best = max(timings, key=lambda green: sum(result.trips for result in timings[green]))
        describe(f"lights, {cars} cars, green {best} s", timings[best])
