"""A bag's topics as columns: arrays in Python, or CSV files."""

import csv
import re
from collections.abc import Collection
from contextlib import ExitStack
from mmap import mmap
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import write_whole
from fsai_sim.support.spreadsheet import cell

Columns = dict[str, NDArray[Any]]
_PLAIN = float, int, str, np.ndarray


def load_bag(
    path: str | Path, topics: Collection[str] | None = None, namespace: str | None = None
) -> dict[str, Columns]:
    """For each topic, an array for each field, such as `pose.pose.position.x`, and `time_s`.

    A field that is itself an array gives a row a message; where their lengths differ, an array of
    arrays. By default, every topic but RViz's markers, clouds and images.
    """
    bag, tables = Bag(path, namespace), dict[str, dict[str, list[Any]]]()
    for topic, time, message in bag.messages(topics):
        if topic not in tables:
            tables[topic] = {column: [] for column in ("time_s", *bag.columns_of(topic))}
        row = {"time_s": time / 1e9, **_fields(message)}
        for column, values in tables[topic].items():
            values.append(row.get(column, ()))
    _require(bag, topics, tables)
    return {
        topic: {column: _stacked(values) for column, values in table.items()}
        for topic, table in tables.items()
    }


def export_csv(bag: Bag, folder: Path, topics: Collection[str] | None = None) -> list[Path]:
    """A file a topic. An array's values share one cell, with spaces between them.

    The files have no name until all are whole, so an export that is stopped leaves none.
    """
    writers: dict[str, Any] = {}
    files: dict[Path, IO[str]] = {}
    with ExitStack() as opened:
        for topic, time, message in bag.messages(topics):
            row = {"time_s": f"{time // 10**9}.{time % 10**9:09}", **_fields(message)}
            if topic not in writers:
                file = opened.enter_context(
                    TemporaryFile("w+", encoding="utf-8", newline="", dir=folder)
                )
                files[_free_path(folder, topic, files)] = file
                writers[topic] = csv.writer(file), ["time_s", *bag.columns_of(topic)]
                writers[topic][0].writerow(writers[topic][1])
            writer, columns = writers[topic]
            writer.writerow([cell(_joined(row.get(column, ""))) for column in columns])
        _require(bag, topics, writers)
        for path, whole in files.items():
            whole.flush()
            with whole, mmap(whole.fileno(), 0) as content:
                write_whole(path, content)
    return list(files)


def _free_path(folder: Path, topic: str, taken: Collection[Path]) -> Path:
    name = re.sub(r"\W", ".", topic).strip(".")
    while (path := folder / f"{name}.csv") in taken:
        name += "_"
    return path


def _require(bag: Bag, topics: Collection[str] | None, found: Collection[str]) -> None:
    cause = "".join(f"; {warning}" for warning in bag.warnings[-1:])
    if missing := [topic for topic in topics or () if topic not in found]:
        raise InputError(f"the bag has no message on {', '.join(missing)}{cause}")
    if not found:
        raise InputError(f"the bag holds no messages{cause}")


def _fields(message: Any, prefix: str = "") -> dict[str, Any]:
    """By dotted name, but for those within an empty array."""
    flat: dict[str, Any] = {}
    for name, value in vars(message).items():
        if isinstance(value, _PLAIN):
            if name != "__msgtype__":
                flat[prefix + name] = value
        elif not isinstance(value, list):
            flat |= _fields(value, f"{prefix}{name}.")
        elif value and not isinstance(value[0], _PLAIN):
            items = [_fields(item, f"{prefix}{name}.") for item in value]
            flat |= {key: [item.get(key, []) for item in items] for key in set().union(*items)}
        else:
            flat[prefix + name] = value
    return flat


def _stacked(values: list[Any]) -> NDArray[Any]:
    try:
        return np.array(values)
    except ValueError:
        ragged = np.empty(len(values), object)
        for index, value in enumerate(values):
            ragged[index] = _stacked(list(value))
        return ragged


def _joined(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return " ".join(map(str, value.tolist()))
    return " ".join(str(_joined(item)) for item in value) if isinstance(value, list) else value
