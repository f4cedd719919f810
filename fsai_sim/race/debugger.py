"""Stops a race in the debugger, just before one step of a stage."""

import signal
import sys
from typing import Any

from fsai_sim.controllers.driver import Driver
from fsai_sim.race.config import RunConfig
from fsai_sim.stack.registry import STAGES
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.signals import Stopped
from fsai_sim.support.terminal_text import ProgressLine


class Breakpoint:
    def __init__(
        self, time_s: float, kind: str | None, config: RunConfig, progress: ProgressLine
    ) -> None:
        """`config` is the driver's at that time. With no `kind`, it is the user's first stage."""
        names = {kind: name for kind, name in config.stages._asdict().items() if name}
        own = (kind for kind, name in names.items() if name not in STAGES[kind].built_in)
        self.time_s, self.kind = time_s, kind or next(own, "controller")
        if self.kind not in (*STAGES, "controller"):
            raise unknown_name("stage", self.kind, [*STAGES, "controller"])
        if self.kind not in (*names, "controller"):
            raise InputError(f"--break-in: {config.controller} has no {kind}; use controller")
        self._name, self._progress = names.get(self.kind, config.controller), progress
        self.has_stopped = False

    def arm(self, driver: Driver, time_s: float) -> bool:
        """Before each of the driver's steps. Returns whether that step may stop."""
        if is_due := time_s >= self.time_s and not self.has_stopped:
            driver.route_next_step(self.kind, self._stop)
        return is_due

    def _stop(self, stage: Any, *inputs: Any) -> Any:
        self.has_stopped = True
        self._progress.erase()
        print(f"at {inputs[0].time_s:.2f} s, before the step of the {self.kind} {self._name}")
        print("  s steps into it, c goes on, and q ends the race", flush=True)
        # At the prompt, Ctrl-C is the debugger's.
        stop_request = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return _STEPS[len(inputs) - 1](stage, *inputs)
        except KeyboardInterrupt:
            raise Stopped from None
        finally:
            if sys.gettrace():  # it will prompt again, where the line would be in its way
                self._progress.close()
            else:
                signal.signal(signal.SIGINT, stop_request)


# One for each signature, so that the prompt has the inputs by name, and `s` goes straight in.
def _step(stage: Any, observation: Any) -> Any:
    breakpoint()
    return stage.step(observation)


def _step_planner(stage: Any, observation: Any, estimate: Any) -> Any:
    breakpoint()
    return stage.step(observation, estimate)


def _step_tracker(stage: Any, observation: Any, estimate: Any, trajectory: Any) -> Any:
    breakpoint()
    return stage.step(observation, estimate, trajectory)


_STEPS: tuple[Any, ...] = _step, _step_planner, _step_tracker
