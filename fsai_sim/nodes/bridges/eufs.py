"""The command and the state machine of eufs_sim, of eufs_sim2, and of the real car's ros_can.

Beyond what docs/bridges.md lists, the originals differ from this bridge as follows.

- eufs_sim reports FINISHED at once at any speed, delays commands by 0.2 s, gives 999 for the front
  wheels' speeds, adds noise to /ground_truth/odom, and calls the demo BRAKETEST.
- Its state_of_charge is always 999, where ours is 48 V, and its joint states are always zero.
- Its two cameras for cones have their own noise and see 105 degrees to each side. Ours see no more
  than `sensors.cones` does.
- Its ZED has an IMU of its own, where ours repeats the car's. Its sensors sit elsewhere, and their
  frames hang from chassis, where ours hang from base_footprint.
- ros_can turns acceleration into torque by a fixed formula. Here the car gets the acceleration
  asked for, as far as it can.
- eufs_sim2 never publishes /cones, and its camera and lidar see differently. Here a cone has one
  colour, with probability 1, and its id is its place in the list.
"""

import time
from typing import Any

from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from eufs_msgs import srv
from eufs_msgs.msg import CanState
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from fsai_sim.nodes.bridges import eufs_messages
from fsai_sim.nodes.bridges.eufs_cones import EufsCones
from fsai_sim.nodes.bridges.eufs_sensors import EufsSensors
from fsai_sim.nodes.bridges.frames import Frames
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.vehicle.ackermann import AckermannAdapter
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.vcu_codes import Mission, State

_SILENCE_S, _SILENT_MPS2 = 1.0, -1.0  # eufs_sim slows a car that gets no commands
_ROS_CAN_SILENCE_S = 0.5
_RESETS = "ros_can/reset", "ros_can/reset_vehicle_pos", "ros_can/reset_cone_pos", "reset"
_DONE = {"success": True}


