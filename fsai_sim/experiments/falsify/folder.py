"""The folder of `fsai falsify`."""

from collections.abc import Sequence
from pathlib import Path

from fsai_sim.experiments.tune.folder import JOURNAL, SearchFolder
from fsai_sim.experiments.workers.run_folders import remove_run_folders
from fsai_sim.support.errors import InputError
from fsai_sim.support.run_folder import File


class FalsifyFolder(SearchFolder):
    final_files = "falsify.html", "junit.xml", "trials.csv", "regression.yaml"
    stale = *final_files, JOURNAL
    also_set_aside = ("failures",)
    page = File("falsify.html")
    junit = File("junit.xml")
    trials_table = File("trials.csv")
    regression = File("regression.yaml")
    failures = File("failures")

    def __init__(
        self,
        path: Path | None,
        name: str,
        identity: dict[str, str],
        force: bool,
        inputs: Sequence[Path] = (),
    ) -> None:
        """`inputs` are the user's files that the search reads."""
        self._inputs = inputs
        written = [path.expanduser().resolve() / each for each in self.final_files] if path else []
        for each in inputs:
            if each.resolve() in written:
                raise InputError(f"{each}: the search would overwrite it; choose another --out")
        super().__init__(path, name, identity, force)

    def clear(self, source: str = "") -> None:
        remove_run_folders(self.failures, self._inputs)
        super().clear(source)
