"""The car's side of a race: its physics, and the start and finish procedures."""

from msgspec.structs import replace

from fsai_sim.sim.car.car import Car
from fsai_sim.sim.conditions import GripMap
from fsai_sim.sim.events.kinds import disturbs
from fsai_sim.sim.events.timeline import NO_EVENTS, Timeline
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.sensors.delay import Delayed, Stamped
from fsai_sim.sim.setup import RaceSetup, SimConfig, circumstances_of, stands_of, wheel_model_of
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.clock import Schedule
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import Fault, Mission, State

# Asked every tick, and looking up an enum's member costs as much as a call.
_BEFORE_GO, _OFF, _DRIVING = (State.OFF, State.READY), State.OFF, State.DRIVING
_STOPPING, _DNF = Phase.STOPPING, Phase.DNF


def ready_s_of(config: SimConfig) -> float:
    """The wait in READY. It outlasts the sensors' delays, so that a first step has their frames."""
    return max(config.vcu.ready_s, config.sensors.cones.delay_s, config.sensors.rays.delay_s)


class World:
    def __init__(
        self,
        race: RaceSetup,
        auto_start: bool = True,
        awaits_requests: bool = True,
        timeline: Timeline = NO_EVENTS,
    ) -> None:
        """Without `awaits_requests`, it declares the finish until the first request comes."""
        config, on_can = race.config, race.config.interface == "can"
        vcu = replace(config.vcu, ready_s=ready_s_of(config))
        self.car = Car(
            race.actual_vehicle, race.track.start, vcu, on_can=on_can, stands=stands_of(race)
        )
        self.mission = Mission.named(race.mission)
        self.chequered_flag = False
        wet = config.conditions.wet
        self._grip_map = GripMap(race.track, wet) if wet else None
        self._auto_start = auto_start and not config.bridge_drives
        self._auto_stop = config.rules.auto_stop
        # A stack behind a bridge has a way to declare its finish, as it must on the car.
        declares = on_can or config.bridge_drives or (awaits_requests and config.control.declares)
        self._auto_finish = self._auto_stop or not declares
        self._finish_request = False
        self._extra_rows = wheel_model_of(race).extra_rows
        self._own_log: TickLog | None = None
        self.timeline, self._followed = timeline, -1
        self._usual = self._now = circumstances_of(race)
        self._link: Delayed[Stamped] | None = None
        if disturbs(timeline.events, "command"):
            self._link = Delayed(Schedule(1), timeline, "command")

    def hear_referee(self, phase: Phase) -> None:
        self.chequered_flag = phase is _STOPPING
        if phase is _DNF and self.car.vcu.state is _DRIVING:  # the marshal stops the car
            self.car.vcu.trip(Fault.EMERGENCY_STOP)

    def send(self, command: Command) -> bool:
        """False if the command is not finite, and so is dropped."""
        if not (self._link and command.is_finite()):
            return self._receive(command)
        for _, arrived in self._link.pass_on(self.car.tick, Stamped(self.car.tick, command)):
            self._receive(arrived)
        return True

    @property
    def is_command_disturbed(self) -> bool:
        """Whether one that is sent now may not be the one that the car takes."""
        link, tick = self._link, self.car.tick
        return bool(link and (link.in_flight or any(self.timeline.disturbance("command", tick))))

    def _receive(self, command: Command) -> bool:
        if self._auto_start and self.car.vcu.state in _BEFORE_GO and command.is_finite():
            command = Command()  # Go needs zero requests, which not every stack waits to send
        elif self.chequered_flag and self._auto_stop and command.is_finite():
            command = command._replace(brake=1.0)
        return self.car.send(command)

    def declare(self, request: MissionRequest) -> None:
        """From now on the finish is the controller's to declare. On CAN only frames count."""
        vcu = self.car.vcu
        if not vcu.on_can:
            self._auto_finish, self._finish_request = self._auto_stop, request.finished
            if request.emergency_stop and vcu.state is not _OFF:
                vcu.trip(Fault.AI_EMERGENCY_STOP)

    def advance(self, ticks: int, log: TickLog) -> None:
        """The log has room for a row of each tick."""
        if self.timeline.changed_at != self._followed:
            self._follow_events()
        has_procedure = self.chequered_flag or self._finish_request or self._grip_map
        if (
            has_procedure
            or (self._link and self._link.in_flight)
            or not self.car.drive_on(ticks, log)
        ):
            for _ in range(ticks):
                self._before_tick()
                self.car.step(log)

    def step(self) -> CarState:
        """One tick, for a caller that keeps no log."""
        log = self._own_log = self._own_log or TickLog(self._extra_rows)
        log.make_room(1)
        self.advance(1, log)
        return self.car.state

    def _follow_events(self) -> None:
        before, self._now = self._now, self._usual.under(self.timeline.active_events)
        self._followed = self.timeline.changed_at
        if self._now.vehicle != before.vehicle:
            self.car.become(self._now.vehicle)
        self.car.set_grip(self._now.grip)

    def _before_tick(self) -> None:
        car, vcu = self.car, self.car.vcu
        for _, arrived in self._link.deliver(car.tick) if self._link else ():
            self._receive(arrived)
        if vcu.state is _DRIVING:
            if self._finish_request or (
                self.chequered_flag and self._auto_finish and car.state.at_rest
            ):
                vcu.finish()
        elif self._auto_start:
            if vcu.state is _OFF:
                if self._may_select_mission():
                    vcu.select_mission(self.mission)
            elif vcu.has_been_ready and not vcu.why_not_go(car.request, car.measured_steer):
                vcu.go(car.request, car.measured_steer)
        if self._grip_map:
            car.set_grip(self._now.grip * self._grip_map.at(car.state.x, car.state.y))

    def _may_select_mission(self) -> bool:
        return not (self.car.vcu.mission or self.car.vcu.why_not_select())
