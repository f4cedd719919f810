"""What the collisions of a policy have in common, without the safety filter.

python benchmarks/city_collisions.py [POLICY.onnx]
"""

import sys
from collections import Counter

import numpy as np

from fsai_sim.race.city.config import load_city
from fsai_sim.sim.city.cars import COLLIDED, to_body
from fsai_sim.sim.city.generator import load_layout
from fsai_sim.sim.city.settings import AT_REST_MPS, INPUTS_A_CAR, UNIT_M
from fsai_sim.sim.city.world import Town, World

SEEDS, CARS, SECONDS = range(1000, 1100), 20, 300


def tracks(world: World, cars: np.ndarray, one: int, other: int) -> bool:
    inputs = world.features[one, -INPUTS_A_CAR * world.settings.sensor.tracked_cars :]
    places = inputs.reshape(-1, INPUTS_A_CAR)[:, 1:3] * UNIT_M
    there = to_body(cars[one], cars[other].x, cars[other].y)
    return bool(np.isclose(places, there, atol=0.01).all(axis=1).any())


if __name__ == "__main__":
    city = load_city(None, [{"policy": sys.argv[1]}] if sys.argv[1:] else [])
    world = World(city.world, [Town(load_layout("random", seed, CARS), CARS) for seed in SEEDS])
    world.reset(SEEDS[0])
    counts, (put_down_at, backed_at) = Counter(), np.full((2, len(world.cars)), [[0.0], [-9.0]])
    for now in np.arange(0, SECONDS, city.world.period_s):
        before = world.cars.copy().view(np.recarray)
        backed_at[before.speed < -AT_REST_MPS] = now
        steering, choices = city.policy(world.features)
        world.act(steering[:, 0], choices)
        world.roll(world.ticks)
        fates, cars = world.judge().trips[:, 0], world.cars
        counts["trips"] += np.count_nonzero(fates)
        for one in np.flatnonzero(fates == COLLIDED):
            gaps = np.hypot(cars["x"] - cars["x"][one], cars["y"] - cars["y"][one])
            other = np.argsort(np.where(cars["town"] == cars["town"][one], gaps, np.inf))[1]
            if one < other:
                pair = [one, other]
                blind = [a for a, b in (pair, pair[::-1]) if not tracks(world, before, a, b)]
                counts["collisions"] += 1
                counts["at a junction"] += world.roads.paths["in_junction"][
                    cars["path"][pair]
                ].any()
                counts["within 10 s of being put down"] += now - put_down_at[pair].max() < 10
                counts["each tracked the other"] += not blind
                counts["one had just backed, blind"] += any(now - backed_at[blind] < 2)
        put_down_at[world.renew()] = now
        world.sense(world.everyone)
    for name, count in counts.items():
        print(f"{count:6} {name}")
