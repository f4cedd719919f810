"""The four-wheel model: one rigid body on four wheels that spin and lock.

State: the single track's, and the speed w of each wheel's rim. With (a, b) a wheel's velocity along
and across itself, its slip velocity is s = (k (w - a), -b), and the tyre pulls along s with

    F = mu(Fz) Fz pacejka(atan(|s| / max(|a|, 1.5 m/s)))
    (I / R^2) dw/dt = drive - brake - F_along

k makes a tyre stiffer along the wheel than across, and mu falls with the load Fz, which moves with
the acceleration both ways. A wheel is far quicker than the body, so its step is implicit, and its
brake is dry friction. Nothing branches on the state, so a loop over cars compiles to vectors.
"""

import math
from typing import NamedTuple

from fsai_sim.support.compiling import inline
from fsai_sim.support.trigonometry import cos_and_sin, wrap
from fsai_sim.vehicle.chassis import Chassis, Motion, front_axle_load
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle
from fsai_sim.vehicle.tyres import MIN_ROLLING_MPS, TyreCurve, share_per_sliding

_WHEEL_INERTIA_PER_MASS_R2 = 0.015  # an estimate: 0.29 kg m² on the ADS-DV
_STUCK_MPS = 0.02  # below this, a car whose wheels all stand is at rest
_MIN_WHEEL_LOAD = 0.005  # of its axle's


class Running(NamedTuple):
    """The running gear."""

    half_track: float
    rim_mass: float  # a wheel's inertia over its radius squared
    load_sensitivity: float
    stiffness_ratio: float
    ackermann: float  # times half the track over the wheelbase
    roll_front_share: float
    front_locked: float  # 1 or 0
    rear_locked: float


class Wheel(NamedTuple):
    """What stays constant over a tick."""

    cos_steer: float
    sin_steer: float
    drive: float  # N at the rim
    brake: float


class Axle(NamedTuple):
    ahead: float  # of the centre of gravity
    load: float
    transfer: float  # from the left wheel to the right
    static_load: float  # on one wheel
    friction: float
    locked: float


class _Contact(NamedTuple):
    rolling: float
    sliding: float
    limit: float  # the friction circle's radius
    damping: float  # force for each m/s of slip, as it now stands
    resistance: float  # of the brake and of rolling


def running_of(vehicle: Vehicle) -> Running:
    wheels, radius2 = vehicle.wheels, vehicle.wheel_radius_m**2
    inertia = wheels.inertia_kgm2 or _WHEEL_INERTIA_PER_MASS_R2 * vehicle.mass_kg * radius2
    locked = wheels.differential == "locked"
    return Running(
        vehicle.wheel_track_m / 2,
        inertia / radius2,
        float(wheels.load_sensitivity),
        float(wheels.slip_stiffness_ratio),
        wheels.ackermann * vehicle.wheel_track_m / 2 / vehicle.wheelbase_m,
        float(wheels.roll_front_share),
        float(locked and vehicle.drive.axles != "rear"),
        float(locked and vehicle.drive.axles != "front"),
    )


@inline
def wheel_direction(gear: Running, cos: float, sin: float, left: float) -> tuple[float, float]:
    """Of a front wheel, from the mean angle's. `left` is 1 or -1."""
    forward = cos - left * gear.ackermann * sin
    per_length = 1.0 / math.sqrt(forward * forward + sin * sin)
    return forward * per_length, sin * per_length


@inline
def load_axles(
    car: Chassis, gear: Running, now: Motion, grip_scale: float, mass: float
) -> tuple[Axle, Axle]:
    load, front = front_axle_load(car, now, mass)
    transfer = mass * now.ay * (car.height / (2.0 * gear.half_track))
    weight = car.mass * (0.5 * GRAVITY / (car.to_front + car.to_rear))
    return (
        Axle(
            car.to_front,
            front,
            transfer * gear.roll_front_share,
            weight * car.to_rear,
            car.tyre.friction * grip_scale,
            gear.front_locked,
        ),
        Axle(
            -car.to_rear,
            load - front,
            transfer * (1.0 - gear.roll_front_share),
            weight * car.to_front,
            car.rear_tyre.friction * grip_scale,
            gear.rear_locked,
        ),
    )


