"""The four-wheel model against closed forms, the single track and CommonRoad's drift model."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from test_dynamics import LOSSLESS, PRESETS, drive, holding, requests
from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
from vehiclemodels.vehicle_dynamics_std import vehicle_dynamics_std

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Fleet
from fsai_sim.vehicle.four_wheel_model import RIMS
from fsai_sim.vehicle.parameters import GRAVITY, load_vehicle
from fsai_sim.vehicle.tyres import magic_formula
from fsai_sim.vehicle.wheel_drive import step_by_wheel

FL, FR, RL, RR = range(RIMS, RIMS + 4)
BOTH_MODELS = pytest.mark.parametrize("model", ["single_track", "four_wheel"])


def car(preset="ads_dv", **changes):
    return load_vehicle(preset, **{"model": "four_wheel", **changes})


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("speed", [1, 3, 8, 18])
def test_agrees_with_the_single_track_below_a_third_of_g(preset, speed):
    def slalom(vehicle):
        most = min(2.5 * vehicle.wheelbase_m / speed**2, 0.3)
        steer = iter(most * np.sin(1.5 * np.arange(400) / 100))
        return drive(vehicle, lambda s: holding(vehicle, next(steer), speed)(s), 4, speed)

    fine = {"steering": {"step_deg": 1e-6}}
    four, single = slalom(car(preset, **fine)), slalom(load_vehicle(preset, **fine))
    for row in (rows.YAW_RATE, rows.X, rows.Y):
        assert four[row] == pytest.approx(single[row], abs=0.03 * np.abs(single[row]).max())


@pytest.mark.parametrize(("steer", "throttle"), [(0.085, 0.0), (0.075, 0.1)])
def test_agrees_with_commonroads_drift_model_near_the_limit(steer, throttle):
    """Their saloon, with its lateral tyre curve. Their model has no width, so no roll transfer."""
    p, speed = parameters_vehicle2(), 17.0
    tyre = p.tire
    stiffness = -tyre.p_ky1 / (tyre.p_cy1 * tyre.p_dy1)
    vehicle = car(
        **LOSSLESS,
        mass_kg=p.m,
        yaw_inertia_kgm2=p.I_z,
        cog_to_front_m=p.a,
        cog_to_rear_m=p.b,
        cog_height_m=p.h_s,
        wheel_track_m=p.T_f,
        wheel_radius_m=p.R_w,
        tyre={"B": stiffness, "C": tyre.p_cy1, "D": tyre.p_dy1, "E": tyre.p_ey1},
        wheels={
            "inertia_kgm2": p.I_y_w / 2,
            "load_sensitivity": 0,
            "slip_stiffness_ratio": -tyre.p_kx1 / tyre.p_ky1,
        },
        drive={"axles": "rear", "axle_torque_nm": 2000, "torque_caps": []},
        steering={"step_deg": 1e-6, "delay_s": 0},
    )
    times = np.arange(1, 301) / 100
    angles = iter(steer * np.sin(1.2 * times))
    ours = drive(vehicle, lambda _: (next(angles), throttle, 0), 3, speed)
    assert np.abs(ours[rows.AY]).max() > 0.75 * vehicle.grip_mps2

    def rates(time, state):
        state = [*state[:2], np.interp(time + 0.005, times, ours[rows.STEER]), *state[3:]]
        return vehicle_dynamics_std(state, [0, 2000 * throttle / (p.m * p.R_w)], p)

    start = [p.b, 0, 0, speed, 0, 0, 0, speed / p.R_w, speed / p.R_w]
    theirs = solve_ivp(rates, (0, 3), start, "LSODA", times, rtol=1e-5, atol=1e-7).y
    assert ours[rows.YAW_RATE] == pytest.approx(theirs[5], abs=0.06 * np.abs(theirs[5]).max())
    assert ours[rows.VX] == pytest.approx(theirs[3] * np.cos(theirs[6]), rel=0.01)
    assert ours[rows.Y] == pytest.approx(theirs[1] - p.b * np.sin(theirs[4]), abs=0.5)


def test_the_wheels_inertia_adds_to_the_mass():
    vehicle = car(**LOSSLESS, wheels={"inertia_kgm2": 0.5})
    expected = 2 * 0.5 * 195 / 0.2525 / (300 + 4 * 0.5 / 0.2525**2)
    assert drive(vehicle, (0, 0.5, 0), 1, 2)[rows.AX, -1] == pytest.approx(expected, rel=0.005)


def test_locked_wheels_slide_at_less_than_the_peak():
    vehicle = car(**LOSSLESS, brakes={"deceleration_mps2": 20}, wheels={"load_sensitivity": 0})
    locked, held = (drive(vehicle, (0, 0, brake), 1, 15)[:, -1] for brake in (1.0, 0.37))
    assert not locked[RIMS : RIMS + 4].any()
    sliding = GRAVITY * magic_formula(vehicle.tyre, math.atan(1.3))
    assert -locked[rows.AX] == pytest.approx(sliding, rel=1e-3)
    assert held[FL] > 0.85 * held[rows.VX]
    assert held[rows.AX] < locked[rows.AX]


def test_wheels_spin_in_the_wet_and_the_motors_cap_follows_them():
    states = drive(car(tyre={"D": 0.3}), (0, 1, 0), 1.5)
    assert states[FL, -1] > 2 * states[rows.VX, -1] > 0
    assert states[rows.AXLE_TORQUE, -1] < 195


def test_a_corner_unloads_the_inner_wheel_which_an_open_differential_spins():
    def spin(differential):
        torque = {"axles": "rear", "axle_torque_nm": 300, "torque_caps": []}
        vehicle = car(drive=torque, wheels={"differential": differential, "roll_front_share": 0})
        end = drive(vehicle, (0.14, 0.8, 0), 0.7, 7)[:, -1]
        return end[RL] - end[RR]

    assert spin("open") > 1
    assert spin("locked") == 0


def test_load_sensitivity_and_the_roll_share_set_the_limit_and_the_balance():
    def turn(**wheels):
        vehicle = car(cog_height_m=0.5, wheels=wheels)
        return drive(vehicle, holding(vehicle, 0.14, 10), 4, 10)[rows.AY, -1]

    assert turn(load_sensitivity=0.3, roll_front_share=0.8) < 0.92 * turn(
        load_sensitivity=0, roll_front_share=0.8
    )
    assert turn(load_sensitivity=0.3, roll_front_share=0.8) < turn(load_sensitivity=0.3)


def test_ackermann_steering_rolls_every_wheel_about_one_centre():
    vehicle = car(**LOSSLESS)
    end = drive(vehicle, (0.35, 0, 0), 2, 0.5)[:, -1]
    radius = 1.53 / math.tan(end[rows.STEER])
    arms = [math.hypot(ahead, radius + out) for ahead in (1.53, 0) for out in (-0.6, 0.6)]
    assert end[RIMS : RIMS + 4] == pytest.approx(end[rows.YAW_RATE] * np.array(arms), rel=0.005)
    parallel = drive(car(**LOSSLESS, wheels={"ackermann": 0}), (0.35, 0, 0), 2, 0.5)
    assert parallel[rows.VX, -1] < 0.9 * end[rows.VX]  # the tyres scrub


@pytest.mark.parametrize(("torques", "brakes"), [((0, 40, 0, 40), 0), (0, (0.2, 0, 0.2, 0))])
def test_each_wheel_can_be_driven_or_braked_alone(torques, brakes):
    fleet = Fleet(car(), 1)
    fleet.place(0, Pose(0, 0, 0), 10)
    torques, brakes = (np.broadcast_to(np.float64(each), 4)[:, None] for each in (torques, brakes))
    for _ in range(100):
        step_by_wheel(fleet, np.zeros(1), torques, brakes)
    assert fleet.state[rows.YAW_RATE, 0] > 0.02
    with pytest.raises(InputError, match="only four_wheel"):
        step_by_wheel(Fleet(load_vehicle(), 1), np.zeros(1), torques, brakes)


@given(
    st.sampled_from(PRESETS),
    st.sampled_from(["open", "locked"]),
    st.sampled_from([0, 0.3, 1.5, 3, 12, 28]),
    st.lists(requests, min_size=3, max_size=12),
)
def test_any_commands_keep_the_state_finite_and_within_grip(preset, differential, speed, commands):
    vehicle = car(preset, wheels={"differential": differential})
    fleet = Fleet(vehicle, 1)
    fleet.place(0, Pose(0, 0, 0), speed)
    states = np.hstack([drive(vehicle, command, 0.7, fleet=fleet) for command in commands])
    assert np.isfinite(states).all()
    squared = (states[rows.VX] ** 2 + states[rows.VY] ** 2) / vehicle.mass_kg
    aero = (vehicle.tyre.D * vehicle.downforce_kg_per_m + vehicle.drag_kg_per_m) * squared
    assert np.all(np.hypot(states[rows.AX], states[rows.AY]) <= 1.01 * (vehicle.grip_mps2 + aero))
    end = drive(vehicle, (commands[0][0], 0, 1), 10, fleet=fleet)
    assert np.array_equal(end[: rows.YAW + 1, -200], end[: rows.YAW + 1, -1])
    assert not end[[rows.VX, rows.VY, rows.YAW_RATE, rows.AX, rows.AY, FL, RR], -1].any()


@pytest.mark.parametrize("preset", PRESETS)
def test_it_starts_smoothly_from_rest_at_full_lock(preset):
    states = drive(car(preset), (1, 0.15, 0), 3)[:, 80:]
    assert np.all(np.diff(states[rows.YAW_RATE]) > 0)
    assert np.abs(np.diff(states[rows.AX])).max() < 0.01


def test_a_fleet_moves_each_car_as_it_would_move_alone():
    commands = np.random.default_rng(0).uniform((-0.1, 0, -3), (0.1, 0.5, 0.3), (150, 3)).T
    fleet = Fleet(car(), 150)
    for _ in range(200):
        fleet.step(commands)
    for i in (0, 63, 64, 149):
        assert fleet.state[:, i] == pytest.approx(drive(car(), commands[:, i], 2)[:, -1], abs=1e-7)


@BOTH_MODELS
def test_stiffer_rear_tyres_understeer_by_the_textbook_gradient(model):
    vehicle = car(model=model, **LOSSLESS, rear_tyre={"B": 20}, steering={"step_deg": 1e-6})
    end = drive(vehicle, holding(vehicle, 0.008, 15), 4, 15)[:, -1]
    gradient = (1 / 12.56 - 1 / 20) / (1.38 * 0.8 * GRAVITY)
    assert end[rows.YAW_RATE] == pytest.approx(15 * 0.008 / (1.53 + gradient * 15**2), rel=0.02)


@BOTH_MODELS
def test_downforce_at_the_rear_understeers(model):
    def yaw_rate(share):
        vehicle = car("fs_prototype", model=model, aero_front_share=share)
        return drive(vehicle, holding(vehicle, 0.03, 20), 3, 20)[rows.YAW_RATE, -1]

    assert yaw_rate(0.711 / 1.58) == pytest.approx(yaw_rate(None))
    assert yaw_rate(0.2) < 0.85 * yaw_rate(None)


@BOTH_MODELS
def test_steering_drive_and_brakes_answer_late_and_slowly(model):
    slow = {"delay_s": 0.1, "lag_s": 0.2}
    steering = {**slow, "gain": 0.9, "offset_deg": 1}
    vehicle = car(model=model, steering=steering, drive=slow, brakes={**slow, "delay_s": 0.03})

    def risen(delay_ticks):
        return 1 - np.exp(-np.maximum(np.arange(1, 61) - delay_ticks, 0) / 20)

    driven = drive(vehicle, (math.radians(2), 0.5, 0), 0.6)
    assert np.degrees(driven[rows.STEER]) == pytest.approx(1 + 0.9 * 2 * risen(10))
    assert driven[rows.REAR_TORQUE] == pytest.approx(97.5 * risen(10))
    assert drive(vehicle, (0, 0, 0.5), 0.6, 9)[rows.FRONT_BRAKE] == pytest.approx(0.5 * risen(3))
