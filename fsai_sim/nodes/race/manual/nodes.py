"""The keyboard and joystick nodes. The car waits for Go until the person first acts."""

import math
import time
from contextlib import nullcontext
from typing import Any

from rclpy.qos import qos_profile_sensor_data

from fsai_sim.analysis.bags import decoding
from fsai_sim.controllers.manual import KEYS_HELP, MANUAL, Keys, joy_command
from fsai_sim.nodes.interfaces import tick_messages, topics
from fsai_sim.nodes.race.manual.terminal import own_terminal, reading_keys
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.sim.referee.status import Phase
from fsai_sim.support.settings import Tree, nest
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.vehicle.command import Command

_SILENT_S = 0.5  # of a joystick or a page, after which the car brakes


class _Manual(SimNode):
    own_parameters = "terminal", "city", "tuning.*"

    def join_race(self, name: str, given: Tree) -> Any:
        """Returns the tuning."""
        self.speed, self._phase = 0.0, Phase.WAITING
        tuning: Tree = {}
        if given.pop("city", False):
            from fsai_sim.race.city.config import described_city  # slow to import

            city, _, self.vehicle = described_city(self.await_message(topics.CITY_CONFIG).data)
            self.check_parameters(city)
            self._phase = Phase.RACING
        else:
            config = self.await_config()
            self.check_parameters(config)
            self.vehicle, tuning = (
                config.vehicle,
                config.tuning if config.controller == name else {},
            )
        own = [
            nest(key, value)["tuning"] for key, value in given.items() if key.startswith("tuning.")
        ]
        self._command_out = self.advertise(topics.COMMAND)
        self.listen(topics.RACE_STATUS, self._on_status, topics.NEWEST)
        self.listen(topics.ODOMETRY, self._on_odometry, topics.NEWEST)
        return load_settings(MANUAL[name], None, [tuning, *own], section="tuning")

    def command(self) -> Command | None:
        raise NotImplementedError

    def _on_status(self, status: Any) -> None:
        self._phase = Phase(status.phase)

    def _on_odometry(self, odometry: Any) -> None:
        self.speed = odometry.twist.twist.linear.x
        if (command := self.command()) is not None:
            command = Command() if self._phase is Phase.WAITING else command  # as Go requires
            now = decoding.time_of(odometry)
            self._command_out.publish(tick_messages.command_message(command, now, self.get_name()))


class Keyboard(_Manual):
    def run(self) -> None:
        given = self.given_parameters()
        terminal = given.pop("terminal") if "terminal" in given else own_terminal()
        with reading_keys(terminal) if terminal else nullcontext(lambda: "") as typed:
            tuning = self.join_race("keyboard", given)
            self._keys, self._origin = Keys(self.vehicle, tuning), decoding.FIRST_ORIGIN
            self._page_heard_at = math.inf
            self.listen(topics.PAGE_KEYS, self._on_page_keys)
            print(KEYS_HELP if terminal else "drive from the live view", flush=True)
            while not self._keys.quit:
                if time.monotonic() - self._page_heard_at > _SILENT_S:
                    self._page_heard_at = math.inf  # once, so that the terminal can take over
                    self._keys.press(" ", self.speed)
                self._keys.press(typed(), self.speed)
                self.spin_once(0.01)

    def _on_page_keys(self, message: Any) -> None:
        self._page_heard_at = time.monotonic()
        self._keys.press(message.data, self.speed)

    def _on_status(self, status: Any) -> None:
        """The next race begins at rest. After a finish, its Go waits for the person again."""
        keys, origin = self._keys, decoding.origin_of(status)
        if status.phase >= Phase.FINISHED > self._phase:
            keys.started, keys.speed, keys.steer = False, 0.0, 0.0
        elif origin != self._origin:  # a command may have gone out, and silence would trip the EBS
            keys.speed = keys.steer = 0.0
        self._origin = origin
        super()._on_status(status)

    def command(self) -> Command | None:
        return self._keys.command(self.speed) if self._keys.started else None


class Joystick(_Manual):
    def run(self) -> None:
        self._tuning = self.join_race("joy", self.given_parameters())
        self._command: Command | None = None
        self.listen(topics.JOY, self._on_joy, qos_profile_sensor_data)
        self.spin_until()

    def command(self) -> Command | None:
        if self._command and time.monotonic() - self._heard_at > _SILENT_S:
            return self._command._replace(throttle=0.0, brake=1.0)
        return self._command

    def _on_joy(self, joy: Any) -> None:
        command = joy_command(self.vehicle, self._tuning, joy.axes, self.speed)
        if self._command or command.throttle > 0:
            self._command, self._heard_at = command, time.monotonic()
