"""Layouts from a name, a file or a seed."""

import math
from pathlib import Path
from typing import Annotated

import networkx
import numpy as np

from fsai_sim.sim.city.layout import Layout, Piece, Place, kind_with
from fsai_sim.sim.city.pieces import ARMS, STEPS
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.random_streams import random_stream
from fsai_sim.support.settings import Settings, preset_file, preset_names, within
from fsai_sim.support.settings_loader import load_settings

_MIN_JUNCTIONS = 4
_STREETS_A_CAR = 0.6
_MAX_SIZE = 20
_Share = Annotated[float, within(0, 1)]


class TownSettings(Settings, frozen=True):
    size: Annotated[int, within(3, _MAX_SIZE)] | None = None  # streets each way; None: by the cars
    long_blocks: _Share = 0.25
    missing_streets: _Share = 0.12
    roundabouts: _Share = 0.2  # of the junctions


def is_built_in(source: str) -> bool:
    return source.partition(":")[0] == "random" or source in preset_names("layouts")


def load_layout(
    source: str, seed: int = 0, cars: int = 20, town: TownSettings | None = None
) -> Layout:
    """A name, a YAML file, `random` or `random:SEED`."""
    kind, colon, number = source.partition(":")
    if kind == "random":
        if colon and not number.isdecimal():
            raise InputError(f"layout: the seed in {source!r} must be a whole number")
        return generate_town(int(number) if colon else seed, cars, town or TownSettings())
    path = preset_file("layouts", source) if is_built_in(source) else Path(source)
    if not path.suffix and not path.exists():
        raise unknown_name("layout", source, [*preset_names("layouts"), "random[:SEED]", "a file"])
    return load_settings(Layout, path.expanduser())


def generate_town(seed: int, cars: int, settings: TownSettings) -> Layout:
    """A grid of uneven blocks with some streets left out, but no dead end."""
    rng = random_stream(seed, "town")
    fitting = math.ceil(0.5 + math.sqrt(0.25 + _STREETS_A_CAR * cars / 2) - 1e-9)
    size = settings.size or min(max(fitting, 3), _MAX_SIZE)
    streets = networkx.grid_2d_graph(size, size)
    for street in list(streets.edges):
        if rng.random() < settings.missing_streets:
            streets.remove_edge(*street)
            degrees = np.array([degree for _, degree in streets.degree])
            sound = degrees.min() > 1 and np.sum(degrees > 2) >= _MIN_JUNCTIONS
            if not (sound and networkx.is_connected(streets)):
                streets.add_edge(*street)

    east, north = np.cumsum(2 + (rng.random((2, size)) < settings.long_blocks), axis=1).tolist()
    arms: dict[Place, set[int]] = {}
    for (i, j), (k, m) in map(sorted, streets.edges):
        arm, x, y = int(i == k), east[i] - east[0], north[j] - north[0]
        for _ in range(east[k] - east[i] + north[m] - north[j]):
            arms.setdefault((x, y), set()).add(arm)
            x, y = x + STEPS[arm][0], y + STEPS[arm][1]
            arms.setdefault((x, y), set()).add(arm + 2)
    pieces = []
    for at, own in sorted(arms.items()):
        ring = rng.random() < settings.roundabouts and len(own) > 2
        letters = "".join(ARMS[arm] for arm in sorted(own))
        pieces.append(Piece("roundabout" if ring else kind_with(own), at, letters))
    return Layout(tuple(pieces))
