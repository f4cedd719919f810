"""Run folders of races that workers ran, on this machine or on a cluster."""

from pathlib import Path

from fsai_sim.experiments.workers.race_processes import Raced
from fsai_sim.race.config import RunConfig
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.support.files import write_whole


def write_run_folder(path: Path, config: RunConfig, raced: Raced | None = None) -> None:
    """`raced` is from `Runner.race(configs, with_files=True)`. Without, it holds only config.yaml.

    `config` is the one that names the user's own files, and not a worker's copies.
    """
    folder = RunFolder(path)
    folder.claim(force=True)
    with folder.in_use():
        folder.clear()
        for name, data in ((raced and raced.files) or {}).items():
            write_whole(folder.path / Path(name).name, data)
        folder.write_config(config)
