"""Turns the true state of the car into sensor messages and transforms."""

from typing import Any

from geometry_msgs.msg import PoseArray
from tf2_msgs.msg import TFMessage

from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.readings import MotionReadings, Readings
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS
from fsai_sim.nodes.interfaces import messages, sensor_messages, tick_messages, topics
from fsai_sim.nodes.race.event_watch import EventWatch
from fsai_sim.nodes.race.perception.sensor_output import SensorOutput
from fsai_sim.nodes.race.true_state import listen_to_car
from fsai_sim.nodes.runtime.base import POLL_S, SimNode
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.nodes.viz.track_scene import cone_poses
from fsai_sim.race.input_topics import cones_topic
from fsai_sim.sim.events.kinds import MOTION
from fsai_sim.sim.sensors.delay import Delayed, Stamped
from fsai_sim.sim.sensors.heading import HeadingNoise
from fsai_sim.sim.sensors.lidar import Lidar
from fsai_sim.sim.sensors.odometry_covariance import OdometryCovariance
from fsai_sim.sim.sensors.suite import SensorSuite
from fsai_sim.support.clock import Schedule
from fsai_sim.support.geometry import Pose
from fsai_sim.support.random_streams import random_stream
from fsai_sim.vehicle.state import CarState

_SENSOR_HEIGHT_M = 0.15


