"""Generated circuits, spoiled in the ways that teams report from real events."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.race.entry import Race
from fsai_sim.stack.detection.simulated import SimulatedDetector
from fsai_sim.support.geometry import Pose, angles_between, interpolate_rows, lengths
from fsai_sim.track.cones import Colour, Cones
from helpers import race_of

_TURN_PER_CONE = math.radians(45)  # however few the cones, a corner is marked
_WIDE = {"competition__min_width_m": 4.2}  # or a misplaced car starts with its nose in a row


class GoesBlind(SimulatedDetector):
    AT_S = 9.0

    def step(self, observation):
        tick, *arrays = frame = observation.cones
        return frame if tick < 100 * self.AT_S else type(frame)(tick, *(a[:0] for a in arrays))


class Freezes(GoesBlind):
    def step(self, observation):
        return observation.cones if observation.time_s < self.AT_S else None


def _driven_to(track, points):
    stations = track.lane.stations[track.lane.nearest_points(points)]
    return (stations - track.start_station) % track.length_m


def _keeping(track, kept):
    return replace(track, cones=Cones(track.cones.positions[kept], track.cones.colours[kept]))


def colourless(track, rng):
    colours = np.full_like(track.cones.colours, Colour.UNKNOWN)
    return replace(track, cones=Cones(track.cones.positions, colours))


def miscoloured(track, rng):
    """For good, so that no vote over frames mends it."""
    colours = track.cones.colours
    swapped = (rng.random(len(colours)) < 0.2) & (colours <= Colour.YELLOW)
    return replace(track, cones=Cones(track.cones.positions, colours ^ swapped))


def thinned(share, track, rng):
    return _keeping(track, rng.random(len(track.cones)) > share)


def respaced(least_m, most_m, track, rng):
    rows = []
    for row in track.lane.rows():
        steps = np.diff(row, axis=0)
        turns = np.abs(angles_between(np.roll(steps, 1, axis=0), steps))
        turns = (turns + np.roll(turns, -1)) / 2
        shares = np.append(0, np.maximum(lengths(steps) / most_m, turns / _TURN_PER_CONE).cumsum())
        marks = rng.uniform(least_m / most_m, 1, 1000).cumsum() - rng.random() * least_m / most_m
        rows.append(interpolate_rows(marks[marks < shares[-1]], shares, row))
    big = Colour.BIG_ORANGE, track.cones.of(Colour.BIG_ORANGE)
    rows = [row[KDTree(big[1]).query(row)[0] > 1] for row in rows]
    return replace(track, cones=Cones.from_groups(*enumerate(rows), big))


def one_sided(track, rng):
    """Of every 80 m, 30 have only one row: the left and the right in turn."""
    stretch, along = np.divmod(_driven_to(track, track.cones.positions), 80)
    return _keeping(track, (along < 50) | (track.cones.colours != stretch % 2))


def misplaced(aside_m, askew_deg, track, rng):
    side = rng.choice([-1, 1])
    start = track.start.compose(Pose(0.0, side * aside_m, side * math.radians(askew_deg)))
    return replace(track, start=start)


def flanked(apart_m, track, rng):
    """An oncoming lane on either side, wherever it fits. With no room between, a row is shared."""
    lane, groups = track.lane, []
    rows = KDTree(np.vstack([np.linspace(a, b, 12) for a, b in lane.segments().reshape(-1, 2, 2)]))
    for side, row in enumerate(lane.rows()):
        between = (row[1:] + row[:-1]) / 2
        out = between - lane.route.points[lane.nearest_points(between)]
        for colour, offset in [(side, apart_m)] * (apart_m > 0) + [(1 - side, apart_m + 3.5)]:
            points = between + offset * out / lengths(out)[:, None]
            inside = lengths(points - lane.route.points[lane.nearest_points(points)]) < lengths(out)
            groups.append((colour, points[(rows.query(points)[0] > 0.9 * offset) & ~inside]))
    groups += [(colour, track.cones.of(colour)) for colour in Colour]
    return replace(track, cones=Cones.from_groups(*groups))


def ending(track, rng):
    driven = _driven_to(track, track.cones.positions)
    return _keeping(track, driven < rng.uniform(60, 120))


# By name: the race's settings, then what is done to its track.
HARDSHIPS = {
    "none": ({},),
    "no colour": ({}, colourless),
    "20 % wrong colours in each frame": ({"sensors__cones__wrong_colour_rate": 0.2},),
    "20 % of cones of the other colour": ({}, miscoloured),
    "colour within 5 m": ({"sensors__cones__colour_range_m": 5},),
    "20 % of cones missing": ({}, partial(thinned, 0.2)),
    "30 % of cones missing": ({}, partial(thinned, 0.3)),
    "no colour, 20 % missing": ({}, colourless, partial(thinned, 0.2)),
    "cones 1 to 8 m apart": ({}, partial(respaced, 1, 8)),
    "cones 8 m apart": ({}, partial(respaced, 8, 8)),
    "cones 10 m apart": ({}, partial(respaced, 10, 10)),
    "cones 12 m apart": ({}, partial(respaced, 12, 12)),
    "one row missing for 30 m": ({}, one_sided),
    "placed 1 m aside": (_WIDE, partial(misplaced, 1, 0)),
    "placed 30 degrees askew": (_WIDE, partial(misplaced, 0, 30)),
    "fs_prototype, 10 m range": ({"vehicle": "fs_prototype", "sensors__cones__range_m": 10},),
    "lanes that share a row": ({}, partial(flanked, 0)),
    "lanes 0.7 m apart": ({}, partial(flanked, 0.7)),
    "the track ends": ({}, ending),
    "the detector goes blind": ({"detector": "hardships:GoesBlind"},),
    "the detector freezes": ({"detector": "hardships:Freezes"},),
}
DEAD_ENDS = "the track ends", "the detector goes blind", "the detector freezes"


def hard_race(name, seed, **settings):
    own, *changes = HARDSHIPS[name]
    race = race_of(**{"track": f"competition:{seed}", "seed": seed, **own, **settings})
    track, rng = race.track, np.random.default_rng(seed)
    for change in changes:
        track = change(track, rng)
    return Race(race.config, track, race.asked)
