"""What the bridges to other simulators' topics share: the clock, the transforms and the command."""

import math
from functools import cached_property
from typing import Any

from geometry_msgs.msg import TwistWithCovarianceStamped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.mount import MountPose
from fsai_sim.inputs.readings import Odometry
from fsai_sim.nodes.bridges.frames import Frames
from fsai_sim.nodes.bridges.marshal import Marshal
from fsai_sim.nodes.bridges.measured_motion import AxleVelocity, MeasuredMotion
from fsai_sim.nodes.bridges.rendered_sensors import RenderedSensors
from fsai_sim.nodes.bridges.stack_topics import StackTopics
from fsai_sim.nodes.interfaces import messages, sensor_messages, tick_messages, topics
from fsai_sim.nodes.race.event_watch import EventWatch
from fsai_sim.nodes.race.true_state import listen_to_car
from fsai_sim.nodes.race.vehicle.command_errors import CommandErrors
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.sim.sensors.arrivals import DisturbedArrivals, arrivals_of
from fsai_sim.sim.sensors.heading import HeadingNoise
from fsai_sim.sim.sensors.suite import live_cones_of
from fsai_sim.sim.setup import stands_of, wheel_model_of
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State


class SimulatorBridge(SimNode):
    brakes_to_finish = True  # for a stack that declares its finish while it moves
    sends_truth_tf = False

    def make_frames(self) -> Frames:
        raise NotImplementedError

    def connect(self) -> None:
        """Declare the stack's inputs and services, and the outputs of `report`."""
        raise NotImplementedError

    def relay_sensors(self) -> None:
        """One `self.stack.relay` for each sensor topic of the simulator's."""
        raise NotImplementedError

    def report(self) -> None:
        """Publish what follows from `self.car`, at the control rate."""
        raise NotImplementedError

    def wanted_command(self) -> Command:
        """What the stack's newest command means now."""
        raise NotImplementedError

    def begin(self) -> None:
        """Forget the last race."""
        self.marshal.begin()
        self.forget_command()

    def forget_command(self) -> None:
        self._heard_at: int | None = None

    def run(self) -> None:
        race = self.race = self.await_race()
        self.config = race.config
        self.frames = self.make_frames()
        self.show_settings(race.config, "bridge")
        self.marshal = Marshal(self, race)
        self.stack = StackTopics(self, race.config.graph.namespace)
        self._commands = self.advertise(topics.COMMAND) if race.config.bridge_drives else None
        self._errors = CommandErrors(self, race.config)
        self._has_commands_out, self._has_commands = self.advertise(topics.HAS_COMMANDS), False
        self._clock_out = self.stack.output("clock", Clock)
        self._tf_out = self.stack.output("tf", TFMessage)
        self._mounts_out = self.stack.output("tf_static", TFMessage, topics.LATCHED)
        self._mounts = TFMessage()
        self.measured = MeasuredMotion(self, race.config)
        self.rendered = RenderedSensors(race)
        self._place_cones()
        self.begin()
        first = self.await_message(topics.STATE)  # no request is taken before there is a car
        self.car, self.now = decoding.state_from(first), decoding.time_of(first)
        self._origin, self._is_resetting = decoding.origin_of(first), False
        self._wheel_model, self.wheel_speeds = wheel_model_of(race), (0.0, 0.0, 0.0, 0.0)  # m/s
        self._is_on_stands = stands_of(race) is not None
        self.connect()
        if race.config.bridge.truth_tf is not None:
            self.sends_truth_tf = race.config.bridge.truth_tf
        self.relay_sensors()
        if self._mounts.transforms:
            self._mounts_out.publisher.publish(self._mounts)
        self._sensed_at = 0
        if race.config.graph.lockstep:
            self.listen(topics.WHEELS, self._on_sensed)
        listen_to_car(self, race, self._on_state)
        self.spin_until()

    def _place_cones(self) -> None:
        self._events = EventWatch(self.race)
        self.cones = live_cones_of(self.race, self._events.timeline)
        self._wheels = arrivals_of(self.config.control.schedule, self._events.timeline, "wheels")

    @property
    def silent_s(self) -> float:
        return math.inf if self._heard_at is None else to_seconds(self.now - self._heard_at)

    @property
    def speed(self) -> float:
        """For a speed loop: on stands, it is that of the wheels."""
        return max(self.wheel_speeds) if self._is_on_stands else self.car.vx

    def stack_has_started(self) -> bool:
        return self.stack.has_publisher or self.marshal.wants_mission

    def hear_command(self, **numbers: float) -> bool:
        """Returns whether the command can be used. If so, store it, then call `drive`."""
        if is_usable := all(map(math.isfinite, numbers.values())):
            self._heard_at = self.now
        else:
            self._errors.report(self.get_name(), numbers, self.now)
        return is_usable

    def declare_finish(self, *_: Any) -> None:
        """Ignored before the start, where it is left over from an earlier run."""
        self.marshal.wants_finish |= self.car.vcu_state is State.DRIVING
        self.drive()

    def reset(self, *_: Any) -> None:
        if not self._is_resetting and self.car.vcu_state is not State.OFF:
            self._is_resetting = self.marshal.reset()
        self.begin()

    def mount(self, parent: str, child: str) -> None:
        """A static transform between two frames that coincide."""
        same = messages.transform_message(parent, child, Pose(0.0, 0.0, 0.0), decoding.FIRST_ORIGIN)
        self._mounts.transforms.append(same)

    def mount_sensor(self, frame: str, mount: MountPose, optical: bool = False) -> None:
        body, ahead_m = self.frames.body, self.frames.ahead_m
        link = sensor_messages.mount_message(body, frame, mount, ahead_m, optical)
        self._mounts.transforms.append(link)

    def odometry_twist(self, odometry: Any) -> Any:
        return self.frames.measured_twist(decoding.odometry_from(odometry), odometry)

    def relay_ground_speed(self, names: dict[str, bool]) -> None:
        """`names` says of each whether it yields to a publisher of the stack's."""
        kind = TwistWithCovarianceStamped
        outputs = [self.stack.output(name, kind, yields=yields) for name, yields in names.items()]

        def send(axle: Odometry, twist: Any) -> None:
            for output in outputs:
                output.send(lambda: self._ground_twist(axle, twist))

        AxleVelocity(self, self.config.sensors.ground_speed.mount, send)

    def _ground_twist(self, axle: Odometry, twist: Any) -> Any:
        message = self.frames.measured_twist(axle, twist)
        gyro = self.config.sensors.motion
        variance = gyro.gyro_noise_rad_per_s**2 + gyro.gyro_bias_rad_per_s**2
        message.twist.covariance[35] = variance + messages.LEAST_VARIANCE
        return message

    def body_imu(self, imu: Any) -> Any:
        """With the heading on the map, which these simulators' IMUs give."""
        imu.header.frame_id, noise = self.frames.body, self._heading_noise
        if self.measured.hides_truth:  # it has the gyro's already
            return imu
        yaw = self.frames.truth(self.car).pose.yaw + noise.at(decoding.time_of(imu) - self._origin)
        return tick_messages.set_heading(imu, yaw, noise.variance)

    @cached_property
    def _heading_noise(self) -> HeadingNoise:
        return HeadingNoise(self.config)

    def drive(self) -> None:
        """Send the car its command. In lockstep that lets the clock go on."""
        if not self._commands or self._is_resetting:
            return
        wanted = None if self._heard_at is None else self.wanted_command()
        command = self.marshal.command(self.car, wanted, self.brakes_to_finish)
        if not (self.config.graph.lockstep and self.holds_clock()):
            self._commands.publish(
                tick_messages.command_message(command, self.now, self.get_name())
            )

    def holds_clock(self) -> bool:
        if self._sensed_at < self._wheels_due():  # or the car would outrun its sensors
            return True
        if self.car.vcu_state is State.OFF:
            return not self.stack_has_started()
        is_racing = self.car.vcu_state is State.DRIVING and not self.marshal.wants_finish
        return is_racing and self.config.bridge.command_age_s < self.silent_s < math.inf

    def _wheels_due(self) -> int:
        """The stamp of their newest message."""
        if not isinstance(self._wheels, DisturbedArrivals):
            return self.now
        return self._origin + self._wheels.newest_delivered(self.car.tick)

    def _on_sensed(self, wheels: Any) -> None:
        self._sensed_at = decoding.time_of(wheels)
        self.drive()

    def _on_state(self, car: CarState, message: Any) -> None:
        if (origin := decoding.origin_of(message)) != self._origin:
            if not self._is_resetting:
                self.begin()
            self._origin, self._is_resetting = origin, False
            self._place_cones()
        if self._is_resetting:
            return
        self._events.see(car)
        if origin + car.tick != self.now:  # and not a tick that is sent again
            self.cones.update(car)
        self.cones.follow_events()
        shown, motion = self.marshal.state, (car.vx, car.vy, car.yaw_rate, car.steer, car.extra)
        self.car, self.now = car, origin + car.tick
        self.wheel_speeds = self._wheel_model.wheel_speeds(*motion)
        fastest_rpm = max(map(abs, self.wheel_speeds)) * self.race.actual_vehicle.rpm_per_mps
        self.marshal.observe(car, self.now, fastest_rpm)
        self._clock_out.send(lambda: Clock(clock=message.header.stamp))
        self.rendered.step(car, origin, self.cones)
        if self.config.control.schedule.is_due(car.tick) or self.marshal.state is not shown:
            if self.sends_truth_tf:
                self._tf_out.send(self._true_transform)
            self.stack.subscribe_to_wanted()
            if self._has_commands != (self.silent_s < 1.0):
                self._has_commands = not self._has_commands
                self._has_commands_out.publish(Bool(data=self._has_commands))
            self.report()
            self.drive()

    def _true_transform(self) -> TFMessage:
        frames = self.frames
        pose = frames.truth(self.car).pose
        return TFMessage(
            transforms=[messages.transform_message(frames.map, frames.body, pose, self.now)]
        )