@inline
def step_axle(
    tyre: TyreCurve,
    gear: Running,
    rolling: float,
    axle: Axle,
    wheels: tuple[Wheel, Wheel],
    rims: tuple[float, float],
    velocity: tuple[float, float, float],
    dt: float,
) -> tuple[float, float, float, float, float]:
    """The rims' next speeds, left and right, then the force (x, y) and the moment on the body."""
    (u, v, r), (left, right) = velocity, wheels
    sideways, spread = v + axle.ahead * r, gear.half_track * r
    most = (0.5 - _MIN_WHEEL_LOAD) * axle.load
    moved = min(max(axle.transfer, -most), most)
    load = 0.5 * axle.load
    on_left = _touch(tyre, gear, rolling, axle, left, rims[0], u - spread, sideways, load - moved)
    on_right = _touch(tyre, gear, rolling, axle, right, rims[1], u + spread, sideways, load + moved)

    inertia = gear.rim_mass / dt
    push_left, push_right = inertia * rims[0] + left.drive, inertia * rims[1] + right.drive
    grip_left = gear.stiffness_ratio * on_left.damping
    grip_right = gear.stiffness_ratio * on_right.damping
    resistances = on_left.resistance, on_right.resistance
    trial = _turn(
        axle.locked,
        (push_left + grip_left * on_left.rolling, push_right + grip_right * on_right.rolling),
        resistances,
        (inertia + grip_left, inertia + grip_right),
    )
    along_left, x_left, y_left = _force(left, on_left, grip_left, trial[0])
    along_right, x_right, y_right = _force(right, on_right, grip_right, trial[1])
    # Again, by the forces that the friction circles granted.
    pushes = push_left - along_left, push_right - along_right
    next_left, next_right = _turn(axle.locked, pushes, resistances, (inertia, inertia))
    moment = axle.ahead * (y_left + y_right) + gear.half_track * (x_right - x_left)
    return next_left, next_right, x_left + x_right, y_left + y_right, moment


@inline
def _touch(
    tyre: TyreCurve,
    gear: Running,
    rolling_resistance: float,
    axle: Axle,
    wheel: Wheel,
    rim: float,
    forward: float,
    sideways: float,
    load: float,
) -> _Contact:
    rolling = wheel.cos_steer * forward + wheel.sin_steer * sideways
    sliding = wheel.cos_steer * sideways - wheel.sin_steer * forward
    spin = gear.stiffness_ratio * (rim - rolling)
    overload = load * (1.0 / axle.static_load) - 1.0
    limit = axle.friction * load * max(1.0 - gear.load_sensitivity * overload, 0.5)
    slip = math.sqrt(spin * spin + sliding * sliding)
    damping = limit * share_per_sliding(tyre, slip, max(abs(rolling), MIN_ROLLING_MPS))
    return _Contact(rolling, sliding, limit, damping, wheel.brake + rolling_resistance * load)


@inline
def _turn(
    locked: float,
    pushes: tuple[float, float],
    resistances: tuple[float, float],
    inertias: tuple[float, float],
) -> tuple[float, float]:
    """Each rim's speed is its push, less dry friction, over its inertia. Locked, they are one."""
    left = _less_friction(pushes[0] + locked * pushes[1], resistances[0] + locked * resistances[1])
    right = _less_friction(pushes[1] + locked * pushes[0], resistances[1] + locked * resistances[0])
    return left / (inertias[0] + locked * inertias[1]), right / (inertias[1] + locked * inertias[0])


@inline
def _less_friction(push: float, resistance: float) -> float:
    return push - min(max(push, -resistance), resistance)


@inline
def _force(wheel: Wheel, contact: _Contact, grip: float, rim: float) -> tuple[float, float, float]:
    """Along the wheel, then along and across the car."""
    along, across = grip * (rim - contact.rolling), -contact.damping * contact.sliding
    granted = contact.limit / max(math.sqrt(along * along + across * across), contact.limit)
    along, across = granted * along, granted * across
    cos, sin = wheel.cos_steer, wheel.sin_steer
    return along, cos * along - sin * across, sin * along + cos * across


@inline
def step_body(
    car: Chassis,
    now: Motion,
    loads: tuple[float, float, float],
    mass: float,
    rims: float,
    dt: float,
) -> Motion:
    """`loads` are the tyres' force and moment, and `rims` the sum of the sizes of their speeds."""
    u, v, r = now.vx, now.vy + car.to_rear * now.yaw_rate, now.yaw_rate
    per_mass = 1.0 / mass
    ax, ay = (loads[0] - car.drag * u * abs(u)) * per_mass, loads[1] * per_mass
    next_r = r + dt * loads[2] * per_mass * (car.mass / car.inertia)
    # The velocity is turned, not pushed sideways, or a spinning car would gain energy.
    turn = 0.5 * dt * (r + next_r)
    kept, pushed_u, pushed_v = 1.0 - 0.5 * turn * turn, u + dt * ax, v + dt * ay
    next_u, next_v = kept * pushed_u + turn * pushed_v, kept * pushed_v - turn * pushed_u
    is_stuck = (rims == 0.0) & (abs(next_u) + abs(next_v) + abs(next_r) < _STUCK_MPS)
    moves = 0.0 if is_stuck else 1.0
    next_u, next_v, next_r, turn = moves * next_u, moves * next_v, moves * next_r, moves * turn
    mean_u, mean_vy = 0.5 * (u + next_u), 0.5 * (now.vy + next_v - car.to_rear * next_r)
    cos, sin = cos_and_sin(now.yaw + 0.5 * turn)
    return Motion(
        now.x + dt * (cos * mean_u - sin * mean_vy),
        now.y + dt * (sin * mean_u + cos * mean_vy),
        wrap(now.yaw + turn),
        next_u,
        next_v - car.to_rear * next_r,
        next_r,
        moves * ax,
        moves * ay,
    )
