"""The services of the car and of the simulation. A refusal says why, in `message`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rclpy.node import Node
from std_srvs.srv import SetBool, Trigger

from fsai_sim import srv
from fsai_sim.sim.car.arbiter import Arbiter
from fsai_sim.sim.car.world import World
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.vcu_codes import Fault

if TYPE_CHECKING:
    from fsai_sim.nodes.bridges.can_port import CanPort


class VehicleServices:
    def __init__(
        self,
        node: Node,
        world: Callable[[], World],
        arbiter: Arbiter,
        can: "CanPort | None",
        reset: Callable[[], None],
    ) -> None:
        self._node, self._world, self._can = node, world, can
        self._serve("vehicle/select_mission", srv.SelectMission, self._select_mission)
        self._serve("vehicle/go", Trigger, self._go)
        self._serve("vehicle/go_switch", SetBool, self._switch_go)
        self._serve(
            "vehicle/master_switch",
            SetBool,
            lambda request: world().car.vcu.switch_autonomous_system(request.data),
        )
        if can:
            self._serve(
                "vehicle/hardware_fault",
                srv.HardwareFault,
                lambda request: can.world.vcu_end.break_hardware(request.cause),
            )
        self._serve(
            "vehicle/emergency_stop", Trigger, lambda _: world().car.vcu.trip(Fault.EMERGENCY_STOP)
        )
        self._serve("vehicle/finish", Trigger, self._finish)
        self._serve("vehicle/neutral", SetBool, self._set_neutral)
        self._serve(
            "vehicle/select_controller", srv.SelectController, lambda r: arbiter.select(r.name)
        )
        self._serve("sim/reset", Trigger, lambda _: reset())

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
        world = self._world()
        if request.mission != world.mission:
            name = world.mission.name.lower()
            raise InputError(f"this race was launched for mission {world.mission.value} ({name})")
        world.car.vcu.select_mission(world.mission)

    def _go(self, _: Any) -> None:
        car = self._world().car
        car.vcu.go(car.request, car.measured_steer)

    def _switch_go(self, request: Any) -> None:
        car = self._world().car
        car.vcu.switch_go(request.data, car.request, car.measured_steer)

    def _finish(self, _: Any) -> None:
        self._refuse_on_can("the mission's status")
        self._world().car.vcu.finish()

    def _set_neutral(self, request: Any) -> None:
        self._refuse_on_can("the direction")
        self._world().car.vcu.neutral = request.data

    def _refuse_on_can(self, signal: str) -> None:
        if self._can:
            raise InputError(f"on CAN only the AI sets {signal}, in frame 0x510")
