"""What a driver cannot have on a real car, refused with the reason."""

from fsai_sim.controllers.registry import find_controller
from fsai_sim.inputs.sensor_settings import SensorSettings, enabled_sensors
from fsai_sim.race.config import RunConfig
from fsai_sim.stack.registry import SIMULATED
from fsai_sim.support.errors import InputError


def refuse_simulated_inputs(config: RunConfig, present: SensorSettings) -> None:
    """Of a settled configuration. `present` has on the optional sensors that the car has."""
    if config.map == "known":
        key = "slam: truth" if config.slam == "truth" else "map: known"
        raise InputError(f"{key} needs the true track and pose, which a real drive does not have")
    controller = find_controller(config.controller)
    if (missions := getattr(controller, "missions", None)) and config.mission not in missions:
        raise InputError(f"mission: {config.controller} drives only {', '.join(missions)}")
    has = enabled_sensors(present)
    if "lidar3d" in has and config.detector == SIMULATED:
        raise InputError("detector: simulated passes cones on, but what is read here is clouds")
    for name in (each for each in enabled_sensors(config.sensors) if each not in has):
        raise InputError(f"sensors.{name} is on, but no such topic is read here")
