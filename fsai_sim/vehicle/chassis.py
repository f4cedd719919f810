"""What every vehicle model shares with the planners: the car as one rigid body, and its motion."""

from typing import NamedTuple

from fsai_sim.support.compiling import inline
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle
from fsai_sim.vehicle.tyres import TyreCurve, curve_of

_MIN_AXLE_LOAD = 0.02  # of the total: an axle that lifts would leave no friction circle


class Chassis(NamedTuple):
    mass: float
    inertia: float
    to_front: float
    to_rear: float
    height: float
    drag: float
    downforce: float
    rolling: float
    braking: float
    front_braking: float
    tyre: TyreCurve
    rear_tyre: TyreCurve
    aero_shift: float  # the share of the downforce that the front has, beyond its share of weight


class Motion(NamedTuple):
    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    yaw_rate: float
    ax: float  # ax and ay are what an accelerometer at the centre of gravity reads
    ay: float


def chassis_of(vehicle: Vehicle) -> Chassis:
    aero = vehicle.aero_front_share
    return Chassis(
        mass=vehicle.mass_kg,
        inertia=vehicle.yaw_inertia_kgm2,
        to_front=vehicle.cog_to_front_m,
        to_rear=vehicle.cog_to_rear_m,
        height=vehicle.cog_height_m,
        drag=vehicle.drag_kg_per_m,
        downforce=vehicle.downforce_kg_per_m,
        rolling=vehicle.rolling_resistance,
        braking=vehicle.brakes.deceleration_mps2,
        front_braking=vehicle.brakes.front_share,
        tyre=curve_of(vehicle.tyre),
        rear_tyre=curve_of(vehicle.axle_tyres[1]),
        aero_shift=0.0 if aero is None else aero - vehicle.cog_to_rear_m / vehicle.wheelbase_m,
    )


def load_transfer_of(vehicle: Vehicle) -> float:
    """The share of an axle's load that 1 m/s² moves outwards. A single track has none."""
    if vehicle.model != "four_wheel":
        return 0.0
    return vehicle.cog_height_m / (vehicle.wheel_track_m * GRAVITY)


@inline
def front_axle_load(car: Chassis, now: Motion, mass: float) -> tuple[float, float]:
    """The whole load in N, and the part of it on the front axle."""
    downforce = car.downforce * now.vx * now.vx
    load = mass * GRAVITY + downforce
    front = (load * car.to_rear - mass * now.ax * car.height) * (1.0 / (car.to_front + car.to_rear))
    front += car.aero_shift * downforce
    return load, min(max(front, _MIN_AXLE_LOAD * load), (1.0 - _MIN_AXLE_LOAD) * load)
