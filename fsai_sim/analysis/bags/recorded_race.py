"""The last attempt in a race's bag: its messages by tick."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.inputs.topic_names import COMMAND_TOPICS
from fsai_sim.sim.events.timeline import Timeline
from fsai_sim.sim.setup import SimConfig, timeline_for
from fsai_sim.support.errors import prefix_errors
from fsai_sim.track.model import Track

_SPARSE, _SPARSE_TICKS = ("vehicle/state", "race/status"), 50
_Config = TypeVar("_Config")


@dataclass(frozen=True)
class RecordedRace(Generic[_Config]):
    config: _Config | None
    track: Track | None
    origin: int  # the stamp of tick 0
    resets: int
    by_tick: dict[str, dict[int, Any]]  # for each topic; empty for one that is missing
    bag: Bag | None = None  # for clouds and images, which are too large to hold


def read_recorded_race(
    bag: Bag,
    topics: Collection[str],
    config_from: Callable[[Any], _Config],
    sender: str | None = None,
    in_full_ticks: float = math.inf,
    decoders: Mapping[str, Callable[[Any], Any]] | None = None,
) -> RecordedRace[_Config]:
    """Stamps order the messages, since `ros2 bag record` keeps time by the wall clock.

    `config_from` reads the message on race/config.
    Past `in_full_ticks` only the car's state and the race's status are kept, and thinly.
    Of a topic in `decoders`, only what its decoder returns is kept.
    """
    tick, wanted = 0, {*topics, "race/config", "track"}
    latched, origins = {}, set()
    stamped: dict[str, dict[int, Any]] = defaultdict(dict)

    def is_kept(topic: str) -> bool:
        return tick <= in_full_ticks or topic in _SPARSE

    for topic, _, message in bag.messages(wanted, is_kept):
        if topic in ("race/config", "track"):
            latched[topic] = message
            continue
        if hasattr(message, "tick"):
            origins.add(decoding.origin_of(message))
            tick = message.tick
        if tick > in_full_ticks and stamped[topic]:  # the newest replaces the last, if that is near
            last, *before = itertools.islice(reversed(stamped[topic]), 2)
            if before and last - before[0] < _SPARSE_TICKS:
                del stamped[topic][last]
        # Of several commands for one tick, the first is from the sender that was there first.
        if topic not in COMMAND_TOPICS or sender in (None, message.header.frame_id):
            kept = decoders[topic](message) if decoders and topic in decoders else message
            stamped[topic].setdefault(decoding.time_of(message), kept)
    origin = max(origins, default=decoding.FIRST_ORIGIN)
    by_tick = {
        topic: {
            now - origin: stamped[topic][now] for now in sorted(stamped[topic]) if now >= origin
        }
        for topic in topics
    }
    with prefix_errors(bag.path):
        config = config_from(latched["race/config"]) if "race/config" in latched else None
    track = decoding.track_from(latched["track"]) if "track" in latched else None
    return RecordedRace(config, track, origin, max(len(origins) - 1, 0), by_tick, bag)


def timeline_in(race: RecordedRace[Any], config: SimConfig) -> Timeline:
    """Having seen the whole of the recorded race."""
    timeline = timeline_for(config, race.track)
    for tick, status in race.by_tick["race/status"].items() if config.events else ():
        timeline.see(tick, status.progress_m)
    return timeline
