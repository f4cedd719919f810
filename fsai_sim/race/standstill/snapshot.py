"""The ROS graph at one moment, as plain data. Names are full, as in /fsai/cmd."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple


class Endpoint(NamedTuple):
    """A publisher, a subscription, a server or a client."""

    node: str
    name: str
    type: str  # as in std_msgs/msg/Bool
    is_reliable: bool = True
    is_latched: bool = False

    @property
    def package(self) -> str:
        return self.type.partition("/")[0]

    @property
    def leaf(self) -> str:
        return self.name.rpartition("/")[2]


class Side(NamedTuple):
    publishers: tuple[Endpoint, ...] = ()
    subscriptions: tuple[Endpoint, ...] = ()
    servers: tuple[Endpoint, ...] = ()
    clients: tuple[Endpoint, ...] = ()


class Snapshot(NamedTuple):
    ours: Side  # the simulator's; behind a bridge, only what the bridge shows a stack
    theirs: Side  # without viewers, recorders and command-line tools
    # For the controller, or for each stage that is left to the team: any one of these will do.
    awaited: tuple[tuple[Endpoint, ...], ...]
    namespace: str = ""  # the launch's, as in /red
    domain: int = 0

    @property
    def unfed(self) -> list[Endpoint]:
        """Their subscriptions to a name that nobody publishes."""
        return _unmatched(self.theirs.subscriptions, self.ours.publishers + self.theirs.publishers)

    @property
    def unserved(self) -> list[Endpoint]:
        return _unmatched(self.theirs.clients, self.ours.servers + self.theirs.servers)

    @property
    def unheard(self) -> list[Endpoint]:
        listeners = self.ours.subscriptions + self.theirs.subscriptions
        return _unmatched(self.theirs.publishers, listeners)


def likeness(first: Endpoint, second: Endpoint) -> float:
    """Of their names, from 0 to 1. It is 1 if only the namespace differs."""
    if first.name.endswith(second.name) or second.name.endswith(first.name):
        return 1.0
    pairs = (first.name, second.name), (first.leaf, second.leaf)
    return sum(SequenceMatcher(None, *pair).ratio() for pair in pairs) / 2


def _unmatched(endpoints: Iterable[Endpoint], others: Iterable[Endpoint]) -> list[Endpoint]:
    names = {other.name for other in others}
    return [each for each in endpoints if each.name not in names]
