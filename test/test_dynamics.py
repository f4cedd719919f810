"""The model against closed forms, another implementation, and the faults of other simulators."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
from vehiclemodels.vehicle_dynamics_st import vehicle_dynamics_st

from fsai_sim.support.settings import preset_names
from fsai_sim.support.trigonometry import angle_of, cos_and_sin
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.command import command_for_acceleration
from fsai_sim.vehicle.fleet import Fleet
from fsai_sim.vehicle.parameters import GRAVITY, load_vehicle
from fsai_sim.vehicle.tyres import curve_of, magic_formula, share_of_peak

PRESETS = [name for name in preset_names("vehicles") if name != "city_car"]  # at racing speeds
LOSSLESS = {"drag_kg_per_m": 0, "rolling_resistance": 0}


def drive(vehicle, command, seconds, speed=0.0, fleet=None):
    """The state at every tick. `command` is constant, or a function of the state."""
    if fleet is None:
        fleet = Fleet(vehicle, 1)
        fleet.place(0, (0, 0, 0), speed)
    states = []
    for _ in range(round(seconds * 100)):
        request = command(fleet.state[:, 0]) if callable(command) else command
        fleet.step(np.array(request, float)[:, None])
        states.append(fleet.state[:, 0].copy())
    return np.array(states).T


def holding(vehicle, steer, speed):
    return lambda s: command_for_acceleration(vehicle, steer, 10 * (speed - s[rows.VX]), s[rows.VX])


@pytest.mark.parametrize("tyre", [{}, {"D": 1.6}, {"B": 15.07, "C": 1.66, "D": 0.6}])
def test_the_fitted_curve_is_the_magic_formula(tyre):
    tyre = load_vehicle(tyre=tyre).tyre
    curve, slips = curve_of(tyre), np.linspace(-1.57, 1.57, 2001)
    fitted = [share_of_peak(curve, math.sin(slip), math.cos(slip)) for slip in slips]
    assert fitted == pytest.approx(magic_formula(tyre, slips) / tyre.D, abs=3e-5)


@given(st.floats(-20, 20))
def test_polynomial_trigonometry(angle):
    assert cos_and_sin(angle) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-10)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("speed", "steer_deg"), [(1.0, 15), (2.5, 8), (6, 4), (12, 2)])
def test_steady_cornering(preset, speed, steer_deg):
    """Stiffness follows load, so the car steers neutrally. The rear slips as it must."""
    vehicle, steer = load_vehicle(preset), math.radians(steer_deg)
    end = drive(vehicle, holding(vehicle, steer, speed), 6, speed)[:, -1]
    assert end[rows.YAW_RATE] == pytest.approx(
        end[rows.VX] * math.tan(steer) / vehicle.wheelbase_m, rel=0.01
    )
    assert end[rows.AY] == pytest.approx(end[rows.VX] * end[rows.YAW_RATE], rel=1e-3)
    if speed > 3.5:
        needed = end[rows.AY] / (GRAVITY + vehicle.downforce_kg_per_m * speed**2 / vehicle.mass_kg)
        slip = brentq(lambda angle: magic_formula(vehicle.tyre, angle) - needed, 0, 0.1)
        assert -end[rows.VY] / end[rows.VX] == pytest.approx(math.tan(slip), rel=0.01)


@pytest.mark.parametrize(
    ("brake", "deceleration"), [(0.4, 0.4 * 9.2 + 0.0214 * GRAVITY), (1.0, 0.8 * GRAVITY)]
)
def test_stopping_distance(brake, deceleration):
    drag = 0.14 / 300
    states = drive(load_vehicle(), (0, 0, brake), 7, speed=20)
    assert states[rows.X, -1] == pytest.approx(
        math.log(1 + drag * 400 / deceleration) / (2 * drag), rel=0.003
    )
    assert states[rows.VX].min() == states[rows.VX, -1] == 0


def test_top_speeds():
    def top(preset):
        return drive(load_vehicle(preset), (0, 1, 0), 120, speed=20)[rows.VX, -1]

    assert top("ads_dv") == pytest.approx(1143 * math.tau / 60 * 0.2525, rel=0.001)
    assert top("fs_prototype") == pytest.approx(math.sqrt(3.432 * 225 / 1.0), rel=0.001)
    power_limited = brentq(
        lambda v: min(5000 / v, 50 / 0.266) - 0.14 * v * v - 0.0214 * 300 * GRAVITY, 19, 40
    )
    assert drive(load_vehicle("ads_dv_2026"), (0, 1, 0), 300, 25)[rows.VX, -1] == pytest.approx(
        power_limited, rel=0.002
    )


@pytest.mark.parametrize(("axles", "transfer_sign"), [("front", -1), ("rear", 1)])
def test_traction_follows_the_load_on_the_driven_axle(axles, transfer_sign):
    vehicle = load_vehicle(
        **LOSSLESS, drive={"axles": axles, "axle_torque_nm": 2000, "torque_caps": []}
    )
    expected = 0.8 * GRAVITY * 0.5 / (1 - transfer_sign * 0.8 * 0.3 / 1.53)
    assert drive(vehicle, (0, 1, 0), 1, speed=5)[rows.AX, -1] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("speed", "throttle"), [(6, 0), (10, 0.15), (18, 0)])
def test_agrees_with_commonroad_below_a_third_of_g(preset, speed, throttle):
    vehicle = load_vehicle(preset, **LOSSLESS, downforce_kg_per_m=0, steering={"step_deg": 1e-6})
    times = np.arange(1, 401) / 100
    steer = iter(2.3 * vehicle.wheelbase_m / (speed + 15 * throttle) ** 2 * np.sin(1.5 * times))
    ours = drive(vehicle, lambda _: (next(steer), throttle, 0), 4, speed)
    assert 0.15 * GRAVITY < np.abs(ours[rows.AY]).max() < 0.3 * GRAVITY

    p = parameters_vehicle2()
    p.m, p.I_z, p.h_s = vehicle.mass_kg, vehicle.yaw_inertia_kgm2, vehicle.cog_height_m
    p.a, p.b = vehicle.cog_to_front_m, vehicle.cog_to_rear_m
    p.tire.p_dy1, p.tire.p_ky1 = vehicle.tyre.D, -vehicle.tyre.B * vehicle.tyre.C * vehicle.tyre.D
    # That model takes the acceleration as an input; ours also loses speed to the tyres' slip.
    push = np.gradient(ours[rows.VX], times)

    def rates(time, state):
        state = [*state[:2], np.interp(time + 0.005, times, ours[rows.STEER]), *state[3:]]
        return vehicle_dynamics_st(state, [0, np.interp(time, times, push)], p)

    x, y, _, _, yaw, yaw_rate, _ = solve_ivp(
        rates, (0, 4), [p.b, 0, 0, speed, 0, 0, 0], t_eval=times, rtol=1e-6, atol=1e-9
    ).y
    assert ours[rows.YAW_RATE] == pytest.approx(yaw_rate, abs=0.01 * np.abs(yaw_rate).max())
    assert ours[rows.X] == pytest.approx(x - p.b * np.cos(yaw), abs=0.01 * x.max())
    assert ours[rows.Y] == pytest.approx(y - p.b * np.sin(yaw), abs=0.01 * np.abs(y).max())


@pytest.mark.parametrize("preset", PRESETS)
def test_a_disturbance_dies_away_at_every_speed(preset):
    vehicle = load_vehicle(preset, **LOSSLESS)
    speeds = np.linspace(0, 30, 301)
    fleet = Fleet(vehicle, len(speeds))
    fleet.state[rows.VX], fleet.state[rows.YAW_RATE], fleet.state[rows.VY] = speeds, 0.05, 0.02
    for _ in range(400):
        fleet.step(np.zeros((3, len(speeds))))
    assert np.abs(fleet.state[[rows.VY, rows.YAW_RATE]]).max() < 1e-4


requests = st.tuples(st.floats(-2, 2), st.floats(-1, 3), st.sampled_from([0, 0, 0, 0.3, 1, 50]))


@given(
    st.sampled_from(PRESETS),
    st.sampled_from([0, 0.3, 1.5, 3, 12, 28]),
    st.lists(requests, min_size=3, max_size=12),
)
def test_any_commands_keep_the_state_finite_and_within_grip(preset, speed, commands):
    vehicle = load_vehicle(preset)
    fleet = Fleet(vehicle, 1)
    fleet.state[rows.VX] = speed
    states = np.hstack([drive(vehicle, command, 0.7, fleet=fleet) for command in commands])
    assert np.isfinite(states).all()
    squared = (states[rows.VX] ** 2 + states[rows.VY] ** 2) / vehicle.mass_kg
    grip = (
        vehicle.grip_mps2
        + (vehicle.tyre.D * vehicle.downforce_kg_per_m + vehicle.drag_kg_per_m) * squared
    )
    assert np.all(np.hypot(states[rows.AX], states[rows.AY]) <= 1.01 * grip)
    slow = np.hypot(states[rows.VX], states[rows.VY]) < 0.05
    assert np.all(np.abs(states[rows.YAW_RATE][slow]) < 0.1)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_stopped_car_at_full_lock_does_not_creep(preset):
    states = drive(load_vehicle(preset), (1, 0, 1), 63, speed=5)[: rows.YAW + 1, 300:]
    assert np.array_equal(states[:, 0], states[:, -1])


def test_a_fleet_moves_each_car_as_it_would_move_alone():
    vehicle = load_vehicle("fs_prototype")
    commands = np.random.default_rng(0).uniform((-0.2, 0, -3), (0.2, 1, 0.3), (150, 3)).T
    fleet = Fleet(vehicle, 150)
    for _ in range(300):
        fleet.step(commands)
    for car in (0, 63, 64, 149):
        assert fleet.state[:, car] == pytest.approx(
            drive(vehicle, commands[:, car], 3)[:, -1], abs=1e-9
        )


def test_steering_is_stepped_limited_delayed_and_slow():
    assert drive(load_vehicle(), (math.radians(3.14), 0, 0), 1)[rows.STEER, -1] == pytest.approx(
        math.radians(3.1)
    )
    steer = drive(load_vehicle(), (-5, 0, 0), 1)[rows.STEER]
    assert steer == pytest.approx(-np.clip((np.arange(100) - 4) * 0.0084, 0, math.radians(21)))


@pytest.mark.parametrize(
    ("rpm", "torque"),
    [(299, 195), (301, 150), (401, 120), (501, 100), (601, 85), (701, 50), (1144, 0)],
)
def test_torque_is_capped_by_wheel_speed(rpm, torque):
    vehicle = load_vehicle()
    assert drive(vehicle, (0, 9, 0), 0.01, rpm / vehicle.rpm_per_mps)[rows.AXLE_TORQUE, 0] == torque


def test_any_brake_zeroes_the_torque():
    assert drive(load_vehicle(), (0, 1, 0.001), 1)[[rows.AXLE_TORQUE, rows.X]].max() == 0


def test_the_polynomial_angle_is_atan2():
    points = [*np.random.default_rng(0).normal(size=(500, 2)), (0, 0), (-1, 0), (0, -2), (3, 3)]
    angles = [angle_of(x, y) for x, y in points]
    assert angles == pytest.approx([np.arctan2(y, x) for x, y in points], abs=1e-7)
