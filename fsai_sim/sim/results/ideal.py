"""What a race made easier than the real event, so that two results can be compared."""

from msgspec.structs import replace

from fsai_sim.sim.sensors.errors import is_uneven
from fsai_sim.sim.setup import RaceSetup, errors_of
from fsai_sim.support.settings import Tree, flatten, to_tree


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


def differences_of(race: RaceSetup) -> Tree:
    told, actual = (flatten(to_tree(car)) for car in (race.config.vehicle, race.actual_vehicle))
    return {key: value for key, value in actual.items() if value != told[key]}
