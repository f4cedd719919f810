"""A bag's topics as columns: arrays in Python, or CSV files."""

import csv
import re
import zlib
from collections.abc import Collection
from contextlib import ExitStack
from mmap import mmap
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import set_aside, write_whole
from fsai_sim.support.spreadsheet import cell

Columns = dict[str, NDArray[Any]]
_PLAIN = float, int, str, np.ndarray
MANIFEST = ".fsai_export.json"


class _Manifest(msgspec.Struct):
    """Tells an export's own files from the user's."""

    format: Literal[1]
    crc32: dict[str, int]  # by the file's name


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

    The files have no name until all are whole, so an export that is stopped leaves none. Those
    of an earlier export are set aside meanwhile, and then removed.
    """
    writers: dict[str, Any] = {}
    files: dict[Path, IO[str]] = {}
    earlier = _earlier_files(folder)
    with ExitStack() as opened, ExitStack() as reading:
        reading.enter_context(set_aside(*(each for each in earlier if each.suffix == ".csv")))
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
        reading.close()
        contents = {}
        for path, whole in files.items():
            whole.flush()
            contents[path] = opened.enter_context(mmap(whole.fileno(), 0))
        for path in earlier:
            path.unlink(missing_ok=True)
        sums = {path.name: zlib.crc32(content) for path, content in contents.items()}
        write_whole(folder / MANIFEST, msgspec.json.encode(_Manifest(1, sums)))
        for path, content in contents.items():
            write_whole(path, content)
            content.close()  # which frees the temporary file's room on the disk
            files[path].close()
    return list(files)


def _earlier_files(folder: Path) -> list[Path]:
    """Those that an export wrote and nobody has changed, also if a killed one set them aside."""
    try:
        sums = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Manifest).crc32
    except (FileNotFoundError, msgspec.DecodeError):
        return []
    named = {path: sums.get(path.name.removesuffix(".previous")) for path in folder.iterdir()}
    return [
        path
        for path, expected in named.items()
        if expected is not None and path.is_file() and zlib.crc32(path.read_bytes()) == expected
    ]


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
