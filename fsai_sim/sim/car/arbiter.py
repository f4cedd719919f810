"""Which sender drives, when more than one sends commands."""

import logging

from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.errors import unknown_name
from fsai_sim.vehicle.command import Command

_log = logging.getLogger(__name__)


class Arbiter:
    """The first sender drives until it falls silent or another is selected. The rest stand by."""

    def __init__(self, handover_ticks: int) -> None:
        self.active = ""
        self._handover_ticks = handover_ticks
        self._heard_at: dict[str, int] = {}
        self._pending: dict[str, Command | None] = {}

    @property
    def senders(self) -> list[str]:
        """Those heard in the last second."""
        return list(self._heard_at)

    @property
    def active_has_answered(self) -> bool:
        return self.active in self._pending

    @property
    def any_has_answered(self) -> bool:
        return bool(self._pending)

    def offer(self, sender: str, command: Command | None, tick: int) -> None:
        """None is an answer that holds no usable command."""
        self.active = self.active or sender
        if command is None:
            self._pending.setdefault(sender, None)
            return
        if sender != self.active and sender not in self._heard_at:
            _log.warning(
                "%s also sends commands: it stands by while %s drives", sender, self.active
            )
        self._pending[sender], self._heard_at[sender] = command, tick

    def select(self, sender: str) -> None:
        if sender not in self._heard_at:
            raise unknown_name("sender", sender, self.senders)
        if sender != self.active:
            _log.warning("%s takes over from %s", sender, self.active)
            self.active = sender

    def take(self, tick: int, overdue: bool = False) -> Command | None:
        """The newest command of whoever drives. `overdue` gives up on the active sender now."""
        if self._pending.get(self.active) is None:
            silent = (
                tick - self._heard_at.get(self.active, -self._handover_ticks)
                >= self._handover_ticks
            )
            standby = [sender for sender, command in self._pending.items() if command is not None]
            if standby and (silent or overdue):
                self.select(standby[0])
        command = self._pending.get(self.active)
        self._pending.clear()
        self._heard_at = {s: at for s, at in self._heard_at.items() if tick - at < TICKS_PER_SECOND}
        return command
