"""One replay, from what the user gave to what is printed and written."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.recorded_race import read_recorded_race
from fsai_sim.analysis.drives.recorded_drive import RecordedDrive
from fsai_sim.experiments.replay import race_bag, real_drive
from fsai_sim.experiments.replay.comparison import Comparison
from fsai_sim.experiments.replay.race_folder import RacedFolder
from fsai_sim.experiments.replay.replayer import Replayer
from fsai_sim.inputs.briefing import Briefing
from fsai_sim.inputs.stage_names import driver_name
from fsai_sim.race.config import RunConfig, config_from
from fsai_sim.race.drive.folder import DriveFolder, DriveResult
from fsai_sim.race.drive.record import DriveRecord
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import set_aside, write_whole
from fsai_sim.support.settings import Tree
from fsai_sim.support.signals import StopRequest
from fsai_sim.support.spreadsheet import csv_text
from fsai_sim.support.terminal_text import suggest


@dataclass
class Replay:
    source: Path
    layers: list[Tree]  # the flags, then each `--set`
    topics: list[str]
    namespace: str | None
    tolerance: float
    folder: Path | None  # a real drive gets a new one in any case
    table: Path | None  # for both commands alone
    force: bool

    def run(self) -> int:
        """Returns the exit status."""
        raced, driven = RunFolder(self.source), DriveFolder(self.source)
        if self.folder and self.folder.resolve() in (raced.path.resolve(), *self._holders()):
            raise InputError(f"{self.folder}: it holds what is replayed; choose another folder")
        if driven.holds_a_drive():
            if not driven.bag.is_dir():
                raise InputError(f"{self.source}: has no bag; give {driven.read_result().source}")
            return self._real_drive()
        if raced.telemetry.is_file() and not raced.bag.is_dir():
            if self.topics:
                raise InputError(f"--topic: {self.source} has no bag")
            race = RacedFolder(raced)
            config = race.configure(self.layers)
            return self._race(config, partial(race.replay, config))
        if self.topics or "race/config" not in (bag := Bag(self.source, self.namespace)).topics():
            return self._real_drive()
        recorded = read_recorded_race(bag, race_bag.TOPICS, config_from)
        with prefix_errors(self.source):
            config = race_bag.configure(recorded, self.layers)
        return self._race(config, partial(race_bag.replay, recorded, config))

    def _holders(self) -> list[Path]:
        """The run folder, where its bag was given."""
        path = self.source.expanduser().resolve()
        return [each.parent for each in (path, path.parent) if each.name == "bag"]

    def _real_drive(self) -> int:
        if self.table:
            raise InputError(f"{self.table}: a real drive's replay needs a folder as its --out")
        vehicle = real_drive.asked_for(self.layers).vehicle
        drive = RecordedDrive(self.source, self.topics, vehicle, self.namespace)
        config = real_drive.configure(drive, self.layers)
        print(*drive.describe(), sep="\n", end="\n\n", flush=True)
        replayer = Replayer(partial(self._start_record, config, drive.origin_s), StopRequest())
        real_drive.replay(drive, config, replayer)
        return self._close(replayer, drive.notes).exit_status

    def _race(self, config: RunConfig, replay: Callable[[Replayer], Comparison]) -> int:
        start_record = partial(self._start_record, config, 0.0) if self.folder else None
        replayer = Replayer(start_record, StopRequest())
        with set_aside(self.table), prefix_errors(self.source):
            comparison = replay(replayer)
        for caveat in comparison.caveats:
            print(f"warning: {caveat}", file=sys.stderr)
        driver = driver_name(config.controller, config.stages)
        print(f"{driver}, map {config.map}: {comparison.summary(self.tolerance)}")
        if replayer.record:
            write_whole(self._made.commands, csv_text(comparison.rows()))
            self._close(replayer, [f"{each[0].upper()}{each[1:]}." for each in comparison.caveats])
        else:
            ended = [replayer.failure.describe()] if replayer.failure else []
            for line in ended + ["Interrupted."] * replayer.is_interrupted + replayer.notes:
                print(f"  {line}")
        if self.table and not replayer.is_interrupted:
            write_whole(self.table, csv_text(comparison.rows()))
        is_whole = replayer.is_whole and comparison.is_whole
        return 0 if is_whole and not comparison.stretches(self.tolerance) else 1

    def _start_record(self, config: RunConfig, origin_s: float, briefing: Briefing) -> DriveRecord:
        name = f"replay-{self.source.resolve().stem}"
        self._made = DriveFolder.start(config, name, self.folder, self.force)
        driver = driver_name(config.controller, config.stages)
        return DriveRecord(self._made, briefing, driver, str(self.source), origin_s)

    def _close(self, replayer: Replayer, notes: list[str]) -> DriveResult:
        assert replayer.record
        with self._made.in_use():
            result = replayer.record.close(replayer.is_interrupted, [*notes, *replayer.notes])
        print(result.summary(), *(f"  note: {note}" for note in result.notes), sep="\n")
        print(f"  saved in {self._made.path}")
        suggest(("see the report", ["report", str(self._made.path)]))
        return result
