"""Judges the race and writes the run's files. The launch ends when this node does."""

import time
from pathlib import Path
from typing import Any

import msgspec
from rclpy.duration import Duration
from std_msgs.msg import String
from std_srvs.srv import Trigger

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import tick_messages, topics
from fsai_sim.nodes.live.presence import is_page_open
from fsai_sim.nodes.race.referee.stage_scoring import StageScoring
from fsai_sim.nodes.race.referee.standstill_watch import StandstillWatch
from fsai_sim.nodes.race.true_state import listen_to_car
from fsai_sim.nodes.race.vehicle.command_input import LOST_CONTROLLER
from fsai_sim.nodes.runtime.base import POLL_S, SimNode
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import Race
from fsai_sim.race.placing import is_at_start, placed_at
from fsai_sim.race.record import RaceRecord
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.terminal_text import progress_text
from fsai_sim.sim.referee.scorecard import Scorecard
from fsai_sim.sim.results.result import Result
from fsai_sim.sim.setup import wheel_model_of
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.terminal_text import ProgressLine
from fsai_sim.vehicle.can.shutdown import Shutdown
from fsai_sim.vehicle.state import CarState

_LAST_MESSAGES_S = 0.2
_LAST_STATES_S = 1.0  # for a team's stack to see how the mission ended


class RefereeNode(SimNode):
    own_parameters = ("run_folder",)

    def turns(self) -> Turns:
        race = self._race = self.await_race()
        self.show_settings(race.config, "rules")
        out = self.given_parameters().get("run_folder")
        self._folder = RunFolder(Path(out)) if out else RunFolder.create(race)
        self._stages = StageScoring(self, race.config)
        standstill = self._standstill = StandstillWatch(self, race.config, self._warn)
        self._begin(race, decoding.FIRST_ORIGIN)
        self._steps, self._has_just_ended = race.config.control.schedule, False
        self._progress = ProgressLine()
        try:
            self._status_out = self.advertise(topics.RACE_STATUS)
            self._events_out = self.advertise(topics.EVENTS) if race.config.events else None
            self._steps_out = self.advertise(topics.STEPS) if race.is_stepped else None
            self.listen(topics.SHUTDOWN, self._on_shutdown)
            self.create_service(Trigger, topics.SCORES_SERVICE, self._tell_scores)
            self.await_recorder(race.config)
            listen_to_car(self, race, self._on_state)
            while not standstill.switch_on:
                yield POLL_S
                if self._has_just_ended:
                    standstill.look_at_end()
                    yield from self._conclude()
                else:
                    standstill.look()
                if self._is_concluded and not self._stays_up:
                    break
            self._switch_on(standstill.switch_on)
        finally:
            self._progress.close()
            self._close()
        self._status_out.wait_for_all_acked(Duration(seconds=0.3))

    @property
    def _stays_up(self) -> bool:
        return self._race.config.graph.keep_alive or is_page_open(self)

    def _begin(self, race: Race, origin: int, placed: bool = False) -> None:
        self._scorecard, self._record = Scorecard(race, placed), RaceRecord(race, self._folder)
        self._log = TickLog(wheel_model_of(race).extra_rows, self._record.note_ticks)
        self._tick, self._status = -1, self._scorecard.status
        self._origin, self._is_concluded = origin, False
        self._stages.begin(self._scorecard, self._record, origin)
        self._standstill.begin(self._scorecard)

    def _switch_on(self, sensors: tuple[str, ...]) -> None:
        """The launcher starts the race again from the run's configuration, if that has changed."""
        if sensors:
            switches = {"sensors": {name: {"enabled": True} for name in sensors}}
            self._folder.write_config(load_config(self._folder.config, [switches]))

    def _close(self, reason: str = "interrupted") -> Result:
        self._log.flush()
        return self._record.close(self._scorecard.close(self._race, reason))

    def _conclude(self) -> Turns:
        """The stages' last messages, and a failure's text, may arrive after the last state."""
        linger_s = _LAST_STATES_S if self._race.config.interface else _LAST_MESSAGES_S
        scorecard, deadline = self._scorecard, time.monotonic() + linger_s
        self._has_just_ended = False
        self._progress.erase()
        while (left_s := deadline - time.monotonic()) > 0:
            yield left_s
        if scorecard is not self._scorecard:  # a reset has closed it
            return
        result, self._is_concluded = self._close(), True
        if self._stays_up:
            self._tell_how_to_go_on(result)

    def _tell_how_to_go_on(self, result: Result) -> None:
        service = f"{self.get_namespace().rstrip('/')}/sim/reset"
        how = f"ros2 service call {service} std_srvs/srv/Trigger"
        if not self._race.config.graph.keep_alive:
            how = "press Reset in the live view. To end the launch, close that page or press Ctrl-C"
        elif result.reason in [fault.name.lower() for fault in LOST_CONTROLLER]:
            how = f"start your node again, or {how}"
        text = f"{result.summary()}\nTo race again: {how}"
        if result.reason:
            self.get_logger().warning(text)
        else:
            self.get_logger().info(text)

    def _tell_scores(self, _: Any, response: Any) -> Any:
        response.success = True
        response.message = msgspec.json.encode(self._record.scores_so_far()).decode()
        return response

    def _on_shutdown(self, message: Any) -> None:
        fields = (getattr(message, name) for name in Shutdown.__struct_fields__)
        self._scorecard.note_shutdown(Shutdown(*fields))

    def _on_state(self, car: CarState, message: Any) -> None:
        origin = decoding.origin_of(message)
        if origin != self._origin:
            placed = False
            if self._tick >= 0:  # or else this node has started after a reset
                self._close("reset")
                self._folder.keep_files_before_reset()
                placed = not is_at_start(self._race, car.pose)
            self._begin(placed_at(self._race, car.pose) if placed else self._race, origin, placed)
        if not self._status.is_over:
            self._standstill.see(car, message.command_source)
        scorecard, laps_before = self._scorecard, len(self._status.lap_times_s)
        steps = scorecard.referee.steps or []
        steps_before = list(steps)
        if message.tick > self._tick and not self._status.is_over:
            is_first, self._tick = self._tick < 0, message.tick
            scorecard.note_source(message.command_source)
            scorecard.judge(self._log, self._log.append(car))
            self._status = scorecard.status
            if self._events_out and car.tick in (0, scorecard.timeline.changed_at):
                listed = msgspec.json.encode(scorecard.timeline.happened()).decode()
                self._events_out.publish(String(data=listed))
            if self._steps_out and (is_first or steps != steps_before):
                self._steps_out.publish(String(data=msgspec.json.encode(steps).decode()))
            self._has_just_ended = self._status.is_over
            if self._has_just_ended:  # the scorer must know at once, since no later message counts
                self._log.flush()
        status = self._status
        if self._steps.is_due(status.tick) or status.is_over:
            self._status_out.publish(
                tick_messages.race_status_message(status, origin + status.tick)
            )
        for step in (step for step in steps if step not in steps_before):
            self._announce(step.describe())
        if len(status.lap_times_s) > laps_before:
            self._announce(f"lap {laps_before + 1}: {status.lap_times_s[-1]:.3f} s")
        if self._progress.is_due and not status.is_over:
            self._progress.show(progress_text(car, status, self._race.laps))

    def _warn(self, text: str) -> None:
        self._progress.erase()
        self.get_logger().warning(text)

    def _announce(self, text: str) -> None:
        self._progress.erase()
        self.get_logger().info(text)
