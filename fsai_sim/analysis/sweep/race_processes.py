"""Races in processes of their own, so that a controller's crash or hang ends only its race."""

import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

import fsai_sim
from fsai_sim.analysis.sweep.rows import Outcome
from fsai_sim.support.errors import InputError
from fsai_sim.support.startup import tune_process

_MAX_REASON = 300


class RaceProcesses:
    """One process for each thread that calls `race`, kept for that thread's next race."""

    def __init__(self, timeout_s: int, folder: Path | None = None) -> None:
        self._timeout_s, self._folder = timeout_s, folder
        self._children: dict[int, subprocess.Popen[bytes]] = {}
        self._lock, self._closed = threading.Lock(), False

    def race(self, config: bytes) -> Outcome:
        """`config` is a run's configuration, as JSON."""
        child = self._own_child()
        assert child.stdin is not None
        assert child.stdout is not None
        with suppress(BrokenPipeError):
            child.stdin.write(config + b"\n")
            child.stdin.flush()
        if (answer := child.stdout.readline()).endswith(b"\n"):
            return msgspec.json.decode(answer, type=Outcome)
        status = _end(child)
        if status == -signal.SIGALRM:
            return Outcome("error", f"no result within timeout_s ({self._timeout_s} s)")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Outcome("error", f"its process ended: {how}")

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in self._children.values():
            child.kill()
            child.wait()

    def _own_child(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise RuntimeError("the sweep has ended")
            child = self._children.get(threading.get_ident())
            if child is None or child.poll() is not None:
                paths = [str(Path(fsai_sim.__file__).parent.parent), *filter(None, sys.path)]
                child = self._children[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-m", __name__, str(self._timeout_s)],
                    cwd=self._folder,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,  # Ctrl-C is for the sweep, and fails no race
                )
            return child


def _end(child: "subprocess.Popen[bytes]") -> int:
    with suppress(subprocess.TimeoutExpired):
        child.communicate(timeout=5)
    child.kill()
    return child.wait()


class _LastError(logging.Handler):
    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and (error := record.exc_info[1]):
            self.text = f": {type(error).__name__}: {error}"


def _serve(timeout_s: int) -> None:
    # A controller may print, or read its input: the pipes are moved out of its way.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tune_process()
    from fsai_sim.race.config import RunConfig
    from fsai_sim.race.entry import prepare_race
    from fsai_sim.race.runner import run_race
    from fsai_sim.support.compile_locks import pause_alarm_while_compiling

    pause_alarm_while_compiling()
    logging.getLogger().addHandler(error := _LastError())
    for request in requests:
        # The alarm ends this process, even if the sweep was killed and cannot.
        signal.alarm(timeout_s)
        error.text = ""
        try:
            race = prepare_race(msgspec.json.decode(request, type=RunConfig))
            outcome = msgspec.convert(run_race(race), Outcome, from_attributes=True)
            outcome = msgspec.structs.replace(outcome, track_warnings=race.track.warnings)
            if error.text:
                reason = f"{outcome.reason}{error.text}"[:_MAX_REASON]
                outcome = msgspec.structs.replace(outcome, reason=reason)
        except InputError as refusal:
            outcome = Outcome("error", str(refusal)[:_MAX_REASON])
        signal.alarm(0)
        answers.write(msgspec.json.encode(outcome) + b"\n")


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve(int(sys.argv[1]))
