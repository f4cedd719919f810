"""The AI's end of the bus, for any controller. It is the reference for a team's own bridge."""

import math
from collections.abc import Iterable

from fsai_sim.vehicle.can import frames
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.vcu_codes import MissionStatus, State

_HEARD = (
    *("vcu_status", "vcu_front_drive", "vcu_rear_drive", "vcu_steer"),
    *("vcu_wheel_speeds", "vcu_pulse_counts"),
)


class AiEnd:
    """Set `command`, and the two declarations, at any rate: the frames keep the VCU's."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.command = Command()
        self.finished = self.emergency_stop = False
        self.confirms_mission = True  # until it does, the VCU stays OFF
        self._top_rpm = frames.MOTOR_RPM_PER_AXLE_RPM * vehicle.drive.max_rpm
        self._heard = {name: frames.blank(name) for name in _HEARD}

    @property
    def state(self) -> int:
        return int(self._heard["vcu_status"]["as_state"])

    @property
    def mission(self) -> int:
        return int(self._heard["vcu_status"]["mission"])

    @property
    def wheel_rpm(self) -> tuple[float, ...]:
        return tuple(float(self._heard["vcu_wheel_speeds"][wheel]) for wheel in frames.WHEELS)

    @property
    def pulse_counts(self) -> tuple[int, ...]:
        return tuple(int(self._heard["vcu_pulse_counts"][wheel]) for wheel in frames.WHEELS)

    @property
    def steering_angle(self) -> float:
        return math.radians(self._heard["vcu_steer"]["angle"])

    @property
    def is_at_rest(self) -> bool:
        return not any(self.wheel_rpm)

    def answer(self, received: Iterable[Frame]) -> list[Frame]:
        """The five frames, if the VCU's status is among those received."""
        return self.frames() if self.hear(received) else []

    def hear(self, received: Iterable[Frame]) -> bool:
        """Whether the VCU's status is among them, which asks for an answer."""
        known = {frames.NAMES.get(frame.id): frame for frame in received}
        self._heard |= {name: frames.decode(known[name]) for name in _HEARD if name in known}
        return "vcu_status" in known

    def frames(self) -> list[Frame]:
        vcu, is_driving = self._heard["vcu_status"], self.state == State.DRIVING
        # Go needs zero requests, and neutral.
        steer, throttle, brake = self.command if is_driving else Command()
        throttle = 0.0 if brake > 0 else min(throttle, 1.0)  # both at once is a fault
        is_selected = vcu["mission"] and self.confirms_mission
        status = MissionStatus.SELECTED if is_selected else MissionStatus.NOT_SELECTED
        if is_driving or self.state == State.FINISHED:
            is_over = self.finished and self.is_at_rest  # finished while moving is a fault
            status = MissionStatus.FINISHED if is_over else MissionStatus.RUNNING
        lock = self._heard["vcu_steer"]["angle_max"]
        return [
            frames.encode(
                "ai_status",
                handshake=vcu["handshake"],
                emergency_stop=self.emergency_stop,
                mission_status=status,
                direction=is_driving,
            ),
            *(
                frames.encode(
                    f"ai_{axle}_drive",
                    torque=throttle * self._heard[f"vcu_{axle}_drive"]["torque_max"],
                    motor_speed_limit=self._top_rpm * is_driving,
                )
                for axle in ("front", "rear")
            ),
            frames.encode("ai_steer", angle=min(max(math.degrees(steer), -lock), lock)),
            frames.encode("ai_brake", front=100 * min(brake, 1.0), rear=100 * min(brake, 1.0)),
        ]
