"""The settings that follow from the controller: its stages, map, sensors and tuning."""

import logging
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from fsai_sim.controllers.manual import MANUAL
from fsai_sim.controllers.registry import (
    BUILT_IN,
    complete_tuning,
    configure_sensors,
    find_controller,
    is_stack_own,
    makes_requests,
    supported_maps,
)
from fsai_sim.inputs.briefing import StageNames
from fsai_sim.inputs.sensor_settings import (
    OPTIONAL_SENSORS,
    SensorSettings,
    enabled_sensors,
    load_sensors,
)
from fsai_sim.race.config import RunConfig
from fsai_sim.race.settings.program import program_words, tuning_keys
from fsai_sim.stack.assembly import Stack
from fsai_sim.stack.registry import OUTSIDE_STAGE, REAL_CARS_SLAM, SIMULATED, WITHOUT_OWN_MAP
from fsai_sim.stack.tuning import complete_stack_tuning, declared_tuning, stage_classes
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.plugins import as_bad_input, is_bundled
from fsai_sim.support.settings import flatten, to_tree, validate, without

_log = logging.getLogger(__name__)


def settle_controller(config: RunConfig) -> RunConfig:
    if not config.program:
        return _settle(config)
    # The keys in the program's words are its own, unless a stage has them too.
    used = {key.partition(".")[0] for key in tuning_keys(config.program)}
    known = _settle(replace(config, tuning=without(config.tuning, *used))).tuning
    own = {key: value for key, value in config.tuning.items() if key in used - known.keys()}
    settled = _settle(replace(config, tuning=without(config.tuning, *own)))
    settled = replace(settled, tuning=settled.tuning | own)
    program_words(config.program, settled.tuning)
    return settled


def _settle(config: RunConfig) -> RunConfig:
    if config.has_outside_controller:
        return _settle_outside(config)
    controller = find_controller(config.controller)
    if config.slam == "truth" and config.map == "perceived":
        raise InputError("slam: truth is a known map, but map is perceived")
    maps, asked = supported_maps(controller), "known" if config.slam == "truth" else config.map
    if issubclass(controller, Stack):
        names = controller.choose_stages(config.stages, (asked or maps[0]) == "known")
    else:
        _refuse_stages(config, "slam", "planner", "tracker")
        names = StageNames(config.detector or SIMULATED)
    if asked not in (None, *maps):
        raise InputError(f"map: {config.controller} drives with map={' or '.join(maps)} only")
    detector_tuning = declared_tuning(StageNames(names.detector), config.tuning)
    tuning = without(config.tuning, *detector_tuning)
    sensors = configure_sensors(controller, tuning, config.sensors)
    _check_nothing_is_overruled(config, sensors)
    if check_map := getattr(controller, "check_map", None):
        with as_bad_input(config.controller):
            check_map(tuning, asked or maps[0])
    for name in _needs(config.controller, names):
        if (sensor := getattr(sensors, name)).enabled is None:  # unless the user has decided
            sensors = replace(sensors, **{name: replace(sensor, enabled=True)})
    if names.detector == "lidar" and not sensors.lidar3d.enabled:  # it can do without its camera
        raise InputError("sensors.lidar3d.enabled is false, and the detector lidar needs points")
    if is_stack_own(controller, "complete_tuning"):
        tuning = complete_stack_tuning(names, config.tuning, sensors)
    else:
        declared_tuning(names, tuning)  # finds each stage, or says that it cannot
        tuning = complete_tuning(controller, tuning, sensors) | detector_tuning
    if config.control.declares is None and makes_requests(controller):
        config = replace(config, control=replace(config.control, declares=True))
    return replace(config, **names._asdict(), map=asked or maps[0], sensors=sensors, tuning=tuning)


def with_real_cars_slam(config: RunConfig) -> RunConfig:
    """Before it is settled. The EKFs need sensors to be exactly as stated, unlike real ones."""
    if config.slam or config.map == "known" or config.has_outside_controller:
        return config
    controller = find_controller(config.controller)
    is_ours = issubclass(controller, Stack) and is_bundled(controller)
    return replace(config, slam=REAL_CARS_SLAM) if is_ours else config


def makes_own_map(config: RunConfig) -> bool:
    """One of the whole track, in a settled configuration."""
    if config.has_outside_controller or config.map == "known":
        return False
    controller = find_controller(config.controller)
    if is_stack_own(controller, "survey"):
        return config.slam not in (*WITHOUT_OWN_MAP, OUTSIDE_STAGE)
    return hasattr(controller, "survey")


def sensors_read(config: RunConfig) -> list[str]:
    """Of the optional sensors that are on. Ours say what they read; a team's code need not."""
    on = enabled_sensors(config.sensors)
    if on and all(is_bundled(each) for _, each in _classes(config.controller, config.stages)):
        return [name for name in on if name in _needs(config.controller, config.stages)]
    return on


def _classes(controller: str, names: StageNames) -> list[tuple[str, type[Any]]]:
    return [*stage_classes(names), (f"controller {controller}", find_controller(controller))]


def _needs(controller: str, names: StageNames) -> Iterator[str]:
    for source, plugin in _classes(controller, names):
        needs: Any = getattr(plugin, "needs", ())
        for name in needs if isinstance(needs, tuple | list | set | frozenset) else [needs]:
            if name not in OPTIONAL_SENSORS:
                problem = unknown_name("sensor", name, OPTIONAL_SENSORS)
                raise InputError(f"{source}: needs: {problem}")
            yield name


def _settle_outside(config: RunConfig) -> RunConfig:
    for kind, name in config.stages._asdict().items():
        if name not in (None, OUTSIDE_STAGE, SIMULATED):
            raise InputError(f"{kind}: with controller {config.controller}, no stage runs here")
    if config.controller not in MANUAL:
        return config
    manual = validate(config.tuning, MANUAL[config.controller], "tuning")
    return replace(config, tuning=to_tree(manual))


def _refuse_stages(config: RunConfig, *kinds: str) -> None:
    for kind in kinds:
        if getattr(config, kind):
            raise InputError(
                f"{kind}: {config.controller} is not a stack, as lookahead and mpc are"
            )


def _check_nothing_is_overruled(config: RunConfig, needed: SensorSettings) -> None:
    if needed == config.sensors:
        return
    usual, given, final = (flatten(to_tree(s)) for s in (load_sensors(), config.sensors, needed))
    for key in given:
        if given[key] not in (usual.get(key), final.get(key)):
            problem = f"sensors.{key}: {config.controller} chooses it, as {final.get(key)}"
            if config.controller in BUILT_IN:
                raise InputError(problem)
            _log.warning(problem)
