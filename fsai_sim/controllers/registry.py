"""Finding a controller by name, and asking it what it supports."""

from collections.abc import Mapping
from inspect import getattr_static
from typing import Any

from fsai_sim.controllers.manual import MANUAL
from fsai_sim.controllers.protocol import Controller
from fsai_sim.inputs.briefing import MapMode
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.stack.assembly import Stack
from fsai_sim.support.plugins import Registry, as_bad_input

ENTRY_POINT_GROUP = "fsai_sim.controllers"
NO_CONTROLLER = "none"
# Drivers from outside the simulation, which only the graph can wait for.
OUTSIDE = NO_CONTROLLER, *MANUAL
BUILT_IN = {
    "lookahead": "fsai_sim.controllers.lookahead:LookaheadController",
    "fuzzy": "fsai_sim.controllers.fuzzy.controller:FuzzyController",
    "policy": "fsai_sim.controllers.policy.controller:PolicyController",
    "mpc": "fsai_sim.controllers.mpc.controller:MpcController",
    "inspection": "fsai_sim.controllers.inspection:InspectionController",
}
CONTROLLERS = Registry("controller", ENTRY_POINT_GROUP, BUILT_IN)


def controller_names() -> dict[str, str]:
    return CONTROLLERS.names()


def find_controller(name: str) -> type[Controller]:
    return CONTROLLERS.find(name)


def supported_maps(controller: type[Controller]) -> tuple[MapMode, ...]:
    """The first is the default."""
    return tuple(getattr(controller, "maps", ("perceived", "known")))


def makes_requests(controller: object) -> bool:
    return hasattr(controller, "finish_request") or hasattr(controller, "ebs_request")


def complete_tuning(
    controller: type[Controller], tuning: Mapping[str, Any], sensors: SensorSettings
) -> dict[str, Any]:
    """The tuning with its defaults filled in, checked by the controller if it knows how."""
    complete = getattr(controller, "complete_tuning", None)
    with as_bad_input(f"tuning of {controller.__name__}"):
        return dict(complete(tuning, sensors) if complete else tuning)


def configure_sensors(
    controller: type[Controller], tuning: Mapping[str, Any], sensors: SensorSettings
) -> SensorSettings:
    """The sensors as the controller needs them."""
    configure = getattr(controller, "configure_sensors", None)
    with as_bad_input(f"sensors of {controller.__name__}"):
        configured = configure(tuning, sensors) if configure else sensors
        if not isinstance(configured, SensorSettings):
            raise TypeError(f"expected SensorSettings, not {type(configured).__name__}")
        return configured


def is_stack_own(controller: type[Any], attribute: str) -> bool:
    """False for a subclass that has its own."""
    return getattr_static(controller, attribute, None) is getattr_static(Stack, attribute)
