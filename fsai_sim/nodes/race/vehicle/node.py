"""Owns the clock and the car.

In lockstep it waits, at each control tick, for the referee's status and a command that bear that
tick's stamp. Free-running, it follows the wall clock and uses the newest command.
"""

import math
import time
from contextlib import closing, nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.clock.pace_services import serve_pace
from fsai_sim.nodes.interfaces import messages, tick_messages, topics
from fsai_sim.nodes.program.lockstep import ProgramLockstep
from fsai_sim.nodes.program.watch import ProgramWatch
from fsai_sim.nodes.race.event_watch import EventWatch
from fsai_sim.nodes.race.true_state import StateOutput
from fsai_sim.nodes.race.vehicle.command_input import CommandInput
from fsai_sim.nodes.race.vehicle.controller_watch import ControllerWatch
from fsai_sim.nodes.race.vehicle.pose_input import listen_to_initial_pose
from fsai_sim.nodes.race.vehicle.request_input import RequestInput
from fsai_sim.nodes.race.vehicle.services import VehicleServices
from fsai_sim.nodes.race.vehicle.startup import await_other_nodes
from fsai_sim.nodes.runtime.base import POLL_S, SimNode
from fsai_sim.race.entry import Race
from fsai_sim.sim.car.world import World
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.sensors.motion import true_odometry
from fsai_sim.support.geometry import Pose

if TYPE_CHECKING:
    from fsai_sim.nodes.bridges.can_port import CanPort

_REPEAT_S = 0.5  # a stalled tick is sent again, for a controller that joined after it went out
_STANDBY_S = 1.0


