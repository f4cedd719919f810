"""The sensors that are off unless asked for, each on its own schedule."""

import sys
from collections.abc import Collection
from typing import Any, NamedTuple

from fsai_sim.inputs.optional_readings import OptionalReadings, TrueBoxes, read_only
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS, RENDERED_SENSORS, enabled_sensors
from fsai_sim.sim.events.changes import Circumstances
from fsai_sim.sim.sensors.delay import Delayed
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.setup import RaceSetup, circumstances_of, schedule_of
from fsai_sim.support.random_streams import random_stream
from fsai_sim.vehicle.state import CarState


class OptionalState(NamedTuple):
    frames: dict[str, Delayed[Any]]
    sensors: dict[str, Any]  # those with a memory, which the lidar and the camera have not


class OptionalSensors:
    """`cones` are the suite's, so step the suite first: it moves those that are hit.

    It follows their timeline.
    """

    def __init__(
        self,
        race: RaceSetup,
        cones: LiveCones,
        only: Collection[str] = OPTIONAL_SENSORS,
        label: str = "",
    ) -> None:
        """Two lidars or cameras of one race need different labels, or they share their noise."""
        settings = race.config.sensors
        self.names = [name for name in enabled_sensors(settings) if name in only]
        self._race, self._label = race, label
        self._usual = self._now = circumstances_of(race)
        sensors = {name: _make_sensor(name, race, self._usual, cones, label) for name in self.names}
        self._renderers = {name: sensors.pop(name) for name in RENDERED_SENSORS if name in sensors}
        frames: dict[str, Delayed[Any]] = {
            name: Delayed(schedule_of(race.config, name), cones.timeline, name)
            for name in self.names
        }
        self.resume(OptionalState(frames, sensors), cones)

    def resume(self, state: OptionalState, cones: LiveCones) -> None:
        self.state, self._cones = state, cones
        for renderer in self._renderers.values():
            renderer.surroundings.look_at(cones)
        self._follow_events()
        self._gather()

    def step(self, car: CarState, unwanted: Collection[str] = ()) -> OptionalReadings:
        """Call at each `next_capture`. A reading stays the same object until a newer one comes.

        A sensor that is `unwanted` captures nothing at this tick, and delivers None for it.
        """
        if self._cones.timeline.changed_at != self._followed:
            self._follow_events()
        for name, frames in self.state.frames.items():
            if car.tick >= frames.next_capture:
                frames.capture(car.tick, None if name in unwanted else self._measure(name, car))
            frames.deliver(car.tick)
        if self.names:
            self._gather()
        return self.readings

    def _follow_events(self) -> None:
        timeline, before = self._cones.timeline, self._now
        now = self._now = self._usual.under(timeline.active_events)
        self._followed = timeline.changed_at
        for name, sensor in self.state.sensors.items():
            sensor.adjust(getattr(now.sensors, name))
        if (now.sensors, now.errors) != (before.sensors, before.errors):
            for name in self._renderers:
                self._renderers[name] = _make_sensor(
                    name, self._race, now, self._cones, self._label
                )

    def _gather(self) -> None:
        frames = self.state.frames
        newest = {name: each.newest for name, each in frames.items()}
        self.true_boxes: TrueBoxes | None  # of the newest camera frame; no stage sees them
        newest["camera"], self.true_boxes = newest.get("camera") or (None, None)
        for name in RENDERED_SENSORS:
            if frame := newest.get(name):
                read_only(frame)  # also one that was saved, and has come back as a copy
        self.readings = OptionalReadings._make(map(newest.get, OPTIONAL_SENSORS))
        self.next_capture = min(
            (each.next_capture for each in frames.values()), default=sys.maxsize
        )

    def _measure(self, name: str, car: CarState) -> Any:
        if name == "lidar3d":
            return self._renderers[name].sweep(car)
        if name == "camera":
            return self._renderers[name].capture(car)
        return self.state.sensors[name].measure(car)


def _make_sensor(
    name: str, race: RaceSetup, now: Circumstances, cones: LiveCones, label: str
) -> Any:
    """A sensor's module is imported only here, so that one that is off costs nothing."""
    settings, seed = now.sensors, race.config.seed
    if name == "lidar3d":
        from fsai_sim.sim.sensors.lidar3d import Lidar3d

        return Lidar3d(settings, race.track, cones, seed, now.errors, label)
    if name == "camera":
        from fsai_sim.sim.sensors.camera import Camera

        return Camera(settings, race.track, cones, seed, label)
    if name == "gnss":
        from fsai_sim.sim.sensors.gnss import Gnss

        return Gnss(settings.gnss, random_stream(seed, "gnss"))
    from fsai_sim.sim.sensors.ground_speed import GroundSpeedSensor

    return GroundSpeedSensor(settings.ground_speed, random_stream(seed, "ground_speed"))
