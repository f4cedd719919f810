"""The topics of the Formula Student Driverless Simulator.

Beyond what docs/bridges.md lists, the original differs from this bridge as follows.

- Here the throttle is a share of this car's torque, any brake zeroes it, and the steering stops at
  this car's lock.
- Its cameras aim for 30 Hz, their frame_id begins with a slash, and their camera_info is always
  that of a 90 degree view. Ours describes the view that was set.
- It blurs its depth images. Ours have a stereo camera's noise, and end at
  `sensors.camera.depth_range_m`.
- Here the IMU is always on, and the car's own place in settings.json is not read.

The sign of the steering in its own wheel_states is unconfirmed. Ours counts a wheel's rotation in
20 steps a turn. signal/go always has its first stamp, and the track A.
"""

import math
from functools import partial
from typing import Any

from fs_msgs import msg, srv
from geometry_msgs.msg import Point
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, NavSatFix

from fsai_sim.nodes.bridges.clouds_and_images import in_frame
from fsai_sim.nodes.bridges.frames import Frames
from fsai_sim.nodes.bridges.fsds_sensors import FsdsSensorTopics
from fsai_sim.nodes.bridges.measured_motion import wheel_angles
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.nodes.bridges.stack_topics import Output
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
_PREFIX = "fsds/"


class FsdsBridge(SimulatorBridge):
    def make_frames(self) -> Frames:
        ahead_m = self.config.vehicle.cog_to_rear_m
        return Frames("fsds/map", "fsds/FSCar", ahead_m, self.race.track.start)

    def begin(self) -> None:
        super().begin()
        self._command, self._signal_due = Command(), 0
        self._go: Any = None

    def connect(self) -> None:
        stack, prefixed = self.stack, self.config.bridge.fsds.prefixed
        # With both, a name at the root may be the stack's own, so there the bridge yields.
        both = {_PREFIX: False, "": True}
        self._roots = both if prefixed is None else {_PREFIX if prefixed else "": False}
        inputs: list[tuple[str, Any, Any]] = [
            ("control_command", msg.ControlCommand, self._on_command),
            ("signal/finished", msg.FinishedSignal, self.declare_finish),
        ]
        for root, yields in self._roots.items():
            for name, kind, callback in inputs:
                stack.input(root + name, kind, callback, unless=_PREFIX + name if yields else "")
            stack.serve(f"{root}reset", srv.Reset, self.reset)
        self._go_out = self._outputs("signal/go", msg.GoSignal)
        self._odometry_out = self._outputs("testing_only/odom", Odometry)
        self._info_out = self._outputs("testing_only/extra_info", msg.ExtraInfo)
        self._info = msg.ExtraInfo()
        self.listen(topics.RACE_STATUS, self._on_status, topics.NEWEST)
        track_out = self._outputs("testing_only/track", msg.Track, qos=topics.LATCHED)
        self._track_listeners = {output.publisher: -1 for output in track_out}

    def _names(self, name: str) -> dict[str, bool]:
        return {root + name: yields for root, yields in self._roots.items()}

    def _outputs(self, name: str, kind: Any, **options: Any) -> list[Output]:
        names = self._names(name).items()
        return [self.stack.output(each, kind, yields=yields, **options) for each, yields in names]

    def relay_sensors(self) -> None:
        relays: list[tuple[topics.Topic, str, Any, Any]] = [
            (topics.IMU, "imu", Imu, self.body_imu),
            (topics.WHEELS, "wheel_states", msg.WheelStates, self._wheel_states),
        ]
        if self.config.sensors.gnss.enabled:
            relays.append((topics.FIX, "gps", NavSatFix, partial(in_frame, self.frames.body)))
        for source, name, kind, convert in relays:
            for each, yields in self._names(name).items():
                self.stack.relay(source, each, kind, convert, yields)
        if self.config.sensors.ground_speed.enabled:
            self.relay_ground_speed(self._names("gss"))
        FsdsSensorTopics(self, self._roots)

    def report(self) -> None:
        frames, now = self.frames, self.now
        self.marshal.wants_mission = self.config.graph.auto_start
        for output in self._odometry_out:
            output.send(lambda: frames.odometry_message(frames.truth(self.car), now))
        is_driving = self.marshal.state is State.DRIVING
        if is_driving and self._go is None:
            head = messages.header(now, "")
            self._go = msg.GoSignal(header=head, mission=self.race.mission, track="A")
            self._signal_due = now
        if now >= self._signal_due:
            self._signal_due = now + TICKS_PER_SECOND
            self._send_track()
            for output in self._info_out:
                output.send(lambda: self._info)
            for output in self._go_out if is_driving else ():
                output.send(lambda: self._go)

    def wanted_command(self) -> Command:
        return self._command

    def _on_command(self, message: Any) -> None:
        if self.hear_command(
            steering=message.steering, throttle=message.throttle, brake=message.brake
        ):
            lock = math.radians(self.config.bridge.fsds.full_lock_deg)
            throttle, brake = (min(max(p, 0.0), 1.0) for p in (message.throttle, message.brake))
            self._command = Command(-lock * min(max(message.steering, -1.0), 1.0), throttle, brake)
            self.drive()

    def _on_status(self, status: Any) -> None:
        self._info.doo_counter = len(status.hit_cones)
        self._info.laps = status.lap_times_s.tolist()

    def _send_track(self) -> None:
        """Again for each new subscriber: many stacks do not ask for the latched message."""
        for publisher, before in self._track_listeners.items():
            self._track_listeners[publisher] = publisher.get_subscription_count()
            if self._track_listeners[publisher] > before:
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
        for wheel, rpm, angle in zip(
            _WHEELS, wheels.rpm.tolist(), wheel_angles(wheels), strict=True
        ):
            setattr(message, f"{wheel}_rpm", rpm)
            setattr(message, f"{wheel}_rotation_angle", angle)
        # Right positive, as the command is.
        message.fl_steering_angle = message.fr_steering_angle = -wheels.steering_angle
        return message
