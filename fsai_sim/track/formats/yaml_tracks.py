"""PacSim and FSSIM tracks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour, ConeMap, Cones
from fsai_sim.track.formats.vocabulary import NOT_CONES, as_number, as_word, colour_named

_PACSIM_LISTS = {"left": Colour.BLUE, "right": Colour.YELLOW, "unknown": Colour.UNKNOWN}
_FSSIM_LISTS = {
    "cones_left": Colour.BLUE,
    "cones_right": Colour.YELLOW,
    "cones_orange": Colour.ORANGE,
    "cones_orange_big": Colour.BIG_ORANGE,
}


def read_pacsim(track: dict[str, Any]) -> ConeMap:
    cones, timing = [], []
    for key in (*_PACSIM_LISTS, "time_keeping"):
        for where, item in entries_of(track, key):
            with prefix_errors(where):
                entry = as_mapping(item)
                x, y = as_numbers(entry.get("position"), 2)
                kind = as_word(entry.get("class") or "unknown")
                if key == "time_keeping":
                    timing += [] if kind == "invisible" else [(x, y)]
                elif kind not in NOT_CONES:
                    # A cone's class outranks the list that it is in.
                    cones.append(
                        (x, y, _PACSIM_LISTS[key] if kind == "unknown" else colour_named(kind))
                    )
    start = None
    if track.get("start"):
        with prefix_errors("start"):
            given = as_mapping(track["start"])
            x, y = as_numbers(given.get("position"), 2)
            start = Pose(x, y, as_numbers(given.get("orientation", [0, 0, 0]), 3)[2])
    return ConeMap(Cones.from_rows(cones), start, np.array(timing).reshape(-1, 2))


def read_fssim(document: dict[str, Any], nose_m: float) -> ConeMap:
    for key in document:
        if key.startswith("cones") and key not in _FSSIM_LISTS:
            raise InputError(f"unknown key {key}; cones go under {', '.join(_FSSIM_LISTS)}")

    def points(key: str) -> Iterator[list[float]]:
        for where, item in entries_of(document, key):
            with prefix_errors(where):
                point = as_numbers(item, 2)
            yield point

    cones = [(x, y, colour) for key, colour in _FSSIM_LISTS.items() for x, y in points(key)]
    start = None
    if nose := document.get("starting_pose_front_wing"):
        with prefix_errors("starting_pose_front_wing"):
            start = Pose(*as_numbers(nose, 3)).ahead(-nose_m)
    return ConeMap(
        Cones.from_rows(cones), start, np.array(list(points("tk_device"))).reshape(-1, 2)
    )


def as_mapping(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError("expected lines of `key: value`")
    return {as_word(key): item for key, item in value.items()}


def entries_of(parent: dict[str, Any], key: str) -> Iterator[tuple[str, object]]:
    items = parent.get(key) or []
    if not isinstance(items, list):
        raise InputError(f"{key}: expected a list")
    return ((f"{key}, entry {number}", item) for number, item in enumerate(items, 1))


def as_numbers(value: object, count: int) -> list[float]:
    """The first `count` of up to three: more than that is what decimal commas look like."""
    plain = isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)
    if not (plain and isinstance(value, list) and count <= len(value) <= 3):
        raise InputError(f"expected a list of {count} numbers, with decimal points")
    return [as_number(item) for item in value[:count]]
