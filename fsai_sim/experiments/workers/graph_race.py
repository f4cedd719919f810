"""One race of a team's `program`, in a launch of its own."""

import signal
import subprocess
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.workers.ros_domains import own_domain
from fsai_sim.race.config import RunConfig
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.sim.results.program_report import last_lines
from fsai_sim.sim.results.result import Result, read_result
from fsai_sim.support.settings import settings_text

_UNATTENDED = "live", "rviz", "record", "keep_alive"
_LINES_IN_REASON = 3


def race_in_graph(config: RunConfig, scratch: Path, out: Path | None, timeout_s: int) -> Outcome:
    """The launch stays in this process's group, and its nodes end when it does."""
    folder, log = RunFolder(out or scratch / "run"), scratch / "launch.log"
    (file := scratch / ".race.yaml").write_text(settings_text(config), encoding="utf-8")
    arguments = [f"config:={file}", f"out:={folder.path}", "auto_start:=true"]
    arguments += [f"{name}:=false" for name in _UNATTENDED]
    with own_domain() as environment, log.open("wb") as output:
        launch = subprocess.Popen(
            [sys.executable, "-m", "fsai_sim", "launch", *arguments],
            env=environment,
            stdout=output,
            stderr=output,
        )
        try:
            launch.wait(timeout_s)
        except subprocess.TimeoutExpired:
            lines = last_lines(folder.program_log)
            launch.send_signal(signal.SIGTERM)
            launch.wait()
            return Outcome("error", _quoting(f"no result within timeout_s ({timeout_s} s)", lines))
    if folder.result.exists() and (result := read_result(folder.result)).reason != "interrupted":
        return _outcome_of(result)
    return Outcome("error", _quoting("the launch failed", last_lines(log)))


def _outcome_of(result: Result) -> Outcome:
    outcome = msgspec.convert(result, Outcome, from_attributes=True)
    if not (report := result.program) or result.is_finished:
        return outcome
    if report.failure:
        reason = _quoting(f"{result.reason}: the program {report.failure}", report.last_lines)
    elif result.reason in ("controller_timeout", "controller_silent", "comms_lost"):
        reason = _quoting(f"{result.reason}: the program fell silent", report.last_lines)
    else:
        return outcome
    # It was not the driving that failed. A crash is raced again for its files, and a hang is not.
    is_hang = result.reason == "controller_timeout"
    return replace(outcome, status="error" if is_hang else outcome.status, reason=reason)


def _quoting(text: str, lines: list[str]) -> str:
    quoted = " | ".join(line.strip() for line in lines[-_LINES_IN_REASON:])
    return f"{text}; its last lines: {quoted}" if lines else text
