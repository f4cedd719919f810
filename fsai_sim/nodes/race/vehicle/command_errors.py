"""Tells the car and the referee of an outside node's command that the car cannot take."""

from collections.abc import Mapping

from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.stack.answers import require_finite
from fsai_sim.stack.stage import StageError


class CommandErrors:
    def __init__(self, node: SimNode, config: RunConfig) -> None:
        self.kind = "tracker" if "tracker" in config.outside_stages else "controller"
        self._out = node.advertise(topics.COMMAND_ERROR)

    def report(self, sender: str, fields: Mapping[str, float], now: int) -> None:
        """Names the first of `fields` that is not finite."""
        try:
            require_finite(fields)
        except ValueError as error:
            self.report_refusal(sender, str(error), now)

    def report_refusal(self, sender: str, why: str, now: int) -> None:
        failure = StageError(self.kind, f"node ({sender})", ValueError(why))
        self._out.publish(messages.stack_status_message(False, failure, {}, now, sender))
