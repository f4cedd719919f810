"""A worker: it reads configurations, and forks a process for each race.

It never imports a user's code and starts no thread, so each race begins as a new program would.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.workers.graph_race import race_in_graph
from fsai_sim.experiments.workers.preloading import Loaded, Preloader
from fsai_sim.experiments.workers.program_files import CODE, program_files
from fsai_sim.experiments.workers.race_inputs import InputLedger, InputWatcher, Read
from fsai_sim.experiments.workers.race_processes import Raced, ended_by
from fsai_sim.race.config import RunConfig
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.race.warm_up import warm_up
from fsai_sim.support.compile_locks import pause_alarm_while_compiling
from fsai_sim.support.errors import InputError

_MAX_REASON = 300
_POLL_S = 0.5  # for a race that has died, while a process that it started holds its pipe open


class _LastError(logging.Handler):
    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and (error := record.exc_info[1]):
            self.text = f": {type(error).__name__}: {error}"


class Worker:
    _scratch: str | None = None  # a folder, while it races a `program`

    def __init__(self, timeout_s: int) -> None:
        # A controller may print, or read its input: the pipes are moved out of its way.
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._timeout_s, self._preloader, self._ledger = timeout_s, Preloader(), InputLedger()

    def serve(self) -> None:
        loaded: list[Loaded] = []
        for request in self._requests:
            for each in loaded:  # only now, as the last race has no use for it
                self._preloader.load(each)
            config, with_files = msgspec.json.decode(request, type=tuple[RunConfig, bool])
            with (
                TemporaryDirectory() if with_files else nullcontext() as folder,
                TemporaryDirectory(ignore_cleanup_errors=True)
                if config.program
                else nullcontext() as self._scratch,
                self._forked(config, folder) as (process, reports),
            ):
                notes = list(self._notes(process, reports))
                if not (notes and isinstance(outcome := notes[-1], Outcome)):
                    outcome = ended_by(process.exitcode, self._timeout_s)
                files = {f.name: f.read_bytes() for f in Path(folder).iterdir()} if folder else None
                raced = Raced(outcome, self._ledger.inputs(notes), files)
                self._answers.write(msgspec.json.encode(raced) + b"\n")
            loaded = [each for each in notes if isinstance(each, Loaded)]

    @contextmanager
    def _forked(self, config: RunConfig, folder: str | None) -> Iterator[tuple[Any, Connection]]:
        """The race's process. It ends with this block, and so does all that it started."""
        reports, sender = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("fork").Process(
            target=self._race, args=(config, folder, reports, sender)
        )
        gc.collect()
        gc.freeze()  # or the race's collector would touch, and so copy, every page
        process.start()
        assert process.pid
        sender.close()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        try:
            yield process, reports
        finally:
            process.kill()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            process.join()
            process.close()
            reports.close()

    def _notes(self, process: Any, reports: Connection) -> Iterator[object]:
        """All that the race reports, up to its outcome or its death."""
        while True:
            ready = wait([reports, self._requests.fileno()], _POLL_S)
            if self._requests.fileno() in ready:
                raise BrokenPipeError("the sweep was killed")
            if reports in ready:
                try:
                    yield (note := reports.recv())
                except (EOFError, OSError):
                    process.join()
                    return
                if isinstance(note, Outcome):
                    return
            elif not process.is_alive() and not reports.poll():
                return

    def _race(
        self, config: RunConfig, folder: str | None, reports: Connection, sender: Connection
    ) -> None:
        os.setpgid(0, 0)
        for pipe in (self._requests, self._answers, reports):
            pipe.close()
        pause_alarm_while_compiling()
        signal.alarm(self._timeout_s)
        _seed_as_a_new_process()
        lock = threading.RLock()  # a user's threads read files too

        def report(note: object) -> None:
            with lock:
                sender.send(note)

        if config.program:
            for file in program_files(config.program):
                if file.endswith(CODE):  # it may write the others itself
                    report(Read(file))
        else:
            InputWatcher(report, self._ledger.sources).start()
        outcome = self._outcome(config, folder)
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        report(self._preloader.newly_loaded())
        report(outcome)

    def _outcome(self, config: RunConfig, folder: str | None) -> Outcome:
        logging.getLogger().addHandler(error := _LastError())
        try:
            race = prepare_race(config, self._preloader.track)
            out = Path(folder) if folder else None
            if self._scratch:
                warm_up(race, in_graph=True)  # compiling does not count towards the time limit
                signal.alarm(0)
                outcome = race_in_graph(config, Path(self._scratch), out, self._timeout_s)
            else:
                result = run_race(race, RunFolder.create(race, out) if out else None)
                outcome = msgspec.convert(result, Outcome, from_attributes=True)
            outcome = msgspec.structs.replace(outcome, track_warnings=race.track.warnings)
            if error.text:
                reason = f"{outcome.reason}{error.text}"[:_MAX_REASON]
                outcome = msgspec.structs.replace(outcome, reason=reason)
        except InputError as refusal:
            outcome = Outcome("error", str(refusal)[:_MAX_REASON])
        return outcome


def _seed_as_a_new_process() -> None:
    """Python and numba do so themselves after a fork."""
    np.random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def main() -> None:
    sys.path[0] = os.getcwd()  # in full, as a race may change its folder
    with suppress(BrokenPipeError):
        Worker(int(sys.argv[1])).serve()
