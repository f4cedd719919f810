"""The driver of a replay: timed, recorded if there is a folder, and named if it fails."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from time import perf_counter
from typing import Any

from threadpoolctl import threadpool_limits

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.race.config import RunConfig
from fsai_sim.race.drive.folder import Failure
from fsai_sim.race.drive.record import DriveRecord
from fsai_sim.stack.stage import StageError
from fsai_sim.support.errors import InputError, in_words
from fsai_sim.support.signals import Stopped, StopRequest
from fsai_sim.support.terminal_text import ProgressLine
from fsai_sim.vehicle.command import Command

_log = logging.getLogger(__name__)


def require_own_driver(config: RunConfig) -> None:
    if config.has_outside_controller:
        raise InputError(f"a replay cannot run {config.controller}: choose one with --controller")
    for kind in config.outside_stages:
        raise InputError(f"its {kind} is an outside node: choose one with --{kind}")


class Replayer:
    def __init__(
        self,
        start_record: Callable[[Briefing], DriveRecord] | None = None,
        stop: StopRequest | None = None,
    ) -> None:
        """The record starts with the driver, so that bad input leaves no folder."""
        self._start_record, self._stop = start_record, stop
        self.record: DriveRecord | None = None
        self.failure: Failure | None = None
        self.is_interrupted = False
        self.notes: list[str] = []
        self._time_s: float | None = None
        self._untold: Briefing | None = None

    @property
    def is_whole(self) -> bool:
        return not (self.failure or self.is_interrupted)

    @property
    def detections(self) -> DetectedCones | None:
        return None if self._untold else self._driver.detections

    @contextmanager
    def running(self, controller: str, briefing: Briefing) -> Iterator[None]:
        """Around the calls of `answer`. A failed stage or a signal ends the block."""
        self._driver, self._untold = Driver(controller), briefing
        self.record = self._start_record(briefing) if self._start_record else None
        try:
            # One thread, as in a race: the last digits of BLAS depend on the count.
            with threadpool_limits(1, "blas"), closing(ProgressLine()) as self._progress:
                yield
        except StageError as error:  # it is the user's own code, so its traceback helps
            _log.error("%s", error, exc_info=error.cause)
            self.failure = Failure(error.kind, self._time_s, str(error))
            if self.record:
                self.record.note_failure(error, self._time_s)
        except Stopped:
            self.is_interrupted = True
        except (InputError, OSError) as error:  # what came before it is kept
            if self.record:
                self.record.close(True, [f"It ended early: {in_words(error)}."])
            raise

    def answer(self, observation: Observation | None, is_before_go: bool = False) -> Command:
        if briefing := self._untold:  # here, so that a failure is inside `running`'s block
            self._untold = None
            self._call(self._driver.reset, briefing)
        driver, began = self._driver, perf_counter()
        self._time_s = observation.time_s if observation else self._time_s
        command: Command = self._call(driver.answer, observation, is_before_go)
        if observation is None or is_before_go:
            return command
        if self.record:
            self.record.note_step(driver, observation, command, perf_counter() - began)
        if driver.stack and (why := driver.stack.lane_watch.given_up):
            driver.stack.lane_watch.given_up = None  # the recorded car may yet drive on
            self.notes = self.notes or [
                f"At {observation.time_s:.2f} s the stack would have given up for lack of a lane: "
                f"{why}. The replay went on."
            ]
        if self._progress.is_due:
            self._progress.show(f"replaying {observation.time_s:6.1f} s")
        return command

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._stop:
            return self._stop.interruptible(function, *arguments)
        return function(*arguments)
