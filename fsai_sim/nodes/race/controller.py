"""Runs any `Controller` as a node."""

from functools import reduce
from typing import Any

from msgspec.structs import replace

from fsai_sim.controllers.registry import OUTSIDE
from fsai_sim.nodes import messages, topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.nodes.process import CONTROLLER_EXECUTABLES
from fsai_sim.nodes.race.sensor_input import SensorInput
from fsai_sim.nodes.race.survey_output import SurveyOutput
from fsai_sim.race.config import RunConfig
from fsai_sim.race.decoding import DriverInputs
from fsai_sim.race.driver import Driver
from fsai_sim.race.entry import settle_controller
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.settings import merge, nest
from fsai_sim.support.signals import StopRequest

_PLAN_TICKS = 10  # paths are slow to build, and only for display


class ControllerNode(SimNode):
    def __init__(self, executable: str, stop: StopRequest) -> None:
        super().__init__(executable, stop)
        self._own_controller = {v: k for k, v in CONTROLLER_EXECUTABLES.items()}.get(executable)

    def run(self) -> None:
        config = self._config = self._with_parameters(self.await_config())
        self.show_settings(config, "controller", "map", "tuning")
        self._track = self.await_track() if config.map == "known" else None
        self._origin: int | None = None
        self._last_sent: Any = None
        self._make_driver()
        self._plan_out, self._targets_out = (
            self.advertise(topics.PLAN),
            self.advertise(topics.TARGETS),
        )
        self._explanation_out = self.advertise(topics.EXPLANATION)
        self._surveyor = (
            SurveyOutput(self, config) if hasattr(type(self._driver.controller), "survey") else None
        )
        SensorInput(self, config, self._on_tick, lambda: self._command_out.publish(self._last_sent))
        self.await_recorder(config)
        # Last: it tells the car that all is ready.
        self._command_out = self.advertise(topics.COMMAND)
        self.spin_until()

    def _with_parameters(self, config: RunConfig) -> RunConfig:
        given = self.given_parameters()
        name = given.pop("controller", self._own_controller or config.controller)
        if name in OUTSIDE:
            raise InputError("say which controller to run: --ros-args -p controller:=NAME")
        if name != config.controller:
            config = replace(config, controller=name, map=None, tuning={})
        if "policy" in given:
            given["tuning.policy"] = given.pop("policy")
        map_mode = given.pop("map", config.map)
        for key in given:
            if not key.startswith("tuning."):
                raise unknown_name("parameter", key, ["controller", "map", "policy", "tuning.KEY"])
        tree = reduce(merge, (nest(*item) for item in given.items()), {"tuning": config.tuning})
        settled = settle_controller(replace(config, map=map_mode, tuning=tree["tuning"]))
        if settled.sensors != config.sensors:
            raise InputError(f"{name} needs other sensors: launch the race with controller:={name}")
        return settled

    def _make_driver(self) -> None:
        with self.stop.interruptible():
            self._driver = Driver(self._config, self._track)

    def _on_tick(self, inputs: DriverInputs) -> None:
        if self._origin not in (None, inputs.origin):
            self._make_driver()
        self._origin, now = inputs.origin, inputs.origin + inputs.status.tick
        with self.stop.interruptible():
            command = self._driver.command(inputs.status, inputs.readings, inputs.truth)
        self._last_sent = messages.command_message(command, now, self.get_name())
        self._command_out.publish(self._last_sent)
        if self._surveyor:
            self._surveyor.publish(self._driver, inputs.status.tick, now)
        if inputs.status.tick % _PLAN_TICKS == 0:
            self._show_thinking(now)

    def _show_thinking(self, now: int) -> None:
        if explanation := self._driver.explanation():
            self._explanation_out.publish(messages.explanation_message(explanation, now))
        if plan := self._driver.plan():
            self._plan_out.publish(messages.path_message(plan.path, now))
            self._targets_out.publish(messages.targets_message(plan.targets, now))
