"""The car's side of a race: its physics, and the start and finish procedures."""

from fsai_sim.controllers.registry import NO_CONTROLLER
from fsai_sim.race.entry import Race
from fsai_sim.sim.car.car import Car
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import Fault, State

# Asked every tick, and looking up an enum's member costs as much as a call.
_BEFORE_GO, _DRIVING = (State.OFF, State.READY), State.DRIVING


class World:
    def __init__(self, race: Race, auto_start: bool = True) -> None:
        config = race.config
        self.car = Car(
            race.actual_vehicle,
            race.track.start,
            config.vcu,
            on_can=config.interface == "can",
            stands=race.stands(),
        )
        self.mission = race.vcu_mission
        self.chequered_flag = False
        self._grip_map = race.grip_map()
        self._auto_start = auto_start and not config.bridge_drives
        self._auto_stop = config.rules.auto_stop
        # A stack behind a bridge has a way to declare its finish, as it must on the car.
        declares = config.interface and (self.car.vcu.on_can or config.controller == NO_CONTROLLER)
        self._auto_finish = self._auto_stop or not (declares or config.control.declares)
        self._finish_request = False

    def send(self, command: Command) -> None:
        if command.is_finite():
            if self._auto_start and self.car.vcu.state in _BEFORE_GO:
                command = Command()  # Go needs zero requests, which not every stack waits to send
            elif self._auto_stop and self.chequered_flag:
                command = command._replace(brake=1.0)
        self.car.send(command)

    def declare(self, request: MissionRequest) -> None:
        """From now on the finish is the controller's to declare. On CAN only frames count."""
        vcu = self.car.vcu
        if not vcu.on_can:
            self._auto_finish, self._finish_request = self._auto_stop, request.finished
            if request.emergency_stop and vcu.state is not State.OFF:
                vcu.trip(Fault.AI_EMERGENCY_STOP)

    def step(self) -> CarState:
        car, vcu = self.car, self.car.vcu
        if vcu.state is _DRIVING:
            if self._finish_request or (
                self.chequered_flag and self._auto_finish and car.state.at_rest
            ):
                vcu.finish()
        elif self._auto_start:
            if vcu.state is State.OFF:
                if self._may_select_mission():
                    vcu.select_mission(self.mission)
            elif not vcu.why_not_go(car.request, car.measured_steer):
                vcu.go(car.request, car.measured_steer)
        if self._grip_map:
            car.set_grip(self._grip_map.at(car.state.x, car.state.y))
        return car.step()

    def _may_select_mission(self) -> bool:
        return not (self.car.vcu.mission or self.car.vcu.why_not_select())