class VehicleDynamics(SimNode):
    own_parameters, live_parameters = ("speed", "program_words", "run_folder"), ("speed",)
    _program: ProgramWatch | None = None
    _program_lockstep: ProgramLockstep | None = None
    can: "CanPort | None" = None

    def run(self) -> None:
        race = self._race = self.await_race()
        graph = self._graph = race.config.graph
        self.show_settings(race.config, "vehicle", "vcu", "control")
        self.can = _can_port(self, race) if race.config.interface == "can" else None
        self.world, self._lockstep = self._new_world(), graph.lockstep
        # A team's stack expects to go on hearing the car after the mission has ended.
        self._outlasts_race = bool(race.config.interface) and not graph.lockstep
        self.pacer = serve_pace(self, graph.speed, graph.lockstep, lambda: self.world.car.tick)

        self._origin, self._judged, self._phase = decoding.FIRST_ORIGIN, 0, Phase.WAITING
        self._reset_wanted = False
        self._placed: Pose | None = None
        self._state_out = StateOutput(self, race)
        self._clock_out, self._truth_out, self._status_out = map(
            self.advertise, (topics.CLOCK, topics.GROUND_TRUTH, topics.VEHICLE_STATUS)
        )
        self._shown_state = self.world.car.vcu.state
        self.commands = CommandInput(self, race.config, lambda: self.world)
        self._requests = RequestInput(self, race.config, self.commands, lambda: self.world)
        self.listen(topics.RACE_STATUS, self._on_race_status)
        self._controller = ControllerWatch(
            self, race.config, self.commands, lambda: self.world, lambda: self._origin
        )
        listen_to_initial_pose(self, race, self.request_reset)
        VehicleServices(
            self, lambda: self.world, self.commands.arbiter, self.can, self.request_reset
        )
        self._offer_standard_services()
        await_other_nodes(self, self._state_out, self._controller, race.config)
        if "program_words" in self.given_parameters():
            self._program = ProgramWatch(
                self, race.config, self.commands, lambda: self.world.car.vcu
            )
        with closing(self._program) if self._program else nullcontext():
            if self._program:
                self._await_program(self._program)
            while True:
                self._tick()

    def _await_program(self, program: ProgramWatch) -> None:
        config, self.commands.now = self._race.config, self._now
        is_at_rest = program.await_connection(lambda: self._publish(is_control_tick=True))
        self.commands.heard_at = time.monotonic()
        drives = config.has_outside_controller and not config.interface
        if drives and self._lockstep and self.exchange and not self.world.car.vcu.fault:
            self._program_lockstep = ProgramLockstep(
                self, self._graph, program, self.commands, self.pacer
            )
            if not is_at_rest:
                self._follow_wall_clock(self._program_lockstep, "never rests")

    def _follow_wall_clock(self, lockstep: ProgramLockstep, why: str) -> None:
        lockstep.release(why)
        self._program_lockstep, self._lockstep = None, False

    def _offer_standard_services(self) -> None:
        if (found := find_spec("simulation_interfaces")) and found.origin:  # sources have none
            from fsai_sim.nodes.race.vehicle.standard_services import StandardServices

            StandardServices(
                self,
                self.pacer,
                lambda: (self.world.car.state, self._now),
                self.request_reset,
                lambda: self._clock_has_ended,
            )

    @property
    def _clock_has_ended(self) -> bool:
        return self._phase >= Phase.FINISHED and not self._outlasts_race

    def shut_down(self) -> None:
        if hasattr(self, "_controller"):
            self._controller.release_ports()
        super().shut_down()

    def request_reset(self, place: Pose | None = None) -> None:
        self._reset_wanted, self._placed = True, place

    def spin_once(self, timeout_s: float = POLL_S) -> None:
        super().spin_once(timeout_s)
        if self.can:
            self.can.receive()
        if self._program and self._phase < Phase.FINISHED:
            self._program.check(self.pacer.speed, self.pacer.ticks_allowed <= 0)

    def _new_world(self) -> World:
        events = self._events = EventWatch(self._race)
        if self.can:
            return self.can.new_world(events.timeline)
        return World(self._race, self._graph.auto_start, timeline=events.timeline)

    @property
    def _now(self) -> int:
        return self._origin + self.world.car.tick

    def _tick(self) -> None:
        tick, lockstep = self.world.car.tick, self._lockstep
        is_control_tick = self._race.config.control.schedule.is_due(tick)
        self.commands.now = self._now
        self._events.see(self.world.car.state)
        self._publish(is_control_tick)
        if self.can:
            self.can.send(self._now)
        if (held := self._program_lockstep) and not held.await_answer(is_control_tick, tick == 0):
            self._follow_wall_clock(held, "has timers on the wall clock")
        overdue = self._await_answers() if tick == 0 or (lockstep and is_control_tick) else False
        self._await_next_tick()
        if self._reset_wanted:
            self._origin, self._phase, self._reset_wanted = self._now + 1, Phase.WAITING, False
            self.commands.forget_senders()
            self.world = self._new_world()
            if self._placed:
                self.world.car.place(self._placed)
            return
        self.world.hear_referee(self._phase)
        if is_control_tick or not lockstep:
            if command := self.commands.arbiter.take(self._now, overdue):
                self.world.send(command)
            self._watch_controller()
        if tick % 50 == 0:
            self.commands.warn_of_rivals()
            if self._graph.keep_alive:
                self.commands.note_publishers()
        if self.can:
            self.can.end_tick(self.pacer.speed)
        self.pacer.count_tick()
        self.world.step()

    def _publish(self, is_control_tick: bool) -> None:
        car, now, arbiter = self.world.car, self._now, self.commands.arbiter
        source = "can" if self.can else arbiter.active
        self._state_out.publish(car.state, now, source)
        self._clock_out.publish(tick_messages.clock_message(now))
        if is_control_tick:
            self._truth_out.publish(
                tick_messages.odometry_message(true_odometry(car.state), now, messages.MAP)
            )
        # At once on a change: the clock can stop for good before the next control tick.
        if is_control_tick or car.vcu.state is not self._shown_state:
            self._shown_state = car.vcu.state
            self._status_out.publish(
                tick_messages.vehicle_status_message(
                    car.vcu, car.state.brake, now, source, arbiter.senders
                )
            )

    def _await_answers(self) -> bool:
        """Returns whether the controller that drives was given up on, for one on standby."""
        arbiter = self.commands.arbiter
        began = repeated = self.commands.heard_at = time.monotonic()
        while not self._reset_wanted and self._phase < Phase.FINISHED:
            if self._program and self.world.car.vcu.fault and not self.world.car.tick:
                break  # the referee would wait for a stage that never came
            if self._judged >= self._now:
                if (
                    not self._lockstep
                    or self._program_lockstep
                    or self.world.car.vcu.fault
                    or (arbiter.active_has_answered and not self._requests.is_awaited)
                    or self._controller.waited_at >= self._now
                ):
                    break
                if arbiter.any_has_answered and time.monotonic() - began > _STANDBY_S:
                    return True
            self.spin_once()
            if time.monotonic() - repeated > _REPEAT_S:
                repeated = time.monotonic()
                self._publish(is_control_tick=True)
                self._watch_controller()
        return False

    def _await_next_tick(self) -> None:
        if not self._lockstep:
            self.spin_once(0.0)  # even when behind, commands must get in
        while not self._reset_wanted:
            awaits_restart = self._phase is Phase.DNF and self._graph.keep_alive
            if awaits_restart and self.commands.lost_controller_is_back():
                self.get_logger().info("a controller has joined: the race starts again")
                self.request_reset()
            wait_s = math.inf if self._clock_has_ended else self.pacer.seconds_to_wait()
            if wait_s <= 0:
                return
            if wait_s == math.inf:  # standing still is no fault of the controller's
                self.commands.heard_at = time.monotonic()
            self.spin_once(wait_s)

    def _watch_controller(self) -> None:
        if self._phase < Phase.FINISHED:
            self._controller.check_silence()
            if self._graph.keep_alive:
                self._controller.hold_lost_port()

    def _on_race_status(self, message: Any) -> None:
        if decoding.origin_of(message) == self._origin:
            self._judged, self._phase = decoding.time_of(message), Phase(message.phase)


def _can_port(node: SimNode, race: Race) -> "CanPort":
    from fsai_sim.nodes.bridges.can_port import CanPort  # needs the extra `can`

    return CanPort(node, race)
