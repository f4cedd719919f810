"""Decides what reaches the car. It runs none of the stack's code, and keeps wall time."""

import math
from typing import NamedTuple

from fsai_sim.inputs.briefing import MissionName
from fsai_sim.race.drive.reports import DriveState, DriveStatus, StackReport
from fsai_sim.race.drive.settings import DriveSettings
from fsai_sim.race.drive.speed_cap import LikelySpeed, capped, speed_request
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.command import Command, braking_to_stop
from fsai_sim.vehicle.parameters import Vehicle

AT_REST_MPS = 0.1
_LONGEST_START_S = 10.0  # after which someone may be walking up to see why it stands
_UNDER_WAY = "driving", "paused"


class Request(NamedTuple):
    """The same wish, for a car that takes pedals and for one that takes a speed."""

    command: Command
    speed: float


class Guard:
    def __init__(self, settings: DriveSettings, vehicle: Vehicle) -> None:
        self._settings, self._vehicle = settings, vehicle
        self.state: DriveState = "waiting"
        self.reason, self.has_started = "", False
        self.mission: MissionName | None = settings.mission
        self.car_trouble = ""  # what the link to the car has to say against driving
        self.wheel_speed = 0.0  # m/s, if that link tells it
        self._report: StackReport | None = None
        self._odometry_speed = self._steer = self._paused_at = 0.0
        self._sent, self._likely = Request(Command(), 0.0), LikelySpeed(vehicle)
        self._stuck_since_s = math.inf

    @property
    def speed(self) -> float:
        """The last that is known."""
        return max(self._odometry_speed, self.wheel_speed)

    @property
    def asks_for_ebs(self) -> bool:
        return self.state == "failed" or bool(self._report and self._report.asks_for_ebs)

    def hear(self, report: StackReport, now_s: float) -> None:
        self._advance(now_s)  # a report that ends a silence must not hide it
        self._report = report
        if report.failure:
            self.fail(report.failure)
        elif not all(map(math.isfinite, (*(report.command or ()), report.speed or 0.0))):
            self.fail("the stack gave a command or a speed that is not finite")
        elif report.speed is not None:
            self._odometry_speed = abs(report.speed)

    def trouble(self, now_s: float) -> str:
        """Why the car must not drive now, whatever its state."""
        if self.car_trouble or not (report := self._report):
            return self.car_trouble or "the stack is starting"
        if report.trouble or report.mission != self.mission:
            return report.trouble or "the stack is starting"
        if report.speed is None:
            return "the odometry gives no speed"
        if (age_s := now_s - report.began_s) > self._settings.step_timeout_s:
            return f"the stack is late: its last step began {age_s:.2f} s ago"
        return ""

    def why_not_go(self, now_s: float) -> str:
        if self.state == "failed":
            return f"{self.reason}; launch again"
        if self.state not in ("waiting", "stopped"):
            return "the car has its Go" if self.state in _UNDER_WAY else "the mission is over"
        return self.trouble(now_s)

    def go(self, now_s: float) -> None:
        """A refusal is not remembered: the car must not start later, when nobody expects it."""
        if refusal := self.why_not_go(now_s):
            raise InputError(refusal)
        self.start()

    def start(self) -> None:
        self.state, self.reason, self.has_started = "driving", "", True

    def fail(self, reason: str) -> None:
        """For good. It keeps its first cause."""
        if self.state not in ("failed", "finished"):
            self.state, self.reason = "failed", reason

    def request(self, now_s: float) -> Request:
        """What to send to the car now."""
        self._advance(now_s)
        vehicle, speed, cap = self._vehicle, self.speed, self._settings.max_speed
        wanted = self._report.command if self._report and self._is_fresh(now_s) else None
        likely = self._likely.update(now_s, speed, self._sent.command)
        if wanted and self.state == "driving":
            command = capped(vehicle, wanted, likely, cap)
            self._steer = command.steering_angle
            self._sent = Request(command, speed_request(vehicle, wanted, speed, cap))
            return self._sent
        # It follows its lane while it brakes. At rest it does not steer: hands may be near.
        if wanted and speed > AT_REST_MPS and self.state not in ("waiting", "failed"):
            self._steer = capped(vehicle, wanted, speed, cap).steering_angle
        brake = braking_to_stop(vehicle, self._steer, speed)
        self._sent = Request(Command(self._steer, 0.0, brake), 0.0)
        return self._sent

    def stopping_s(self) -> float:
        """How long the brakes need, even if the odometry has frozen."""
        speed = max(self.speed, self._likely.speed)
        brake = braking_to_stop(self._vehicle, self._steer, speed)
        return speed / (brake * self._vehicle.brakes.deceleration_mps2)

    def status(self, now_s: float) -> DriveStatus:
        told = self.state, self.reason, self.why_not_go(now_s), self.has_started
        return DriveStatus(*told, self.mission, *self._sent)

    def _is_fresh(self, now_s: float) -> bool:
        report = self._report
        return bool(report and now_s - report.began_s <= self._settings.step_timeout_s)

    def _stop_if_stuck(self, now_s: float) -> None:
        """A car that is switched on or connected later must not leap forward."""
        is_stuck = self.state == "driving" and self._sent.speed and self.speed < AT_REST_MPS
        self._stuck_since_s = min(self._stuck_since_s, now_s) if is_stuck else math.inf
        if now_s - self._stuck_since_s > _LONGEST_START_S:
            self.state, self.reason = "stopped", "the car does not move when it is asked to"

    def _advance(self, now_s: float) -> None:
        self._stop_if_stuck(now_s)
        report, trouble = self._report, self.trouble(now_s)
        if self.state == "driving" and trouble:
            # From when the stack fell silent, even if this process was held up as well.
            late_from_s = report.began_s + self._settings.step_timeout_s if report else now_s
            self.state, self.reason, self._paused_at = "paused", trouble, min(now_s, late_from_s)
        if self.state == "paused" and now_s - self._paused_at >= self._settings.resume_within_s:
            self.state = "stopped"
        elif self.state in _UNDER_WAY and report and report.is_over:
            self.state, self.reason = "finishing", ""
        elif self.state == "paused" and not trouble:
            self.state, self.reason = "driving", ""
        elif self.state == "finishing" and report and report.speed is not None:
            is_at_rest = self._is_fresh(now_s) and self.speed < AT_REST_MPS
            self.state = "finished" if is_at_rest else "finishing"
