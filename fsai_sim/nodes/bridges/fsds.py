"""The topics of the Formula Student Driverless Simulator."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from fs_msgs import msg, srv
from geometry_msgs.msg import Point
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image, Imu, NavSatFix, PointCloud2

from fsai_sim.nodes.bridges.clouds_and_images import bare_cloud, bgr_image, in_frame, range_image
from fsai_sim.nodes.bridges.frames import Frames
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.vcu_codes import State

_COLOURS = {
    Colour.BLUE: msg.Cone.BLUE,
    Colour.YELLOW: msg.Cone.YELLOW,
    Colour.ORANGE: msg.Cone.ORANGE_SMALL,
    Colour.BIG_ORANGE: msg.Cone.ORANGE_BIG,
    Colour.UNKNOWN: msg.Cone.UNKNOWN,
}
_WHEELS = "fl", "fr", "rl", "rr"
_PULSES_PER_TURN = 20


class FsdsBridge(SimulatorBridge):
    def make_frames(self) -> Frames:
        ahead_m = self.config.vehicle.cog_to_rear_m
        return Frames("fsds/map", "fsds/FSCar", ahead_m, self.race.track.start)

    def begin(self) -> None:
        super().begin()
        self._command, self._signal_due = Command(), 0
        self._go: Any = None

    def connect(self) -> None:
        stack = self.stack
        root = self._root = "fsds/" if self.config.bridge.fsds.prefixed else ""
        stack.input(f"{root}control_command", msg.ControlCommand, self._on_command)
        stack.input(f"{root}signal/finished", msg.FinishedSignal, self.declare_finish)
        stack.serve(f"{root}reset", srv.Reset, self.reset)
        self._go_out = stack.output(f"{root}signal/go", msg.GoSignal)
        self._odometry_out = stack.output(f"{root}testing_only/odom", Odometry)
        self._info_out = stack.output(f"{root}testing_only/extra_info", msg.ExtraInfo)
        self._info = msg.ExtraInfo()
        self.listen(topics.RACE_STATUS, self._on_status, topics.NEWEST)
        self._track_out = stack.output(f"{root}testing_only/track", msg.Track, topics.LATCHED)
        self._track_listeners = -1

    def relay_sensors(self) -> None:
        relay, root = self.stack.relay, self._root
        relay(topics.IMU, f"{root}imu", Imu, self.body_imu)
        relay(topics.WHEELS, f"{root}wheel_states", msg.WheelStates, self._wheel_states)
        sensors, names = self.config.sensors, self.config.bridge.fsds
        if sensors.gnss.enabled:
            relay(topics.FIX, f"{root}gps", NavSatFix, partial(in_frame, self.frames.body))
        if sensors.ground_speed.enabled:
            self.relay_ground_speed(f"{root}gss")
        if sensors.lidar3d.enabled:
            name, frame = f"{root}lidar/{names.lidar}", f"fsds/{names.lidar}"
            self.mount_sensor(frame, sensors.lidar3d.mount)
            relay(topics.CLOUD, name, PointCloud2, partial(bare_cloud, frame))
        if sensors.camera.enabled:
            self._relay_camera(topics.IMAGE, names.camera, bgr_image)
            self._relay_camera(
                topics.DEPTH, names.depth_camera, partial(range_image, sensors.camera)
            )

    def _relay_camera(
        self, source: topics.Topic, camera: str, convert: Callable[[str, Any], Any]
    ) -> None:
        relay, name, frame = self.stack.relay, self._root + camera, f"fsds/{camera}"
        self.mount_sensor(frame, self.config.sensors.camera.mount)
        relay(source, f"{name}/image_color", Image, partial(convert, frame))
        relay(topics.CAMERA_INFO, f"{name}/camera_info", CameraInfo, partial(in_frame, frame))

    def report(self) -> None:
        frames, now = self.frames, self.now
        self.marshal.wants_mission = self.config.graph.auto_start
        self._odometry_out.send(lambda: frames.odometry_message(frames.truth(self.car), now))
        is_driving = self.marshal.state is State.DRIVING
        if is_driving and self._go is None:
            head = messages.header(now, "")
            self._go = msg.GoSignal(header=head, mission=self.race.mission, track="A")
            self._signal_due = now
        if now >= self._signal_due:
            self._signal_due = now + TICKS_PER_SECOND
            self._send_track()
            self._info_out.send(lambda: self._info)
            if is_driving:
                self._go_out.send(lambda: self._go)

    def wanted_command(self) -> Command:
        return self._command

    def _on_command(self, message: Any) -> None:
        if self.hear_command(
            steering=message.steering, throttle=message.throttle, brake=message.brake
        ):
            lock = math.radians(self.config.bridge.fsds.full_lock_deg)
            pedals = (min(max(pedal, 0.0), 1.0) for pedal in (message.throttle, message.brake))
            self._command = Command(-lock * min(max(message.steering, -1.0), 1.0), *pedals)
            self.drive()

    def _on_status(self, status: Any) -> None:
        self._info.doo_counter = len(status.hit_cones)
        self._info.laps = status.lap_times_s.tolist()

    def _send_track(self) -> None:
        """Again for each new subscriber: many stacks do not ask for the latched message."""
        publisher, before = self._track_out.publisher, self._track_listeners
        self._track_listeners = publisher.get_subscription_count()
        if self._track_listeners > before:
            publisher.publish(self._track())

    def _track(self) -> Any:
        cones = self.race.track.cones
        places = zip(self.frames.on_map(cones.positions).tolist(), cones.colours, strict=True)
        return msg.Track(
            track=[msg.Cone(location=Point(x=x, y=y), color=_COLOURS[c]) for (x, y), c in places]
        )

    def _wheel_states(self, wheels: Any) -> Any:
        wheels.header.frame_id = self.frames.body
        message = msg.WheelStates(header=wheels.header)
        counts = wheels.pulse_counts.tolist()
        for wheel, rpm, pulses in zip(_WHEELS, wheels.rpm.tolist(), counts, strict=True):
            setattr(message, f"{wheel}_rpm", rpm)
            setattr(message, f"{wheel}_rotation_angle", pulses / _PULSES_PER_TURN % 1 * math.tau)
        # Right positive, as the command is.
        message.fl_steering_angle = message.fr_steering_angle = -wheels.steering_angle
        return message