class EufsBridge(SimulatorBridge):
    def make_frames(self) -> Frames:
        midway_m = self.config.vehicle.wheelbase_m / 2
        return Frames("map", "base_footprint", midway_m, self.race.track.start)

    def begin(self) -> None:
        super().begin()
        self._drive, self._driving_flag = AckermannDrive(), False
        self._stack_seen_at: float | None = None
        self._commanded_at = 0.0  # by the wall clock

    def connect(self) -> None:
        stack, settings = self.stack, self.config.bridge.eufs
        self._settings, self._is_ros_can = settings, settings.variant == "ros_can"
        self.brakes_to_finish = not self._is_ros_can
        self.sends_truth_tf = settings.variant == "eufs_sim2"
        self._by_speed = AckermannAdapter(self.config.vehicle, "speed")
        roots = "ros_can", "sim/ros_can"
        self._states_out = [stack.output(f"{root}/state", CanState) for root in roots]
        self._texts_out = [stack.output(f"{root}/state_str", String) for root in roots]
        stack.input("cmd", AckermannDriveStamped, self._on_command)
        stack.input("ros_can/mission_completed", Bool, self._on_completed)
        for name in "state_machine/driving_flag", "driving_flag":
            stack.input(name, Bool, self._on_driving_flag)
        # A team's own eufs_msgs may have only one of the two.
        if hasattr(srv, "SetCanState"):
            stack.serve("ros_can/set_mission", srv.SetCanState, self._set_can_state)
        if hasattr(srv, "SetMission"):
            stack.serve("set_mission", srv.SetMission, self._set_mission)
        stack.serve("go", Trigger, self._go)
        for name in "ros_can/ebs", "ebs":
            stack.serve(name, Trigger, self._emergency_stop)
        for name in _RESETS:
            stack.serve(name, Trigger, self._reset)
        mode = {**_DONE, "message": settings.command_mode}
        stack.serve("race_car_model/command_mode", Trigger, lambda _: mode)

    def relay_sensors(self) -> None:
        self._sensors = EufsSensors(self)
        EufsCones(self)

    def stack_has_started(self) -> bool:
        outputs = *self._states_out, *self._texts_out
        return super().stack_has_started() or any(output.is_wanted for output in outputs)

    def report(self) -> None:
        self._sensors.send_truth()
        marshal, state = self.marshal, self.marshal.state
        if state is State.OFF and self.config.graph.auto_start and self.stack_has_started():
            self._stack_seen_at = self._stack_seen_at or time.monotonic()
            waited_s = time.monotonic() - self._stack_seen_at
            marshal.wants_mission |= waited_s >= self._settings.select_after_s
        needs_flag = self._is_ros_can and self.config.bridge_drives and not self._driving_flag
        if needs_flag and state is State.DRIVING:
            self.get_logger().info("waiting for state_machine/driving_flag", once=True)
        mission = Mission.NONE if state is State.OFF else marshal.mission
        for output in self._states_out:
            output.send(lambda: eufs_messages.can_state(state, mission))
        for output in self._texts_out:
            output.send(lambda: String(data=self._state_text(state, mission)))

    def wanted_command(self) -> Command:
        drive, speed, marshal = self._drive, self.car.vx, self.marshal
        steer, acceleration = drive.steering_angle, drive.acceleration
        if self._is_ros_can:
            if self.silent_s > _ROS_CAN_SILENCE_S and not marshal.wants_finish:
                self.get_logger().error("no command for 0.5 s: emergency stop", once=True)
                marshal.wants_emergency_stop = True
            if acceleration == 0:
                return Command(steer)
        elif self.silent_s > _SILENCE_S:
            acceleration = _SILENT_MPS2
        elif self._settings.command_mode == "velocity":
            return self._by_speed.command(steer, drive.speed, 0.0, self.speed)
        return command_for_acceleration(self.config.vehicle, steer, acceleration, speed)

    def holds_clock(self) -> bool:
        """ros_can's timeout runs before the car moves too, and a fast clock must not shorten it."""
        is_late = self._is_ros_can and self._driving_flag
        is_late = is_late and self.silent_s > self.config.bridge.command_age_s
        has_time = time.monotonic() - self._commanded_at < _ROS_CAN_SILENCE_S
        return super().holds_clock() or (is_late and has_time)

    def _state_text(self, state: State, mission: Mission) -> str:
        if self._settings.variant == "eufs_sim2":
            return eufs_messages.sim2_state_text(state, mission)
        if self._is_ros_can:
            return eufs_messages.state_text(state, mission, "DRIVING", self._driving_flag)
        has_completed = self.marshal.wants_finish
        return eufs_messages.state_text(state, mission, "MISSION_COMPLETED", has_completed)

    def _on_command(self, message: Any) -> None:
        drive, warn = message.drive, self.get_logger().warning
        if self._is_ros_can and not self._driving_flag:
            if self.marshal.state is State.DRIVING and drive.acceleration > 0:
                warn("cmd is ignored until state_machine/driving_flag is true", once=True)
            return
        if drive.speed and not drive.acceleration and self._settings.command_mode != "velocity":
            warn("cmd's speed is ignored: see bridge.eufs.command_mode:=velocity", once=True)
        self._obey(drive)

    def _obey(self, drive: Any) -> None:
        if self.hear_command(
            steering_angle=drive.steering_angle, speed=drive.speed, acceleration=drive.acceleration
        ):
            self._drive, self._commanded_at = drive, time.monotonic()
            self.drive()

    def _on_completed(self, completed: Any) -> None:
        if completed.data:
            self.declare_finish()

    def _on_driving_flag(self, flag: Any) -> None:
        if not self._is_ros_can:
            self.marshal.wants_go |= flag.data
            return
        is_set = flag.data and self.marshal.state is State.DRIVING
        if is_set == self._driving_flag:
            return
        self._driving_flag, self.marshal.wants_neutral = is_set, not is_set
        if is_set:
            self._obey(AckermannDrive())  # which starts the timeout
        else:
            self.forget_command()
            self.drive()

    def _set_can_state(self, request: Any) -> dict[str, Any]:
        return self._select(request.ami_state, eufs_messages.BY_AMI_STATE)

    def _set_mission(self, request: Any) -> dict[str, Any]:
        return self._select(request.mission, eufs_messages.BY_SET_MISSION)

    def _select(self, number: int, missions: dict[int, Mission]) -> dict[str, Any]:
        if (mission := missions.get(number)) is self.marshal.mission:
            self.marshal.wants_mission = True
            self.marshal.wants_go |= self._settings.variant == "eufs_sim"  # which has no Go
            return _DONE
        refusal = f"this race is {self.race.mission}, and mission {number} is not one to launch"
        if mission:
            name = mission.name.lower().removeprefix("static_")
            refusal = f"this race is {self.race.mission}: for {name}, launch with mission:={name}"
        self.get_logger().error(refusal, throttle_duration_sec=5)
        return {"message": refusal}

    def _go(self, _: Any) -> dict[str, Any]:
        self.marshal.wants_go = True
        return _DONE

    def _emergency_stop(self, _: Any) -> dict[str, Any]:
        if self.marshal.state is State.OFF:
            return {"message": "there is no EBS before a mission is selected"}
        if not self.config.bridge_drives:
            return {"message": f"the controller {self.config.controller} drives, not the stack"}
        self.marshal.wants_emergency_stop = True
        self.drive()
        return _DONE

    def _reset(self, _: Any) -> dict[str, Any]:
        self.reset()
        return _DONE
