"""What every vehicle model shares with the planners: the car as one rigid body, and its motion."""

from typing import NamedTuple

from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.tyres import TyreCurve, curve_of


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
    )
