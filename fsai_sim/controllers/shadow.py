"""A driver that watches a race from its start, so that it can take over the moving car."""

from typing import TYPE_CHECKING

from fsai_sim.inputs.briefing import Observation
from fsai_sim.stack.stage import StageError
from fsai_sim.vehicle.command import Command

if TYPE_CHECKING:
    from fsai_sim.controllers.driver import Driver


class Shadow:
    """It builds its own map, path and count of laps. Its commands go nowhere."""

    def __init__(self, driver: "Driver", until_s: float) -> None:
        self.driver, self.until_s = driver, until_s
        self.failure: StageError | None = None  # it waits, so that the race is the same until then

    def follow(self, observation: Observation, sent: Command | None) -> None:
        """`sent` is what the car got, or None before Go."""
        if self.failure:
            return
        if stack := self.driver.stack:
            stack.lane_watch.given_up = None  # the car is not its to give up
        try:
            self.driver.answer(observation, sent is None)
        except StageError as error:
            self.failure = error
        if stack and sent is not None:
            stack.last_command = sent  # it learns the car from what the car was really asked
