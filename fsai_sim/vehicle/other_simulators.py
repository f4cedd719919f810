"""The vehicle files of eufs_sim, FSSIM and PacSim, as the keys of a `Vehicle`.

A key means what that simulator's dynamics do with it, which is not always what its comment says.
"""

import logging
import math
from collections.abc import Iterator
from functools import cache

from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Tree, flatten, merge, nest, preset_file, read_tree, without
from fsai_sim.vehicle.parameters import DEFAULT_VEHICLE, GRAVITY, RPM_PER_RAD_PER_S

_PACSIM_AIR_KG_PER_M3 = 1.29
_Keys = Iterator[tuple[str, object]]


class _Source:
    """A file's values by their dotted keys. It remembers which of them nothing has read."""

    def __init__(self, tree: Tree) -> None:
        self._values = flatten(tree)
        self.unread = dict(self._values)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __getitem__(self, key: str) -> float:
        if key not in self:
            raise InputError(f"missing key `{key}`")
        self.unread.pop(key, None)
        try:
            number = float(str(self._values[key]))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{key}: {str(self._values[key])[:40]!r} is not a plain number")
        return number

    def positive(self, key: str) -> float:
        if self[key] <= 0:
            raise InputError(f"{key}: must be above zero")
        return self[key]

    def renamed(self, names: dict[str, str]) -> _Keys:
        return ((ours, self[theirs]) for theirs, ours in names.items() if theirs in self)


def translated(layer: Tree) -> Tree:
    """`layer` itself, unless it is another simulator's."""
    if isinstance(models := layer.get("vehicle_model"), dict):
        name, source = "PacSim", _Source(_pacsim_model(models))
        keys = dict(_pacsim(source))
    elif isinstance(car := layer.get("car", layer), dict) and "kinematics" in car:
        name, source = "eufs_sim" if car is layer else "FSSIM", _Source(car)
        keys = dict(_fssim_family(source))
    else:
        return layer
    if name != "eufs_sim":
        source.unread |= flatten(without(layer, "car", "vehicle_model"))
    kept, unused = _left_to_default(keys), ", ".join(source.unread)
    _say_once(
        f"vehicle: read as a file of {name}. Taken from {DEFAULT_VEHICLE}: {kept}."
        + f" Not used: {unused}." * bool(unused)
    )
    tree: Tree = {}
    for key, value in keys.items():
        tree = merge(tree, nest(key, round(value, 9) if isinstance(value, float) else value))
    return tree


def _fssim_family(car: _Source) -> _Keys:
    """eufs_sim's model began as FSSIM's, and its forks have keys of both."""
    mass, wheelbase = car.positive("inertia.m"), car.positive("kinematics.l")
    if not 0 < (front_share := car["kinematics.w_front"]) < 1:
        raise InputError("kinematics.w_front: must be a share between 0 and 1, such as 0.45")
    yield "mass_kg", mass
    yield "yaw_inertia_kgm2", car["inertia.I_z"]
    yield "cog_to_front_m", wheelbase * (1 - front_share)
    yield "cog_to_rear_m", wheelbase * front_share
    yield from car.renamed(
        {
            "kinematics.h_cg": "cog_height_m",
            "suspension.h_cg": "cog_height_m",
            "kinematics.axle_width": "wheel_track_m",
            "drivetrain.inertia": "wheels.inertia_kgm2",
        }
    )
    if "kinematics.axle_width" not in car and "kinematics.b_F" in car:
        yield from _fssim_track(car, wheelbase)
    if "tire.D" in car:
        scale = car.positive("tire.tire_coefficient") if "tire.tire_coefficient" in car else 1.0
        b, c, d, e = (car[f"tire.{factor}"] for factor in "BCDE")
        yield from _tyre(b / scale, c, d * scale, e)
    for theirs, ours in ("aero.C_Down", "downforce_kg_per_m"), ("aero.C_drag", "drag_kg_per_m"):
        if factors := [key for key in (theirs, *(f"{theirs}.{k}" for k in "abc")) if key in car]:
            yield ours, math.prod(car[key] for key in factors)
    radius = _default_car()["wheel_radius_m"]
    for key in "drivetrain.r_dyn", "tire.radius":
        if key in car:
            yield "wheel_radius_m", (radius := car.positive(key))
    yield from _fssim_family_limits(car, mass, radius)


