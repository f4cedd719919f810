"""Lidars and cameras that only a bridge has. Each is made and run only while the stack listens."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from fsai_sim.inputs.optional_settings import CameraSettings, Lidar3dSettings
from fsai_sim.nodes.bridges.stack_topics import Output
from fsai_sim.race.entry import Race
from fsai_sim.race.extra_sensors import sensor_alone
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.optional import OptionalSensors
from fsai_sim.vehicle.state import CarState

Build = Callable[[Any, int], Any]  # a message, from a cloud or a frame and its stamp


@dataclass
class _Sensor:
    name: str
    settings: Lidar3dSettings | CameraSettings
    outputs: list[tuple[Output, Build]]
    running: OptionalSensors | None = None
    cones: LiveCones | None = None  # which are new after a reset
    tick: int = -1
    sent: Any = None


class RenderedSensors:
    """A stack that drives in lockstep gets every frame. Otherwise a thread renders them, so that
    commands never wait, and it skips the frames for which it has no time."""

    def __init__(self, race: Race) -> None:
        self._race = race
        self._sensors: list[_Sensor] = []
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._rested_at = 0.0

    def add(
        self,
        name: str,
        settings: Lidar3dSettings | CameraSettings,
        outputs: list[tuple[Output, Build]],
    ) -> None:
        self._sensors.append(_Sensor(name, settings, outputs))

    def step(self, car: CarState, origin: int, cones: LiveCones) -> None:
        if self._job:
            if not self._job.done():
                return
            self._job.result()  # raises what the thread raised
            self._job = None
        wanted = [each for each in self._sensors if any(o.is_wanted for o, _ in each.outputs)]
        if self._race.config.graph.lockstep and self._race.config.bridge_drives:
            self._render(wanted, car, origin, cones)
        elif wanted and time.monotonic() >= self._rested_at:
            self._job = self._thread.submit(self._render, wanted, car, origin, cones)

    def _render(self, sensors: list[_Sensor], car: CarState, origin: int, cones: LiveCones) -> None:
        for sensor in sensors:
            if sensor.cones is not cones:
                sensor.running = sensor_alone(self._race, cones, sensor.name, sensor.settings)
                sensor.cones, sensor.tick = cones, -1
        began = time.thread_time()
        for sensor in sensors:
            if sensor.running and car.tick != sensor.tick:
                sensor.tick, readings = car.tick, sensor.running.step(car)
                self._publish(sensor, readings.cloud or readings.camera, origin)
        # It rests for as long as it worked, which leaves the interpreter to the bridge.
        self._rested_at = time.monotonic() + time.thread_time() - began

    def _publish(self, sensor: _Sensor, reading: Any, origin: int) -> None:
        if reading and reading is not sensor.sent:
            sensor.sent = reading
            for output, build in sensor.outputs:
                if output.is_wanted:
                    output.publisher.publish(build(reading, origin + reading.tick))
