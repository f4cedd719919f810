"""The optional sensors' readings in a bag, read as a replay reaches them: they may be gigabytes."""

from collections import defaultdict
from typing import Any

from fsai_sim.analysis.bags.optional_decoding import SensorInbox, readings_from
from fsai_sim.analysis.bags.recorded_race import RecordedRace, timeline_in
from fsai_sim.inputs.optional_readings import OptionalReadings
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS
from fsai_sim.sim.setup import SimConfig
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError


class RecordedSensors:
    def __init__(self, race: RecordedRace[Any], config: SimConfig, names: list[str]) -> None:
        self._origin, self._last_tick = race.origin, max(race.by_tick["race/status"])
        self._inboxes = [SensorInbox(name, config, timeline_in(race, config)) for name in names]
        self._lost: dict[str, set[int]] = defaultdict(set)
        kept = race.bag.topics() if race.bag and names else set()
        for inbox in self._inboxes:
            if missing := [topic for topic in inbox.topics if topic not in kept]:
                raise InputError(
                    f"a replay needs {', '.join(missing)}, which the bag lacks: to do without, "
                    f"--set sensors.{inbox.name}.enabled=false"
                )
        self._streams = {i.name: race.bag.messages(i.topics) for i in self._inboxes if race.bag}

    def at(self, tick: int) -> OptionalReadings:
        """Ask in order."""
        for inbox in self._inboxes:
            stream = self._streams[inbox.name]
            while inbox.is_behind(self._origin, tick) and (found := next(stream, None)):
                inbox.add(found[0], found[2])
        readings = readings_from(self._inboxes, self._origin, tick)
        for inbox in self._inboxes:
            reading = readings[OPTIONAL_SENSORS.index(inbox.name)]
            due = inbox.schedule.newest_delivered(tick)
            if due > (reading.tick if reading else -1) and tick < self._last_tick:
                self._lost[inbox.name].add(due)
        return readings

    def caveats(self) -> tuple[str, ...]:
        return tuple(
            f"the bag lacks {len(ticks)} readings of sensors.{name}, the first at "
            f"{to_seconds(min(ticks)):.2f} s, so commands may differ from there on"
            for name, ticks in self._lost.items()
        )
