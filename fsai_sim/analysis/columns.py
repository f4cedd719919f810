"""A bag's topics as columns: arrays in Python, or CSV files."""

import csv
import dataclasses
from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.bag import Bag
from fsai_sim.analysis.spreadsheet import cell
from fsai_sim.support.errors import InputError

Columns = dict[str, NDArray[Any]]


def load_bag(
    path: str | Path, topics: Collection[str] | None = None, namespace: str | None = None
) -> dict[str, Columns]:
    """For each topic, an array for each field, such as `pose.pose.position.x`, and `time_s`.

    A field that is itself an array gives a row a message; where their lengths differ, an array of
    arrays. By default, every topic but RViz's markers, clouds and images.
    """
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for topic, time, message in Bag(path, namespace).messages(topics):
        rows[topic].append({"time_s": time / 1e9, **_fields(message)})
    _require(topics, rows)
    return {
        topic: {
            key: _stacked([row.get(key, ()) for row in table])
            for key in dict.fromkeys(key for row in table for key in row)
        }
        for topic, table in rows.items()
    }


def export_csv(bag: Bag, folder: Path, topics: Collection[str] | None = None) -> list[Path]:
    """A file a topic. An array's values share one cell, with spaces between them."""
    writers: dict[str, Any] = {}
    files: dict[str, Path] = {}
    with ExitStack() as opened:
        for topic, time, message in bag.messages(topics):
            row = {"time_s": f"{time // 10**9}.{time % 10**9:09}", **_fields(message)}
            if topic not in writers:
                name = "".join(
                    letter if letter.isalnum() or letter == "_" else "." for letter in topic
                )
                files[topic] = folder / f"{name.strip('.')}.csv"
                file = opened.enter_context(files[topic].open("w", encoding="utf-8", newline=""))
                writers[topic] = csv.writer(file), ["time_s", *bag.columns_of(message.__msgtype__)]
                writers[topic][0].writerow(writers[topic][1])
            writer, columns = writers[topic]
            writer.writerow([cell(_joined(row.get(column, ""))) for column in columns])
    _require(topics, files)
    return list(files.values())


def _require(topics: Collection[str] | None, found: Collection[str]) -> None:
    if missing := [topic for topic in topics or () if topic not in found]:
        raise InputError(f"the bag has no message on {', '.join(missing)}")
    if not found:
        raise InputError("the bag holds no messages")


def _fields(message: Any, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name in message.__dataclass_fields__:
        if name.startswith("__") or name.isupper():  # its type, and its constants
            continue
        value = getattr(message, name)
        if dataclasses.is_dataclass(value):
            flat |= _fields(value, f"{prefix}{name}.")
        elif isinstance(value, list) and not any(isinstance(item, str) for item in value):
            items = [_fields(item, f"{prefix}{name}.") for item in value]
            flat |= {
                key: [item.get(key, ()) for item in items] for item in items[:1] for key in item
            }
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