class Perception(SimNode):
    def turns(self) -> Turns:
        self._race = self.await_race()
        self._settings = self._race.config.sensors
        self.show_settings(self._race.config, "sensors")
        own = set(OPTIONAL_SENSORS).difference(self._race.config.rendered_apart)
        self._optional = SensorOutput(self, self._race, own)
        self._optional.warm_up()
        self._heading_noise = HeadingNoise(self._race.config)
        self._begin(origin=0)
        self._lidar.scan(Pose(0.0, 0.0, 0.0))  # compiles its kernel before the clock starts
        is_detector = cones_topic(self._race.config) == topics.CONES.name
        self._cones_topic = topics.CONES if is_detector else topics.SIMULATED_CONES
        outputs = [self._cones_topic, topics.RAYS, topics.SCAN, topics.ODOMETRY, topics.IMU]
        outputs += [topics.WHEELS, topics.TF, *[topics.CONE_POSES] * self._shows_cones]
        self._out = {topic.name: self.advertise(topic) for topic in outputs}
        self._publish_mounts()
        self.await_recorder(self._race.config)
        self.await_referee(self._race.config)
        listen_to_car(self, self._race, self._on_state)
        while True:
            yield POLL_S

    def _begin(self, origin: int) -> None:
        race = self._race
        self._origin, self._tick = origin, -1
        self._events = EventWatch(race)
        timeline = self._events.timeline
        self._suite = SensorSuite(race, timeline)
        self._shows_cones = self._suite.cones.can_move or self._suite.cones.objects.can_change
        self._scans = Delayed[Stamped](self._settings.lidar.schedule, timeline, "lidar")
        self._headings = Delayed[Stamped](Schedule(1), timeline, "imu")
        self._sent, self._lidar_settings = dict.fromkeys(MOTION, -1), self._settings.lidar
        self._drift = OdometryCovariance(self._settings.motion)
        self._lidar = Lidar(
            self._settings.lidar, self._suite.cones, random_stream(race.config.seed, "lidar")
        )
        self._optional.begin(origin, self._suite.cones)
        self._readings: Readings | None = None
        self._cones_sent = b""

    def _on_state(self, car: CarState, message: Any) -> None:
        if decoding.origin_of(message) != self._origin:
            self._begin(decoding.origin_of(message))
        if car.tick == self._tick and self._readings:
            self._optional.publish()  # the tick is repeated for a late controller
            self._sent = dict.fromkeys(MOTION, -1)
            self._publish(car, self._readings, None)
            return
        self._events.see(car)
        before, self._readings, self._tick = self._readings, self._suite.step(car), car.tick
        self._optional.step(car)  # first, since the wheels' message lets a bridge's clock go on
        self._publish(car, self._readings, before)
        if self._shows_cones:
            self._publish_moved_cones(car.tick)
        self._publish_scans(car)

    def _publish_scans(self, car: CarState) -> None:
        stated, lidar = self._settings.lidar, self._lidar
        if stated.schedule.is_due(car.tick):
            if self._suite.settings.lidar != self._lidar_settings:
                self._lidar_settings = self._suite.settings.lidar
                lidar.adjust(self._lidar_settings)
            self._scans.capture(car.tick, Stamped(car.tick, lidar.scan(car.pose)))
        for tick, ranges in self._scans.deliver(car.tick):
            self._send(
                topics.SCAN,
                messages.scan_message(lidar.angles, ranges, self._origin + tick, stated),
            )

    def _publish(self, car: CarState, readings: Readings, before: Readings | None) -> None:
        motion, cones, rays = readings
        if cones and not (before and before.cones is cones):
            self._send(self._cones_topic, tick_messages.detections_message(cones, self._origin))
        if rays and not (before and before.rays is rays):
            self._send(topics.RAYS, tick_messages.rays_message(rays, self._origin))
        if motion.tick == car.tick:
            self._publish_motion(car, motion)

    def _publish_motion(self, car: CarState, motion: MotionReadings) -> None:
        noise = self._settings.motion
        if now := self._new_stamp("wheels"):
            self._send(topics.WHEELS, tick_messages.wheels_message(motion.wheels, now))
        drift, white = self._drift.update(motion), self._heading_noise
        heading = motion.odometry.pose.yaw + white.at(car.tick), drift[2, 2] + white.variance
        self._headings.pass_on(car.tick, Stamped(car.tick, heading))
        if (now := self._new_stamp("imu")) and (arrived := self._headings.newest):
            imu = tick_messages.imu_message(motion.imu, now, noise)
            self._send(topics.IMU, tick_messages.set_heading(imu, *arrived.value))
        if now := self._new_stamp("odometry"):
            odometry = tick_messages.noisy_odometry_message(motion.odometry, now, noise, drift)
            self._send(topics.ODOMETRY, odometry)
        self._publish_transforms(car, motion.odometry.pose)

    def _new_stamp(self, name: str) -> int | None:
        """None while an event holds that reading back."""
        before, self._sent[name] = self._sent[name], self._suite.stamp_of(name)
        return None if self._sent[name] == before else self._origin + self._sent[name]

    def _publish_transforms(self, car: CarState, drifting: Pose) -> None:
        links = [(messages.ODOM, messages.BASE_LINK, drifting)]
        if self._race.config.graph.map_to_odom != "controller":
            # It takes up the drift, so that map -> base_link is the true pose.
            links.insert(0, (messages.MAP, messages.ODOM, car.pose.compose(drifting.inverse())))
        self._send(topics.TF, tick_messages.tf_message(self._origin + car.tick, *links))

    def _publish_moved_cones(self, tick: int) -> None:
        cones = self._suite.cones
        if (
            now := cones.positions.tobytes() + cones.headings.tobytes() + cones.present.tobytes()
        ) != self._cones_sent:
            self._cones_sent, head = now, messages.header(self._origin + tick, messages.MAP)
            self._send(topics.CONE_POSES, PoseArray(header=head, poses=cone_poses(cones)))

    def _publish_mounts(self) -> None:
        vehicle = self._race.actual_vehicle
        mounts = [
            (messages.IMU_LINK, vehicle.cog_to_rear_m, vehicle.cog_height_m),
            (messages.LIDAR_LINK, self._settings.lidar.mount_x_m, _SENSOR_HEIGHT_M),
            (messages.RAYS_LINK, self._settings.rays.mount_x_m, _SENSOR_HEIGHT_M),
        ]
        transforms = [
            messages.transform_message(
                messages.BASE_LINK, frame, Pose(x, 0.0, 0.0), decoding.FIRST_ORIGIN, z
            )
            for frame, x, z in mounts
        ]
        transforms += sensor_messages.mount_messages(self._settings)
        start, first = self._race.track.start, decoding.FIRST_ORIGIN
        transforms.append(messages.transform_message(messages.MAP, messages.START, start, first))
        self.advertise(topics.TF_STATIC).publish(TFMessage(transforms=transforms))

    def _send(self, topic: topics.Topic, message: Any) -> None:
        self._out[topic.name].publish(message)
