"""The user's files that races read, gathered so that they can travel to other machines."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from fsai_sim.experiments.workers.program_files import program_digest
from fsai_sim.experiments.workers.race_inputs import (
    LIBRARIES,
    PACKED_FILES,
    digest_of,
    simulator_digest,
)
from fsai_sim.race.config import RunConfig
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.track.sources import is_built_in

_CLASSES = "controller", "detector", "slam", "planner", "tracker"
_MAX_BYTES = 500_000_000


class WorkerFiles:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}  # by their paths in a worker's folder
        self._pack_file, self._pack_module = cache(self._file), cache(self._module)
        self._program_digest = cache(program_digest)

    def pack(self, config: RunConfig) -> tuple[bytes, str]:
        """The configuration for a worker, and a key that changes with anything that it names."""
        track = config.track if is_built_in(config.track) else self._pack_file(config.track)
        handovers = tuple(replace(each, set=self._moved(each.set)) for each in config.handovers)
        packed = msgspec.json.encode(
            replace(config, track=track, tuning=self._moved(config.tuning), handovers=handovers)
        )
        drivers = {key: getattr(config, key) for key in _CLASSES}, *(h.set for h in handovers)
        names = (str(driver.get(key)) for driver in drivers for key in _CLASSES)
        modules = (name.partition(":")[0].partition(".")[0] for name in names if ":" in name)
        source = "".join(map(self._pack_module, modules)) + self._program_digest(config.program)
        return packed, digest_of(packed + f"{source} {simulator_digest()}".encode())

    def for_cluster(self) -> dict[str, bytes]:
        """The files so far, and the modules of the working folder that they import in turn."""
        scanned: set[str] = set()
        while waiting := [n for n in self.files if n.endswith(".py") and n not in scanned]:
            scanned.update(waiting)
            for module in {each for name in waiting for each in _imports(self.files[name])}:
                if module not in LIBRARIES:
                    self._pack_module(module)
        return self.files

    def _moved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._moved(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._moved(each) for each in value]
        return self._pack_file(value) if isinstance(value, str) and os.path.isfile(value) else value

    def _file(self, name: str) -> str:
        data = self._read(Path(name).expanduser())
        packed = f"{PACKED_FILES}/{digest_of(data)}/{Path(name).name}"
        self.files[packed] = data
        return packed

    def _module(self, name: str) -> str:
        """One in the working folder. Any other must be installed on the workers."""
        if not (spec := PathFinder.find_spec(name, [str(Path.cwd())])):
            return ""
        found = (
            Path(name).rglob("*") if spec.submodule_search_locations else [Path(spec.origin or "")]
        )
        own = {
            os.path.relpath(path): self._read(path)
            for path in sorted(found)
            if path.is_file() and not {"__pycache__", ".git"} & set(path.parts)
        }
        self.files |= own
        return digest_of(b"".join(own.values()))

    def _read(self, path: Path) -> bytes:
        with prefix_errors(path):
            if path.stat().st_size + sum(map(len, self.files.values())) > _MAX_BYTES:
                raise InputError("takes the sweep's files past the limit of 500 MB")
            return path.read_bytes()


def _imports(source: bytes) -> Iterator[str]:
    """The top-level modules that it names, in functions too."""
    with suppress(SyntaxError, ValueError):  # the race that imports it says so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (each.name.partition(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
