"""Run folders of races that workers ran, on this machine or on a cluster."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fsai_sim.experiments.workers.race_processes import Raced
from fsai_sim.race.config import RunConfig
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import write_whole
from fsai_sim.support.html import is_own_page

REPORT = "report.html"
_MARK = ".kept_as"  # holds the folder's name, so a user's copy of the folder is not taken for ours


def write_run_folder(path: Path, config: RunConfig, raced: Raced | None = None) -> None:
    """`raced` is from `Runner.race(configs, with_files=True)`. Without, it holds only config.yaml.

    `config` is the one that names the user's own files, and not a worker's copies.
    """
    folder = RunFolder(path)
    folder.claim(force=True)
    with folder.in_use():
        folder.clear()
        folder.write(path / _MARK, path.name)
        for name, data in ((raced and raced.files) or {}).items():
            write_whole(folder.path / Path(name).name, data)
        folder.write_config(config)


def remove_run_folders(parent: Path, inputs: Iterable[Path] = ()) -> None:
    """Only what `write_run_folder` wrote there. It refuses if one of `inputs` would go too."""
    with prefix_errors(parent):
        marks = [each for each in parent.glob(f"*/{_MARK}") if _is_ours(each)]
        folders = {mark.parent.resolve() for mark in marks}
    for path in inputs:
        if path.resolve().parent in folders:
            raise InputError(f"{path}: its folder would be replaced; choose another --out")
    with prefix_errors(parent):
        for mark in marks:
            folder = RunFolder(mark.parent)
            folder.clear()
            if is_own_page(report := folder.path / REPORT):
                report.unlink()
            for file in folder.config, folder.track, mark:
                file.unlink(missing_ok=True)
    for path in *folders, parent:
        with suppress(OSError):  # a user's files are in it
            path.rmdir()


def _is_ours(mark: Path) -> bool:
    return mark.read_bytes() == mark.parent.name.encode()
