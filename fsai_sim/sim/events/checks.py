"""Refuses, before the race, an event that could not act as it says."""

from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS, enabled_sensors
from fsai_sim.sim.events.kinds import Event
from fsai_sim.sim.setup import RaceSetup, circumstances_of, timeline_of
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.vehicle.model import model_of


def check_events(race: RaceSetup) -> None:
    for index, event in enumerate(race.config.events):
        with prefix_errors(f"events[{index}]"):
            _check_place(race, event)
            _check_sensors_are_on(race, event)
            if event.set:
                with prefix_errors("set"):
                    model_of(circumstances_of(race).under([event]).vehicle)
    with prefix_errors("events: set together"):
        circumstances_of(race).under(race.config.events)
    timeline_of(race)


def _check_place(race: RaceSetup, event: Event) -> None:
    track, lane = race.track, race.track.lane
    laps = race.laps if lane.closed else 1
    # One scenario serves an autocross and a trackdrive, so a lap of either will do.
    most = max(laps, race.config.rules.trackdrive_laps) if lane.closed else laps
    if event.at and (event.at.lap or 1) > most:
        raise InputError(f"at.lap: the race has {laps} lap(s)")
    length_m = lane.length_m if lane.closed else lane.stations[-1] - track.start_station
    for key in ("at", event.kind):
        if abs(getattr(getattr(event, key), "along_m", None) or 0) > length_m:
            raise InputError(f"{key}.along_m: {track.name} is {length_m:.0f} m long")


def _check_sensors_are_on(race: RaceSetup, event: Event) -> None:
    on = enabled_sensors(race.config.sensors) + ["gnss"] * (race.config.interface == "can")
    for name in event.names:
        if name in OPTIONAL_SENSORS and name not in on:
            raise InputError(f"{event.kind}: {name} is off: set sensors.{name}.enabled")
