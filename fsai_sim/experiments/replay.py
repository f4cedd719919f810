"""Recorded sensor data fed to a controller, and where its commands differ from those recorded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.recorded_race import RecordedRace
from fsai_sim.analysis.bags.recorded_sensors import RecordedSensors
from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS, enabled_sensors
from fsai_sim.inputs.topic_names import INPUT_TOPICS
from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.input_topics import every_tick_topics, frame_schedules
from fsai_sim.race.settings.controller_settings import sensors_read, settle_controller
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.setup import briefing_for
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.support.settings import Tree, merge, to_tree, without
from fsai_sim.vehicle.command import Command

TOPICS = *INPUT_TOPICS, "command", "vehicle/state"
_JOINED_S = 0.5  # differences closer together than this are one stretch
_LISTED = 10


@dataclass(frozen=True)
class Comparison:
    times_s: Floats
    progress_m: Floats
    recorded: Floats  # a row a step: steering angle, throttle, brake
    replayed: Floats
    caveats: tuple[str, ...] = ()

    @property
    def differences(self) -> Floats:
        """A command that is not finite equals only another such."""
        lost = ~np.isfinite(self.replayed), ~np.isfinite(self.recorded)
        plain = np.abs(np.where(lost[0], 0, self.replayed) - np.where(lost[1], 0, self.recorded))
        return np.where(lost[0] != lost[1], np.inf, plain)

    def stretches(self, tolerance: float) -> list[Any]:
        """The steps of each stretch in which the commands differ."""
        steps = np.flatnonzero(self.differences.max(axis=1) > tolerance)
        gaps = np.flatnonzero(np.diff(self.times_s[steps]) > _JOINED_S) + 1
        return np.split(steps, gaps) if len(steps) else []

    def summary(self, tolerance: float) -> str:
        def worst(steps: Any) -> str:
            steer, throttle, brake = self.differences[steps].max(axis=0)
            return f"steering {steer:.3g} rad, throttle {throttle:.3g}, brake {brake:.3g}"

        stretches = self.stretches(tolerance)
        count = sum(map(len, stretches))
        lines = [f"{count} of {len(self.times_s)} commands differ; by at most {worst(slice(None))}"]
        for steps in stretches[:_LISTED]:
            (began, ended), (at, to) = (v[steps[[0, -1]]] for v in (self.times_s, self.progress_m))
            lines.append(f"  {began:.2f}-{ended:.2f} s, {at:.0f}-{to:.0f} m: {worst(steps)}")
        more = len(stretches) - _LISTED
        return "\n".join(lines + [f"  and {more} more stretches"] * (more > 0))

    def rows(self) -> list[dict[str, float]]:
        names = [f"{side}_{name}" for side in ("recorded", "replayed") for name in Command._fields]
        table = np.column_stack([self.times_s, self.progress_m, self.recorded, self.replayed])
        return [dict(zip(["t", "progress", *names], row, strict=True)) for row in table.tolist()]


def configure(race: RecordedRace[RunConfig], overrides: Iterable[Tree]) -> RunConfig:
    """The recorded configuration, with another controller or tuning."""
    if race.config is None:
        raise InputError("a replay needs race/config, which the bag lacks")
    config = race.config
    for layer in overrides:
        tree = to_tree(config)
        # Another controller would choose its own sensors and lockstep, but the bag's are fixed.
        fixed = {key: tree[key] for key in ("sensors", "graph")}
        config = load_config(None, [tree, merge(fixed, layer) if "controller" in layer else layer])
    if config.has_outside_controller:
        raise InputError(f"it was driven by {config.controller}: choose one with --controller")
    for kind in config.outside_stages:
        raise InputError(f"its {kind} was an outside node: choose one with --{kind}")
    config = settle_controller(config)
    for name in enabled_sensors(config.sensors):
        if name not in enabled_sensors(race.config.sensors):
            raise InputError(
                f"sensors.{name} was off in this race: to replay without it, "
                f"--set sensors.{name}.enabled=false"
            )
    switches = [f"{name}.enabled" for name in OPTIONAL_SENSORS]
    asked, recorded = (without(to_tree(c.sensors), *switches) for c in (config, race.config))
    if asked != recorded:
        raise InputError(f"{config.controller} needs other sensors than those recorded")
    return config


def _lost_ticks(race: RecordedRace[RunConfig], config: RunConfig) -> Iterator[int]:
    """A tick for each input that the controller got and the recorder dropped."""
    control = config.control.schedule
    schedules = dict.fromkeys(every_tick_topics(config), control)
    for topic, schedule in (schedules | frame_schedules(race.config or config)).items():
        kept = race.by_tick[topic]
        first, last = min(kept, default=0), max(kept, default=0)
        steps = filter(control.is_due, range(last + schedule.delay))
        used = set(map(schedule.newest_delivered, steps))
        yield from (tick for tick in used - kept.keys() if tick > first)


def caveats(race: RecordedRace[RunConfig], config: RunConfig) -> Iterator[str]:
    if not config.graph.lockstep:
        yield "the race was not in lockstep, so its controller may have seen other frames"
    elif lost := list(_lost_ticks(race, config)):
        yield (
            f"the bag lacks {len(lost)} of the controller's inputs, the first at "
            f"{to_seconds(min(lost)):.2f} s, so commands may differ from there on"
        )
    status = race.by_tick["race/status"]
    if status and next(iter(status.values())).phase:
        yield "the bag begins after Go, so a controller with a memory will differ"


def replay(race: RecordedRace[RunConfig], config: RunConfig) -> Comparison:
    """Open loop: the car goes where it went, whatever the controller asks."""
    topics, known = race.by_tick, config.map == "known"
    every_tick = every_tick_topics(config)
    schedules = frame_schedules(race.config or config)
    missing = [topic for topic in (*every_tick, *schedules, "command") if not topics[topic]]
    if missing := missing + ["track"] * (known and race.track is None):
        raise InputError(f"a replay needs {', '.join(missing)}, which the bag lacks")
    optional = RecordedSensors(race, race.config or config, sensors_read(config))
    driver = Driver(config.controller)
    driver.reset(briefing_for(config, race.track))
    newest: dict[str, Any] = {}
    rows = []
    for tick in topics["race/status"]:
        for topic, schedule in schedules.items():
            newest[topic] = topics[topic].get(schedule.newest_delivered(tick), newest.get(topic))
        if any(tick not in topics[topic] for topic in every_tick):
            continue
        newest |= {topic: topics[topic][tick] for topic in every_tick}
        inputs = decoding.inputs_from(newest, race.origin)._replace(optional=optional.at(tick))
        command = driver.answer(inputs.observation, inputs.status.phase is Phase.WAITING)
        if recorded := topics["command"].get(tick):
            rows.append(
                (
                    to_seconds(tick),
                    inputs.status.progress_m,
                    *decoding.command_from(recorded),
                    *command,
                )
            )
    if not rows:
        raise InputError("no recorded command bears the stamp of the sensor data that it answers")
    table = np.array(rows)
    return Comparison(table[:, 0], table[:, 1], table[:, 2:5], table[:, 5:], optional.caveats())
