"""JSON and YAML tracks: PacSim's, FSSIM's, and the shapes that teams' own tools write."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import MAX_CONES, Colour, ConeMap, Cones
from fsai_sim.track.file_settings import TrackFileSettings
from fsai_sim.track.formats.centre_line import cones_on_edges
from fsai_sim.track.formats.cone_rows import read_cone_rows
from fsai_sim.track.formats.table import Row, column_name, names_a_position
from fsai_sim.track.formats.vocabulary import as_number, colour_of
from fsai_sim.track.formats.yaml_tracks import (
    as_mapping,
    as_numbers,
    entries_of,
    read_fssim,
    read_pacsim,
)

_EDGES = ("x_i", "y_i"), ("x_o", "y_o")
_PARENTS = "track", "cones", "map"
_STARTS = "car", "car_start", "start", "start_pose"
_POSITIONS, _HEADINGS = ("pos", "position"), ("heading", "yaw", "direction", "theta")


def read_document(document: object, nose_m: float, settings: TrackFileSettings) -> ConeMap:
    if isinstance(document, list):
        rows = (_row(f"entry {number}", item) for number, item in enumerate(document, 1))
        return read_cone_rows(rows, settings)
    tree = as_mapping(document)
    if any(key in tree for key in ("cones_left", "cones_right")):
        return read_fssim(tree, nose_m)
    source = _read_shape(tree, nose_m, settings)
    for key in (key for key in _STARTS if tree.get(key)):
        with prefix_errors(key):
            return replace(source, start=_pose(tree[key]))
    return source


def _read_shape(tree: dict[str, Any], nose_m: float, settings: TrackFileSettings) -> ConeMap:
    if all(key in tree for edge in _EDGES for key in edge):
        with prefix_errors("Factor"):
            scale = as_number(tree.get("factor", 1))
        return cones_on_edges(*(scale * _columns(tree, *edge) for edge in _EDGES))
    arrays = {column_name(key): value for key, value in tree.items() if isinstance(value, list)}
    if names_a_position(arrays):
        return read_cone_rows(_parallel_rows(arrays), settings)
    if any(colour_of(key) is not None for key in arrays):
        return _by_colour(tree)
    for key in (key for key in _PARENTS if key in tree):
        with prefix_errors(key):
            if key == "track" and _is_pacsim(tree[key]):
                return read_pacsim(as_mapping(tree[key]))
            return read_document(tree[key], nose_m, settings)
    raise InputError(
        "not a track: expected lists of [x, y] under blue and yellow, arrays x, y and color, or "
        "PacSim's or FSSIM's keys"
    )


def _is_pacsim(track: object) -> bool:
    lists = as_mapping(track) if isinstance(track, dict) else {}
    return any(key in lists for key in ("left", "right", "unknown")) and "blue" not in lists


def _by_colour(tree: dict[str, Any]) -> ConeMap:
    cones: list[tuple[float, float, Colour]] = []
    for key in tree:
        if (colour := colour_of(key)) is not None:
            for where, item in entries_of(tree, key):
                if len(cones) == MAX_CONES:
                    raise InputError(f"more cones than the limit of {MAX_CONES:,}")
                with prefix_errors(where):
                    cones.append((*_point(item), colour))
    return ConeMap(Cones.from_rows(cones))


def _point(item: object) -> tuple[float, float]:
    if isinstance(item, dict):
        entry = as_mapping(item)
        inner = [entry[key] for key in _POSITIONS if key in entry]
        item = inner[0] if inner else [entry.get("x"), entry.get("y")]
        if isinstance(item, dict):
            item = [item.get("x"), item.get("y")]
    x, y = as_numbers(item, 2)
    return x, y


def _pose(item: object) -> Pose:
    if not isinstance(item, dict):
        return Pose(*as_numbers(item, 3))
    entry = as_mapping(item)
    return Pose(*_point(item), as_number(next((entry[k] for k in _HEADINGS if k in entry), 0)))


def _row(where: str, item: object) -> Row:
    with prefix_errors(where):
        if isinstance(item, list):
            has_tag = len(item) == 3 and isinstance(item[2], int | str)
            item = {"pos": item[:2], "tag": item[2]} if has_tag else {"pos": item}
        cells = {column_name(key): value for key, value in as_mapping(item).items()}
        if not names_a_position(cells):
            cells["x"], cells["y"] = _point(item)
        return Row(where, {key: _cell(value) for key, value in cells.items()})


def _parallel_rows(arrays: dict[str, list[Any]]) -> list[Row]:
    count = len(arrays.get("x", arrays.get("lat", ())))
    for name in arrays.keys() & {"y", "lon", "color", "colour", "tag"}:
        if len(arrays[name]) != count:
            raise InputError(f"{name} has {len(arrays[name])} values for {count} cones")
    if count > MAX_CONES:
        raise InputError(f"more cones than the limit of {MAX_CONES:,}")
    columns = {name: values for name, values in arrays.items() if len(values) == count}
    return [
        Row(f"entry {index + 1}", {name: _cell(values[index]) for name, values in columns.items()})
        for index in range(count)
    ]


def _cell(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def _columns(tree: dict[str, Any], x: str, y: str) -> Floats:
    columns = []
    for key in x, y:
        with prefix_errors(key):
            columns.append([as_number(_cell(value)) for _, value in entries_of(tree, key)])
    if len(columns[0]) != len(columns[1]):
        raise InputError(f"{x} and {y} differ in length")
    return np.array(columns).T
