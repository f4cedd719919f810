"""The services of the car and of the simulation. A refusal says why, in `message`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from std_srvs.srv import SetBool, Trigger

from fsai_sim import srv
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.vcu_codes import Fault

if TYPE_CHECKING:
    from fsai_sim.nodes.race.vehicle_dynamics import VehicleDynamics


class VehicleServices:
    def __init__(self, node: "VehicleDynamics") -> None:
        self._node = node
        self._serve("vehicle/select_mission", srv.SelectMission, self._select_mission)
        self._serve("vehicle/go", Trigger, self._go)
        self._serve("vehicle/go_switch", SetBool, self._switch_go)
        self._serve(
            "vehicle/master_switch",
            SetBool,
            lambda request: node.world.car.vcu.switch_autonomous_system(request.data),
        )
        if can := node.can:
            self._serve(
                "vehicle/hardware_fault",
                srv.HardwareFault,
                lambda request: can.world.vcu_end.break_hardware(request.cause),
            )
        self._serve(
            "vehicle/emergency_stop",
            Trigger,
            lambda _: node.world.car.vcu.trip(Fault.EMERGENCY_STOP),
        )
        self._serve("vehicle/finish", Trigger, self._finish)
        self._serve("vehicle/neutral", SetBool, self._set_neutral)
        self._serve(
            "vehicle/select_controller",
            srv.SelectController,
            lambda r: node.commands.arbiter.select(r.name),
        )
        self._serve("sim/reset", Trigger, lambda _: node.request_reset())

    def _serve(self, name: str, service: Any, action: Callable[[Any], None]) -> None:
        def respond(request: Any, response: Any) -> Any:
            try:
                action(request)
                response.success = True
            except InputError as refusal:
                response.message = str(refusal)
            return response

        self._node.create_service(service, name, respond)

    def _select_mission(self, request: Any) -> None:
        world = self._node.world
        if request.mission != world.mission:
            name = world.mission.name.lower()
            raise InputError(f"this race was launched for mission {world.mission.value} ({name})")
        world.car.vcu.select_mission(world.mission)

    def _go(self, _: Any) -> None:
        car = self._node.world.car
        car.vcu.go(car.request, car.measured_steer)

    def _switch_go(self, request: Any) -> None:
        car = self._node.world.car
        car.vcu.switch_go(request.data, car.request, car.measured_steer)

    def _finish(self, _: Any) -> None:
        self._refuse_on_can("the mission's status")
        self._node.world.car.vcu.finish()

    def _set_neutral(self, request: Any) -> None:
        self._refuse_on_can("the direction")
        self._node.world.car.vcu.neutral = request.data

    def _refuse_on_can(self, signal: str) -> None:
        if self._node.can:
            raise InputError(f"on CAN only the AI sets {signal}, in frame 0x510")
