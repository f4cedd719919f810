"""The files that a team's `program` may rest on. What another process reads cannot be watched."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from fsai_sim.experiments.workers.race_inputs import current_digest, digest_of
from fsai_sim.race.settings.program import split_words
from fsai_sim.support.errors import InputError
from fsai_sim.support.resources import PACKAGE

CODE = ".py", ".sh", ".so"
_SETTINGS = ".yaml", ".yml", ".json", ".xml", ".launch", ".toml", ".ini", ".cfg"
_MODELS = ".onnx", ".pt", ".pth", ".npy", ".npz", ".pkl"
_INSTALLED = "/opt/ros/", "/usr/", "/bin/", f"{sys.prefix}/", f"{PACKAGE.parent}/.build/"
_NOT_SOURCE = "__pycache__", "site-packages", "node_modules", "runs", "log"
_SWEEP_FILE = re.compile(rb"^(grid|experiments|search|faults):", re.MULTILINE)
_MAX_FILES = 50_000


def program_digest(program: str | None) -> str:
    if not program:
        return ""
    return digest_of("".join(map(current_digest, program_files(program))).encode())


def program_files(program: str) -> list[str]:
    """What its words name, the code and settings beside that, and each sourced workspace."""
    words = split_words(program)
    named = [shutil.which(words[0]) or "", *(word.rpartition("=")[2] for word in words[1:])]
    if "-m" in words[:-1]:
        module = words[words.index("-m") + 1].partition(".")[0]
        roots = ".", *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        named += [f"{root}/{module}{end}" for root in roots for end in ("", ".py")]
    named = [os.path.abspath(os.path.expanduser(each)) for each in named if each]
    files = set(filter(os.path.isfile, named))
    folders = {os.path.dirname(each) for each in files if each.endswith(CODE)}
    folders |= set(filter(os.path.isdir, named)) - {"/"}  # which is a ROS namespace
    workspaces = set(filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)))
    for folder in folders | workspaces:
        if not f"{folder}/".startswith(_INSTALLED):
            for file in _files_under(folder, is_workspace=folder in workspaces):
                files.add(file)
                if len(files) > _MAX_FILES:
                    raise InputError(
                        f"program: {folder} has too many files; give it its own folder"
                    )
    return sorted(files)


def _files_under(top: str, is_workspace: bool) -> Iterator[str]:
    """A workspace's may be links to its sources, and its programs have no suffix."""
    seen = set()
    for folder, inner, names in os.walk(top, followlinks=is_workspace):
        if (real := os.path.realpath(folder)) in seen or (folder != top and _holds_results(names)):
            inner.clear()
            continue
        seen.add(real)
        skipped = _NOT_SOURCE[:1] if is_workspace else _NOT_SOURCE
        inner[:] = [name for name in inner if not name.startswith(".") and name not in skipped]
        for path in (os.path.join(folder, name) for name in names):
            if is_workspace or (path.endswith(CODE + _SETTINGS + _MODELS) and not _is_sweep(path)):
                yield path


def _holds_results(names: list[str]) -> bool:
    is_run = {"config.yaml", "track.csv"} <= {*names}
    has_journal = any(name.endswith(".jsonl") for name in names)
    return (is_run or has_journal) and not any(name.endswith(CODE) for name in names)


def _is_sweep(path: str) -> bool:
    """Adding seeds to it changes no race that is done."""
    is_yaml = path.endswith(".yaml") and os.path.isfile(path) and os.access(path, os.R_OK)
    text = Path(path).read_bytes() if is_yaml else b""
    return b"program" in text and bool(_SWEEP_FILE.search(text))
