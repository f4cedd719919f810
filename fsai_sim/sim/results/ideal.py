"""What a race made easier than the real event, so that two results can be compared."""

from collections.abc import Sequence

from msgspec.structs import replace

from fsai_sim.sim.sensors.errors import is_uneven
from fsai_sim.sim.setup import RaceSetup, errors_of
from fsai_sim.support.settings import Tree, flatten, to_tree

_WORDS = {
    "known_map": "known map",
    "car_as_told": "exact car model",
    "no_wheel_slip": "no wheel slip",
    "true_side_slip": "exact side slip",
    "true_lane_rays": "exact lane edges",
    "no_occlusion": "no hidden cones",
    "fixed_cones": "immovable cones",
}
_SENSOR_WORDS = {
    "exact_mount": "exact sensor mounting",
    "exact_stamps": "exact time stamps",
    "steady_frames": "no late or lost frames",
    "no_blind_zone": "no blind zone",
    "no_clutter": "no clutter beside the track",
}


def ideal_in(race: RaceSetup) -> list[str]:
    config, actual = race.config, race.actual_vehicle
    sensing, errors = config.conditions.sensing, errors_of(config)
    found = {
        "known_map": config.map == "known",
        "car_as_told": replace(actual, model=config.vehicle.model) == config.vehicle,
        "no_wheel_slip": actual.model == "single_track",
        "true_side_slip": sensing.true_side_slip,
        "true_lane_rays": sensing.true_lane_rays,
        "no_occlusion": not sensing.occlusion,
        "fixed_cones": not sensing.movable_cones,
        "exact_mount": not (errors.mount_yaw_deg or errors.mount_x_m),
        "exact_stamps": not (
            errors.skew_s_per_rad or errors.time_offset_s or errors.stamp_jitter_s
        ),
        "steady_frames": not is_uneven(errors),
        "no_blind_zone": not errors.min_range_m,
        "no_clutter": not errors.clutter_per_100_m,
    }
    return [name for name, holds in found.items() if holds]


def describe_ideal(ideal: Sequence[str]) -> str:
    words = _WORDS | _SENSOR_WORDS
    if _SENSOR_WORDS.keys() <= set(ideal):
        words |= dict.fromkeys(_SENSOR_WORDS, "no sensor faults")
    return ", ".join(dict.fromkeys(words.get(name, name.replace("_", " ")) for name in ideal))


def differences_of(race: RaceSetup) -> Tree:
    told, actual = (flatten(to_tree(car)) for car in (race.config.vehicle, race.actual_vehicle))
    return {key: value for key, value in actual.items() if value != told[key]}
