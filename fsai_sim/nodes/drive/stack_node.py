"""Runs a controller on the car's topics. It speaks only to the guard."""

import time
from dataclasses import replace

from fsai_sim.analysis.drives.observer import Observer
from fsai_sim.analysis.drives.topics import TopicChoice, parse_topic_choices
from fsai_sim.inputs.briefing import MissionName, Observation
from fsai_sim.inputs.stage_names import driver_name
from fsai_sim.nodes.drive.channels import DriveContext
from fsai_sim.nodes.drive.inputs import CarInputs
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.drive.record import DriveRecord
from fsai_sim.race.drive.reports import DriveStatus, StackReport
from fsai_sim.race.drive.runner import DriveRunner
from fsai_sim.race.drive.step_clock import StepClock
from fsai_sim.sim.setup import briefing_for
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError

_WAIT_S, _PICTURE_S = 0.05, 0.1
_NONE = TopicChoice("")


class StackNode(SimNode):
    def run(self) -> None:
        context = self._drive = DriveContext(self)
        self._report, self._show = context.reports.sender(self), context.pictures.sender(self)
        self._status, self._waited_at, self._shown_at = DriveStatus(), 0.0, 0.0
        context.status.listen(self, self._on_status)
        config = context.plan.race_for(context.settings.mission).config
        self._steps = StepClock(
            to_seconds(config.control.schedule.period), context.settings.step_timeout_s
        )
        self._inputs = CarInputs(self, self._wait)
        unread = {"command": _NONE} | ({"cones": _NONE} if config.detector == "lidar" else {})
        chosen = self._inputs.choose(unread | parse_topic_choices(context.settings.topics))
        for line in (*chosen.describe(), *chosen.notes):
            self.get_logger().info(line)
        context.inputs.sender(self)(list(chosen.types))
        self._told = set(chosen.notes)
        self._inputs.subscribe(chosen, config.vehicle)
        while True:  # on CAN, until Go, another mission can be chosen
            runner = self._prepare()
            self._inputs.restart()
            try:
                while self._status.mission == runner.briefing.mission:
                    self._turn(runner)
            finally:
                runner.close([*self._observer.notes, *filter(None, [self._status.reason])])

    @property
    def _observer(self) -> Observer:
        return self._inputs.observer

    def _on_status(self, status: DriveStatus) -> None:
        self._status = status

    def _wait(self, why: str) -> None:
        if (now := time.monotonic()) > self._waited_at + _WAIT_S:
            self._waited_at = now
            self._report(StackReport(now, trouble=why))
        self.spin_once(_WAIT_S)

    def _prepare(self) -> DriveRunner:
        while not self._observe():  # the briefing needs the sensors' mounts
            self._wait(self._inputs.awaited())
        while True:
            while not (mission := self._status.mission):
                self._wait("no mission is chosen")
            try:
                return self._runner_for(mission)
            except InputError as refusal:
                while self._status.mission == mission:
                    self._wait(str(refusal))

    def _runner_for(self, mission: MissionName) -> DriveRunner:
        self._report(StackReport(time.monotonic(), trouble="the stages are starting"))
        observer, context = self._observer, self._drive
        race = context.plan.race_for(mission, has_clouds="cloud" in observer.topics.chosen)
        context.folder.write_config(race.config)
        # On CAN the VCU tells the wheel speeds and the steering angle.
        absent = observer.absent - ({"wheels", "steering"} if self._status.wheels else set())
        sensors = observer.sensors(race.config.sensors)
        briefing = replace(briefing_for(race.config, None), sensors=sensors, absent=absent)
        source = ", ".join(map(str, observer.topics.chosen.values()))
        driver = driver_name(race.config.controller, race.config.stages)
        told = context.folder, briefing, driver, source
        self._start_record = lambda: DriveRecord(*told, self._observer.origin_s)
        return self.stop.interruptible(DriveRunner, race, briefing, context.settings)

    def _observe(self) -> Observation | None:
        seen = self._observer.observe(self._inputs.now_s)
        if seen and self._status.wheels and self._observer.absent & {"wheels", "steering"}:
            seen.wheels = self._status.wheels
        return seen

    def _turn(self, runner: DriveRunner) -> None:
        clock, inputs = self._steps, self._inputs
        if not clock.is_due(inputs.now_s, time.monotonic()):
            if trouble := clock.trouble(time.monotonic()):
                self._wait(trouble)
            else:
                self.spin_once(clock.left_s(inputs.now_s))
            return
        began_s, has_go = time.monotonic(), self._status.has_started
        inputs.catch_up()
        ages = self._observer.ages(inputs.now_s)
        if stale := runner.stale_motion(ages):
            self._report(StackReport(began_s, trouble=stale))
            return
        if not (observation := self._observe()):
            self._wait(inputs.awaited())
            return
        self._report(self.stop.interruptible(runner.step, observation, ages, has_go, began_s))
        if has_go:
            runner.record_step(self._start_record, time.monotonic() - began_s)
        if began_s > self._shown_at + _PICTURE_S:
            self._shown_at = began_s
            if picture := self.stop.interruptible(runner.picture):
                self._show(picture)
            for note in set(self._observer.notes) - self._told:
                self._told.add(note)
                self.get_logger().warning(note)
