"""Points that are drawn without regard to earlier trials."""

import random

from fsai_sim.experiments.falsify.places import Places
from fsai_sim.experiments.falsify.plan import FalsifyPlan
from fsai_sim.experiments.falsify.space import Space, mildest
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.support.errors import InputError

_AT_THE_END, _IN_A_CORNER = 0.85, 0.7  # chances
_BEFORE_APEX_M = 12.0


def uniform_draw(space: Space, rng: random.Random) -> Point:
    return {
        each.name: each.at(rng.random()) if each.span else rng.randrange(len(each.choices))
        for each in space.parameters
    }


def harsh_draw(plan: FalsifyPlan, number: int) -> Point:
    """Mostly the harsh end of each range, on the way into a corner, and each fault in turn.

    A crash, or a wrong branch, gives the margin no warning. It is likeliest at the extremes.
    """
    space, seed = plan.space, plan.file.search_seed
    rng = random.Random(f"{seed} harsh {number}")
    point = uniform_draw(space, rng)
    for each in space.settings:
        if (
            each.span
            and not each.name.endswith(("time_s", "along_m"))
            and rng.random() < _AT_THE_END
        ):
            ends = each.span.low, each.span.high
            (point[each.name],) = rng.choices(ends, [abs(end - mildest(each)) for end in ends])
    if not space.slots:
        return point
    try:
        race = plan.race({key: point[key] for key in point if key in space.grid})
    except InputError:  # the trial will say so
        return point
    apexes, laps = Places(race).apex_shares, race.laps if race.track.lane.closed else 1
    for turn, slot in enumerate(space.slots, number * len(space.slots)):
        rounds, index = divmod(turn, count := len(space.faults))
        kind = random.Random(f"{seed} round {rounds}").sample(range(count), count)[index]
        if slot.kind in point:
            point[slot.kind] = kind
        for key, size in zip(slot.sizes, space.faults[kind].sizes, strict=False):
            if size.parameter.span and rng.random() < _AT_THE_END:
                point[key] = 1.0
        if apexes and rng.random() < _IN_A_CORNER:
            share = rng.choice(apexes) - rng.uniform(0, _BEFORE_APEX_M) / race.track.length_m
            point[slot.place] = round((rng.randrange(laps) + share % 1) / laps, 3)
    return point
