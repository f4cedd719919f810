"""Finding a controller by name, and asking it what it supports."""

import pkgutil
import sys
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from fsai_sim.controllers.manual import MANUAL
from fsai_sim.controllers.protocol import Controller, MapMode
from fsai_sim.sensors.settings import SensorSettings
from fsai_sim.support.errors import InputError, unknown_name

ENTRY_POINT_GROUP = "fsai_sim.controllers"
NO_CONTROLLER = "none"
# Drivers from outside the simulation, which only the graph can wait for.
OUTSIDE = NO_CONTROLLER, *MANUAL
# Also entry points, in setup.py. Listed here so that a bare checkout finds them, and quickly.
BUILT_IN = {
    "lookahead": "fsai_sim.controllers.lookahead:LookaheadController",
    "fuzzy": "fsai_sim.controllers.fuzzy.controller:FuzzyController",
    "policy": "fsai_sim.controllers.policy.controller:PolicyController",
    "mpc": "fsai_sim.controllers.mpc.controller:MpcController",
}


def controller_names() -> dict[str, str]:
    """Each name, and its `module:Class`."""
    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)} | BUILT_IN


def find_controller(name: str) -> type[Controller]:
    """By its registered name, or as `package.module:Class`, which may be in the working folder."""
    target = name if ":" in name else BUILT_IN.get(name) or controller_names().get(name)
    if target is None:
        raise unknown_name(
            "controller", name, [*sorted(controller_names()), "or give module:Class"]
        )
    if ":" in name and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(target)
    except Exception as error:  # importing runs the user's code, which can raise anything
        raise InputError(f"controller {name}: {type(error).__name__}: {error}") from None
    if not isinstance(found, type) or not all(
        hasattr(found, method) for method in ("reset", "step")
    ):
        raise InputError(f"controller {name}: not a class with reset() and step()")
    return found


def supported_maps(controller: type[Controller]) -> tuple[MapMode, ...]:
    """The first is the default."""
    return tuple(getattr(controller, "maps", ("perceived", "known")))


def complete_tuning(
    controller: type[Controller], tuning: Mapping[str, Any], sensors: SensorSettings
) -> dict[str, Any]:
    """The tuning with its defaults filled in, checked by the controller if it knows how."""
    complete = getattr(controller, "complete_tuning", None)
    return dict(complete(tuning, sensors) if complete else tuning)


def configure_sensors(
    controller: type[Controller], tuning: Mapping[str, Any], sensors: SensorSettings
) -> SensorSettings:
    """The sensors as the controller needs them."""
    configure = getattr(controller, "configure_sensors", None)
    return configure(tuning, sensors) if configure else sensors
