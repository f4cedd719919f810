"""The topics of PacSim.

Beyond what docs/bridges.md lists, this bridge differs from the original as follows.

- The car waits `vcu.ready_s` before it moves.
- Landmarks have one class, with probability 1, and detections have the id -1.
- The track has no invisible points.
"""

from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistWithCovarianceStamped
from pacsim import msg
from scipy.spatial import KDTree
from sensor_msgs.msg import Imu
from std_msgs.msg import Header
from std_srvs.srv import Empty

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.bridges.frames import Frames
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.nodes.bridges.stack_topics import Output
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.command import Command

_CLASSES = {
    Colour.BLUE: msg.Landmark.CLASS_BLUE,
    Colour.YELLOW: msg.Landmark.CLASS_YELLOW,
    Colour.ORANGE: msg.Landmark.CLASS_ORANGE,
    Colour.BIG_ORANGE: msg.Landmark.CLASS_BIGORANGE,
    Colour.UNKNOWN: msg.Landmark.CLASS_UNKNOWN,
}
_SENSOR = "livox_front"
_WHEELS = "fl", "fr", "rl", "rr"
_NO_ID = -1
_UNKNOWN = -1.0  # as a variance


class PacsimBridge(SimulatorBridge):
    sends_truth_tf = True

    def make_frames(self) -> Frames:
        return Frames("map", "car", self.config.vehicle.cog_to_rear_m, self.race.track.start)

    def begin(self) -> None:
        super().begin()
        self._steer = self._force_n = 0.0

    def connect(self) -> None:
        stack, vehicle, theirs = self.stack, self.config.vehicle, self.config.bridge.pacsim
        self._steering_ratio = theirs.steering_ratio
        self._newtons_per_nm = theirs.gear_ratio / theirs.wheel_radius_m
        self._motor_rpm_per_rpm = self._newtons_per_nm * vehicle.wheel_radius_m
        drive = vehicle.drive
        self._most_drive_n = drive.axle_torque_nm * drive.axle_count / vehicle.wheel_radius_m
        self._most_braking_n = vehicle.brakes.deceleration_mps2 * vehicle.mass_kg
        stack.input("pacsim/steering_setpoint", msg.StampedScalar, self._on_steering)
        stack.input("pacsim/torques_max", msg.Wheels, self._on_torques)
        stack.serve("pacsim/finish_signal", Empty, self.declare_finish)
        self._torques_out = stack.output("pacsim/torques", msg.Wheels)
        self._track = self._track_message()
        self.mount("cog", _SENSOR)

    def relay_sensors(self) -> None:
        relay, landmarks = self.stack.relay, f"pacsim/perception/{_SENSOR}/landmarks"
        relay(topics.CONES, landmarks, msg.PerceptionDetections, self._detections)
        relay(topics.CONES, "pacsim/track/landmarks", msg.Track, self._stamped_track)
        relay(topics.IMU, "pacsim/imu/cog_imu", Imu, _imu)
        relay(topics.WHEELS, "pacsim/wheelspeeds", msg.Wheels, self._motor_speeds)
        relay(topics.WHEELS, "pacsim/steeringFront", msg.StampedScalar, self._steering_wheel)
        velocity, sensors = ("pacsim/velocity", TwistWithCovarianceStamped), self.config.sensors
        self._true_velocity_out: Output | None = None
        if sensors.ground_speed.enabled:
            self.relay_ground_speed({"pacsim/velocity": False})
        elif self.measured.hides_truth:
            relay(topics.ODOMETRY, *velocity, self.odometry_twist)
        else:
            self._true_velocity_out = self.stack.output(*velocity)
        if sensors.gnss.enabled:
            self._connect_gnss()

    def _connect_gnss(self) -> None:
        if not hasattr(msg, "GNSS"):
            self.get_logger().warning("this pacsim package has no GNSS message: use fsai/gnss/fix")
            return
        self._gnss_out = self.stack.output("pacsim/gnss/gnss_front", msg.GNSS)
        self._gnss_parts: dict[int, dict[str, Any]] = {}
        for topic in topics.FIX, topics.GNSS_VELOCITY:
            self.listen(topic, partial(self._on_gnss, topic.name))

    def _on_gnss(self, name: str, message: Any) -> None:
        """The two parts wait for each other, by their stamp."""
        now = decoding.time_of(message)
        parts = self._gnss_parts.setdefault(now, {})
        parts[name] = message
        if len(parts) == 2:
            self._gnss_parts = {t: p for t, p in self._gnss_parts.items() if t > now}
            fix, velocity = parts[topics.FIX.name], parts[topics.GNSS_VELOCITY.name]
            self._gnss_out.send(lambda: _gnss(fix, velocity.twist))

    def report(self) -> None:
        frames, car, now = self.frames, self.car, self.now
        self.marshal.wants_mission = self.config.graph.auto_start
        if self._true_velocity_out:
            self._true_velocity_out.send(lambda: frames.twist_message(frames.truth(car), now))
        force_n = car.throttle * self._most_drive_n - car.brake * self._most_braking_n
        torques = [force_n / self._newtons_per_nm / 4] * 4
        self._torques_out.send(lambda: _wheels(messages.stamp(now), torques))

    def wanted_command(self) -> Command:
        force_n = self._force_n
        if force_n <= 0:
            return Command(self._steer, 0.0, min(-force_n / self._most_braking_n, 1.0))
        return Command(self._steer, force_n / max(self._most_drive_n, force_n))

    def _on_steering(self, setpoint: Any) -> None:
        if self.hear_command(steering_setpoint=setpoint.value):
            self._steer = setpoint.value * self._steering_ratio
            self.drive()

    def _on_torques(self, torques: Any) -> None:
        force_n = sum(getattr(torques, wheel) for wheel in _WHEELS) * self._newtons_per_nm
        if self.hear_command(**{f"torque {wheel}": getattr(torques, wheel) for wheel in _WHEELS}):
            self._force_n = force_n
            self.drive()

    def _motor_speeds(self, wheels: Any) -> Any:
        return _wheels(wheels.header.stamp, (wheels.rpm * self._motor_rpm_per_rpm).tolist())

    def _steering_wheel(self, wheels: Any) -> Any:
        angle = wheels.steering_angle / self._steering_ratio
        return msg.StampedScalar(stamp=wheels.header.stamp, value=angle)

    def _detections(self, cones: Any) -> Any:
        seen = self.frames.detections(cones)
        message = msg.PerceptionDetections(header=messages.header(seen.tick, _SENSOR))
        for position, colour, covariance in zip(*seen[1:], strict=True):
            landmark = _landmark(message.header, position, _CLASSES[colour], _NO_ID)
            landmark.pose.covariance[[0, 1, 6, 7]] = covariance.ravel()
            message.detections.append(landmark)
        return message

    def _stamped_track(self, _: Any) -> Any:
        self._track.header.stamp = messages.stamp(self.now)  # the landmarks share this header
        return self._track

    def _track_message(self) -> Any:
        track, head = self.race.track, messages.header(self.now, self.frames.map)
        cones, lane, on_map = track.cones, track.lane, self.frames.on_map
        places = zip(on_map(cones.positions), cones.colours, strict=True)
        marks = [_landmark(head, place, _CLASSES[c], i) for i, (place, c) in enumerate(places)]

        def in_driving_order(colour: Colour, side: Any) -> list[Any]:
            chosen = np.flatnonzero(cones.colours == colour)
            gates = KDTree(side).query(cones.positions[chosen])[1]
            return [marks[index] for index in chosen[np.argsort(gates, kind="stable")]]

        others = np.flatnonzero(~np.isin(cones.colours, (Colour.BLUE, Colour.YELLOW)))
        ends = enumerate(on_map(np.vstack(track.timing_lines())), len(marks))
        gate = msg.Landmark.CLASS_TIMEKEEPING
        return msg.Track(
            header=head,
            lanes_first_with_last_connected=lane.closed,
            left_lane=in_driving_order(Colour.BLUE, lane.left),
            right_lane=in_driving_order(Colour.YELLOW, lane.right),
            unknown=[marks[index] for index in others],
            time_keeping_gates=[_landmark(head, end, gate, index) for index, end in ends],
        )


def _landmark(head: Header, position: Any, kind: int, number: int) -> Any:
    landmark = msg.Landmark(header=head, detection_probability=1.0, id=number)
    place = landmark.pose.pose.position
    place.x, place.y = position.tolist()
    landmark.class_probabilities[kind] = 1.0
    return landmark


def _wheels(stamp: Any, values: list[float]) -> Any:
    return msg.Wheels(stamp=stamp, **dict(zip(_WHEELS, values, strict=True)))


def _gnss(fix: Any, velocity: Any) -> Any:
    message = msg.GNSS(
        header=Header(stamp=fix.header.stamp),
        status=msg.GNSS.STATUS_FIX,
        latitude=fix.latitude,
        longitude=fix.longitude,
        altitude=fix.altitude,
        position_covariance=fix.position_covariance,
        velocity_east=velocity.twist.linear.x,
        velocity_north=velocity.twist.linear.y,
    )
    message.velocity_covariance[::4] = velocity.covariance[0], velocity.covariance[7], _UNKNOWN
    message.orientation_covariance[::4] = _UNKNOWN
    return message


def _imu(imu: Any) -> Any:
    imu.header.frame_id, imu.linear_acceleration.z = "cog_static", 0.0  # it feels no gravity
    return imu
