"""Runs some of the optional sensors, and publishes each reading as it is delivered."""

from collections.abc import Callable, Collection
from typing import Any

from fsai_sim.inputs.optional_readings import (
    NO_READINGS,
    CameraFrame,
    Fix,
    GroundSpeed,
    OptionalReadings,
    PointCloud,
)
from fsai_sim.inputs.sensor_settings import enabled_sensors
from fsai_sim.nodes.interfaces import messages, sensor_messages, topics
from fsai_sim.nodes.interfaces.sensor_messages import CAMERA_OPTICAL, link_of
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.entry import Race
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.optional import OptionalSensors
from fsai_sim.sim.sensors.suite import live_cones_of
from fsai_sim.vehicle.state import CarState


class SensorOutput:
    def __init__(self, node: SimNode, race: Race, only: Collection[str]) -> None:
        self._race, self._settings = race, race.config.sensors
        self.names = [name for name in enabled_sensors(self._settings) if name in only]
        self._out = {t.name: node.advertise(t) for n in self.names for t in topics.OF_SENSOR[n]}

    def warm_up(self) -> None:
        """Compiles the kernels before the clock starts."""
        if self.names:
            sensors = OptionalSensors(self._race, live_cones_of(self._race), self.names)
            sensors.step(CarState(0, *self._race.track.start))

    def begin(self, origin: int, cones: LiveCones) -> None:
        self._origin, self._readings = origin, NO_READINGS
        self._sensors = OptionalSensors(self._race, cones, self.names)

    def is_heard(self, name: str) -> bool:
        return any(self._out[t.name].get_subscription_count() for t in topics.OF_SENSOR[name])

    def step(self, car: CarState, unwanted: Collection[str] = ()) -> None:
        before, self._readings = self._readings, self._sensors.step(car, unwanted)
        if self._readings is not before:
            self.publish(before)

    def publish(self, before: OptionalReadings = NO_READINGS) -> None:
        """The newest readings, less those that were sent `before`."""
        senders: list[Callable[[Any], None]]
        senders = [self._send_cloud, self._send_frame, self._send_fix, self._send_ground_speed]
        for send, reading, sent in zip(senders, self._readings, before, strict=True):
            if reading and reading is not sent:
                send(reading)

    def _send_cloud(self, cloud: PointCloud) -> None:
        head = messages.header(self._origin + cloud.tick, link_of("lidar3d"))
        self._send(topics.CLOUD, sensor_messages.cloud_message, cloud, head)

    def _send_frame(self, frame: CameraFrame) -> None:
        head = messages.header(self._origin + frame.tick, CAMERA_OPTICAL)
        self._send(topics.CAMERA_INFO, sensor_messages.camera_info_message, frame, head)
        self._send(topics.IMAGE, sensor_messages.image_message, frame.colour, "rgb8", head)
        self._send(topics.DEPTH, sensor_messages.image_message, frame.depth, "32FC1", head)
        self._send(topics.BOXES, sensor_messages.boxes_message, self._sensors.true_boxes, head)

    def _send_fix(self, fix: Fix) -> None:
        now, noise = self._origin + fix.tick, self._settings.gnss.speed_noise_mps
        head = messages.header(now, link_of("gnss"))
        self._send(topics.FIX, sensor_messages.fix_message, fix, head)
        velocity = fix.east_mps, fix.north_mps, noise, 0.0, messages.header(now, messages.MAP)
        self._send(topics.GNSS_VELOCITY, sensor_messages.velocity_message, *velocity)

    def _send_ground_speed(self, speed: GroundSpeed) -> None:
        head = messages.header(self._origin + speed.tick, link_of("ground_speed"))
        sensor = self._settings.ground_speed
        velocity = speed.vx, speed.vy, sensor.noise_mps, sensor.scale_error, head
        self._send(topics.GROUND_SPEED, sensor_messages.velocity_message, *velocity)

    def _send(self, topic: topics.Topic, build: Callable[..., Any], *parts: Any) -> None:
        if (out := self._out[topic.name]).get_subscription_count():
            out.publish(build(*parts))
