"""A race's bag fed to a driver, beside the commands that were recorded."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.recorded_race import RecordedRace, timeline_in
from fsai_sim.analysis.bags.recorded_sensors import RecordedSensors
from fsai_sim.experiments.replay.comparison import Comparison
from fsai_sim.experiments.replay.replayer import Replayer, require_own_driver
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS, enabled_sensors
from fsai_sim.inputs.topic_names import COMMAND_TOPICS, INPUT_TOPICS
from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.input_topics import every_tick_topics, frame_schedules
from fsai_sim.race.settings.controller_settings import sensors_read, settle_controller
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.sensors.arrivals import Arrivals
from fsai_sim.sim.setup import briefing_for
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Tree, merge, to_tree, without

TOPICS = *INPUT_TOPICS, *COMMAND_TOPICS, "vehicle/state"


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
    require_own_driver(config)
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


def _frame_schedules(race: RecordedRace[RunConfig], config: RunConfig) -> dict[str, Arrivals]:
    recorded = race.config or config
    return frame_schedules(recorded, timeline_in(race, recorded))


def _lost_ticks(race: RecordedRace[RunConfig], config: RunConfig) -> Iterator[int]:
    """A tick for each input that the controller got and the recorder dropped."""
    control = config.control.schedule
    schedules: dict[str, Arrivals] = dict.fromkeys(every_tick_topics(config), control)
    for topic, schedule in (schedules | _frame_schedules(race, config)).items():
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


def replay(race: RecordedRace[RunConfig], config: RunConfig, replayer: Replayer) -> Comparison:
    topics, known = race.by_tick, config.map == "known"
    every_tick = every_tick_topics(config)
    schedules = _frame_schedules(race, config)
    commands = {tick: each for name in COMMAND_TOPICS for tick, each in topics[name].items()}
    missing = [topic for topic in (*every_tick, *schedules) if not topics[topic]]
    missing += ["command"] * (not commands)
    if missing := missing + ["track"] * (known and race.track is None):
        raise InputError(f"a replay needs {', '.join(missing)}, which the bag lacks")
    optional = RecordedSensors(race, race.config or config, sensors_read(config))
    rows = []
    with replayer.running(config.controller, briefing_for(config, race.track)):
        for tick, newest in _newest_by_tick(race, every_tick, schedules):
            inputs = decoding.inputs_from(newest, race.origin)._replace(optional=optional.at(tick))
            command = replayer.answer(inputs.observation, inputs.status.phase is Phase.WAITING)
            if recorded := commands.get(tick):
                where = to_seconds(tick), inputs.status.progress_m
                rows.append((*where, decoding.command_from(recorded), command))
    if not rows and replayer.is_whole:
        raise InputError("no recorded command bears the stamp of the sensor data that it answers")
    return Comparison.of(rows, (*caveats(race, config), *optional.caveats()))


def _newest_by_tick(
    race: RecordedRace[RunConfig],
    every_tick: Collection[str],
    schedules: Mapping[str, Arrivals],
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The messages that the controller had at each of its steps."""
    topics, newest = race.by_tick, dict[str, Any]()
    for tick in topics["race/status"]:
        for topic, schedule in schedules.items():
            newest[topic] = topics[topic].get(schedule.newest_delivered(tick), newest.get(topic))
        if all(tick in topics[topic] for topic in every_tick):
            newest |= {topic: topics[topic][tick] for topic in every_tick}
            yield tick, newest
