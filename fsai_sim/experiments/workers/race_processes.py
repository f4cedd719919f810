"""Each race in a process of its own, so that no crash, hang or state reaches another race."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

import fsai_sim
from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.workers.race_inputs import Inputs

_WORKER = (
    "from fsai_sim.support.startup import tune_process; tune_process();"
    "from fsai_sim.experiments.workers.worker import main; main()"
)


class Raced(NamedTuple):
    outcome: Outcome
    inputs: Inputs | None  # None: they were lost with its worker
    files: dict[str, bytes] | None = None  # of its run folder, if they were asked for


class RaceProcesses:
    """One worker for each thread that calls `race`, kept for that thread's next race."""

    def __init__(self, timeout_s: int, folder: Path | None = None) -> None:
        self._timeout_s, self._folder = timeout_s, folder
        self._children: dict[int, subprocess.Popen[bytes]] = {}
        self._lock, self._closed = threading.Lock(), False

    def race(self, config: bytes, with_files: bool = False) -> Raced:
        """`config` is a run's configuration, as JSON."""
        child = self._own_child()
        assert child.stdin is not None
        assert child.stdout is not None
        with suppress(BrokenPipeError):
            child.stdin.write(b"[%b,%b]\n" % (config, msgspec.json.encode(with_files)))
            child.stdin.flush()
        if (answer := child.stdout.readline()).endswith(b"\n"):
            return msgspec.json.decode(answer, type=Raced)
        return Raced(ended_by(_end(child), self._timeout_s), None)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in self._children.values():
            child.terminate()  # it takes its race with it
        for child in self._children.values():
            child.wait()

    def _own_child(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise RuntimeError("the sweep has ended")
            child = self._children.get(threading.get_ident())
            if child is None or child.poll() is not None:
                paths = [str(Path(fsai_sim.__file__).parent.parent), *filter(None, sys.path)]
                child = self._children[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-c", _WORKER, str(self._timeout_s)],
                    cwd=self._folder,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,  # Ctrl-C is for the sweep, and fails no race
                )
            return child


def ended_by(status: int, timeout_s: int) -> Outcome:
    """The outcome of a race whose process gave none."""
    if status == -signal.SIGALRM:
        return Outcome("error", f"no result within timeout_s ({timeout_s} s)")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return Outcome("error", f"its process ended: {how}")


def _end(child: "subprocess.Popen[bytes]") -> int:
    with suppress(subprocess.TimeoutExpired):
        child.communicate(timeout=5)
    child.kill()
    return child.wait()
