"""A table for each topic, and a file for each image and cloud."""

import csv
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.columns import fields_of, require_topics
from fsai_sim.analysis.export.folder import UnnamedFiles, replacing_export
from fsai_sim.analysis.export.frames import FRAME_TYPES
from fsai_sim.support.errors import InputError
from fsai_sim.support.spreadsheet import cell

if TYPE_CHECKING:
    from fsai_sim.analysis.export.labels import Labeller


def export_bag(
    bag: Bag,
    folder: Path,
    topics: Collection[str] | None = None,
    config_from: Callable[[Any], Any] | None = None,
) -> list[Path]:
    """By default, all but RViz's topics. Labels need `config_from`, which reads race/config."""
    types, labellers = bag.types(), {}
    wanted = topics or [topic for topic in types if not topic.startswith("viz/")]
    writers: dict[str, _TopicWriter] = {}
    with replacing_export(folder) as files:
        if config_from and any(types.get(topic) in FRAME_TYPES for topic in wanted):
            from fsai_sim.analysis.export.labels import labellers_for  # slow to import

            labellers = labellers_for(bag, wanted, config_from)
        for topic, time, message in bag.messages(set(wanted)):
            if topic not in writers:
                name = _free_name(topic, [each.name for each in writers.values()])
                writers[topic] = _TopicWriter(bag, topic, name, files, labellers.get(topic))
            writers[topic].write(time, message)
        require_topics(bag, topics, writers)
    return [folder / name for name in files.sums]


class _TopicWriter:
    """In the table of images or clouds, the name of each one's file takes the place of `data`."""

    def __init__(
        self, bag: Bag, topic: str, name: str, files: UnnamedFiles, labeller: "Labeller | None"
    ) -> None:
        self.name, self._count = name, 0
        self._bag, self._topic, self._files, self._labeller = bag, topic, files, labeller
        self._frame_type = FRAME_TYPES.get(bag.types()[topic])
        self._columns = ["time_s", *bag.columns_of(topic)]
        if self._frame_type:
            self._columns = [*(each for each in self._columns if each != "data"), "file"]
        if labeller:
            self._columns.append("labels")
            for file, text in labeller.shared_files.items():
                files.add(f"{name}/{file}", text.encode())
        self._table = csv.writer(files.table(f"{name}.csv"))
        self._table.writerow(self._columns)

    def write(self, time: int, message: Any) -> None:
        row = {"time_s": f"{time // 10**9}.{time % 10**9:09}", **fields_of(message)}
        if self._frame_type:
            kind, convert = self._frame_type
            try:
                row["file"] = self._add(kind, *convert(message))
                if self._labeller and (labels := self._labeller.label(message)) is not None:
                    row["labels"] = self._add("labels", ".txt", labels.encode())
                elif self._labeller:
                    self._bag.warn(f"some frames of {self._topic} have no truth, and so no labels")
            except InputError as error:
                self._bag.warn(f"wrote frames of {self._topic} as their raw bytes: {error}")
                row["file"] = self._add(kind, ".bin", message.data.tobytes())
        self._table.writerow([cell(_joined(row.get(column, ""))) for column in self._columns])
        self._count += 1

    def _add(self, kind: str, suffix: str, content: bytes) -> str:
        name = f"{self.name}/{kind}/{self._count:06}{suffix}"
        self._files.add(name, content)
        return name


def _free_name(topic: str, taken: Collection[str]) -> str:
    name = re.sub(r"\W", ".", topic).strip(".")
    while not name or name in taken:
        name += "_"
    return name


def _joined(value: Any) -> Any:
    """An array's values share one cell, with spaces between them."""
    if isinstance(value, np.ndarray):
        return " ".join(map(str, value.tolist()))
    return " ".join(str(_joined(item)) for item in value) if isinstance(value, list) else value