def _fssim_track(car: _Source, wheelbase_m: float) -> _Keys:
    """FSSIM takes b_F and b_R as the axles' widths. Some files follow its comments instead."""
    keys = "kinematics.b_F", "kinematics.b_R"
    if math.isclose(total := sum(car[key] for key in keys), wheelbase_m, rel_tol=0.1):
        car.unread |= dict.fromkeys(keys)
    else:
        yield "wheel_track_m", total / 2


def _fssim_family_limits(car: _Source, mass_kg: float, radius_m: float) -> _Keys:
    if "input_ranges.acceleration.max" in car:
        yield from _drive(mass_kg * car["input_ranges.acceleration.max"], radius_m)
        yield "brakes.deceleration_mps2", abs(car["input_ranges.acceleration.min"])
    elif "drivetrain.Cm1" in car:  # the force of a full command, forwards or backwards
        yield from _drive(car["drivetrain.Cm1"], radius_m)
        yield "brakes.deceleration_mps2", car["drivetrain.Cm1"] / mass_kg
    if "drivetrain.Cr0" in car:
        yield "rolling_resistance", car["drivetrain.Cr0"] / (mass_kg * GRAVITY)
    if "input_ranges.velocity.max" in car:
        yield "drive.max_rpm", car["input_ranges.velocity.max"] / radius_m * RPM_PER_RAD_PER_S
    if "input_ranges.steering.max" in car:
        lock = min(abs(car[f"input_ranges.steering.{end}"]) for end in ("min", "max"))
        yield "steering.max_deg", math.degrees(lock)


def _pacsim_model(models: Tree) -> Tree:
    """A fork may give its model another name."""
    model = models.get("simple_bicycle_model", next(iter(models.values()), None))
    if not isinstance(model, dict):
        raise InputError("vehicle_model: expected PacSim's simple_bicycle_model under it")
    return model


def _pacsim(car: _Source) -> _Keys:
    yield "mass_kg", car["m"]
    yield "yaw_inertia_kgm2", car["Izz"]
    yield "cog_to_front_m", car["kinematics.lf"]
    yield "cog_to_rear_m", car["kinematics.lr"]
    yield from car.renamed({"wheelRadius": "wheel_radius_m"})
    if "kinematics.sf" in car:
        yield "wheel_track_m", (car["kinematics.sf"] + car["kinematics.sr"]) / 2
    if "tire.Dlat" in car:
        yield from _tyre(*(car[f"tire.{factor}lat"] for factor in "BCDE"))
    if "aero.aeroArea" in car:
        per_coefficient = _PACSIM_AIR_KG_PER_M3 * car["aero.aeroArea"] / 2
        yield "downforce_kg_per_m", per_coefficient * car["aero.cla"]
        yield "drag_kg_per_m", per_coefficient * car["aero.cda"]
        yield "aero_front_share", 0.5


def _tyre(b: float, c: float, d: float, e: float) -> _Keys:
    """Their slip angle has the other sign, which one negative factor makes up for."""
    return zip(("tyre.B", "tyre.C", "tyre.D", "tyre.E"), (abs(b), abs(c), abs(d), e), strict=True)


def _drive(force_n: float, radius_m: float) -> _Keys:
    """The same force at any speed, shared by both axles."""
    yield "drive.axles", "all"
    yield "drive.axle_torque_nm", force_n * radius_m / 2
    yield "drive.torque_caps", []
    yield "drive.max_power_w", None


def _default_car() -> Tree:
    return flatten(read_tree(preset_file("vehicles", DEFAULT_VEHICLE)))


def _left_to_default(given: Tree) -> str:
    """A section of which nothing is given stands for its keys."""
    begun = {key.partition(".")[0] for key in given}
    left = (key for key in _default_car() if key not in given)
    names = (key if (section := key.partition(".")[0]) in begun else section for key in left)
    return ", ".join(dict.fromkeys(names))


@cache
def _say_once(note: str) -> None:
    """A command loads its settings several times."""
    logging.getLogger(__name__).warning("%s", note)
