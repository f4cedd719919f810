"""A torque for each wheel: the command, the car's limits, and the cars that cannot take one."""

import copy
import pickle

import numpy as np
import pytest

from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.sim import Simulation
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.four_wheel_model import RIMS, TORQUE_SPLIT
from fsai_sim.vehicle.parameters import load_vehicle

MOTORS = {"wheel_motors": True}
LEFTWARDS = Command(wheel_torques_nm=(10, 60, 10, 60))


def simulation(drive=MOTORS, vehicle={}, **keys):  # noqa: B006
    car = {"drive": drive, **vehicle}
    race = {"track": "acceleration", "conditions": "ideal", "vehicle": car}
    return Simulation(prepare_race(load_config(None, [race, keys])))


def hold(sim, command, seconds):
    for _ in range(round(50 * seconds)):
        sim.step(command)
    return sim.car


def acting(sim):
    """Each wheel's torque in Nm, and its power in W."""
    column = sim._world.car._plant.state[:, 0]
    axles = np.repeat(column[rows.FRONT_TORQUE : rows.REAR_TORQUE + 1], 2)
    torques = axles / 2 + np.repeat(column[TORQUE_SPLIT : TORQUE_SPLIT + 2], 2) * [-1, 1, -1, 1]
    return torques, torques * column[RIMS : RIMS + 4] / sim.race.config.vehicle.wheel_radius_m


def test_a_command_is_three_numbers_with_or_without_torques():
    steer, throttle, brake = command = Command(0.1, brake=0.2, wheel_torques_nm=np.arange(4))
    assert (steer, throttle, brake) == (0.1, 0, 0.2)
    assert Command(0.1, 0.5) == (0.1, 0.5, 0) == Command(*Command(0.1, 0.5))
    assert command != Command(0.1, brake=0.2)
    assert pickle.loads(pickle.dumps(command)) == copy.deepcopy(command) == command
    assert command._replace(brake=1).wheel_torques_nm == (0, 1, 2, 3)
    assert eval(repr(command)) == command
    with pytest.raises(AttributeError):
        command.wheel_torques_nm = ()
    with pytest.raises(ValueError, match="not both"):
        Command(throttle=0.5, wheel_torques_nm=[1] * 4)
    with pytest.raises(ValueError, match="4 torques, not 2"):
        Command(wheel_torques_nm=[1, 2])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"drive": MOTORS, "model": "single_track"}, "needs the model four_wheel"),
        ({"drive": MOTORS, "wheels": {"differential": "locked"}}, "no differential"),
        ({"drive": {"allocator": True}}, "needs a car with wheel_motors"),
    ],
)
def test_a_car_that_cannot_be_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load_vehicle(**keys)


def test_the_throttle_drives_it_as_any_four_wheel_car():
    plain = hold(simulation({}, {"model": "four_wheel"}), Command(0.01, 0.7), 2)
    assert hold(simulation(), Command(0.01, 0.7), 2)[:-1] == plain[:-1]
    equal = hold(simulation(), Command(0.01, wheel_torques_nm=[0.7 * 195 / 2] * 4), 2)
    assert equal[:-1] == pytest.approx(plain[:-1])


def test_more_torque_on_the_right_turns_it_left_after_the_drives_delay():
    assert hold(simulation(), LEFTWARDS, 1).yaw > 0.002
    late = simulation(MOTORS | {"delay_s": 0.1})
    hold(late, Command(throttle=0.5), 1)
    assert hold(late, LEFTWARDS, 0.1).yaw_rate == 0
    assert hold(late, Command(), 0.1).yaw_rate > 0.002
    hold(late, Command(), 0.02)
    assert not acting(late)[0].any()


def test_each_motor_and_the_whole_car_keep_to_their_limits():
    sim = simulation()
    hold(sim, Command(wheel_torques_nm=[1e9] * 4), 0.1)
    assert acting(sim)[0] == pytest.approx([195 / 2] * 4)
    hold(sim, Command(wheel_torques_nm=[1e9] * 4), 2)
    assert acting(sim)[0] == pytest.approx([150 / 2] * 4)  # above 300 rpm

    sim = simulation(MOTORS | {"max_power_w": 4000})
    hold(sim, Command(wheel_torques_nm=[30, 30, 90, 90]), 3)
    torques, watts = acting(sim)
    assert watts.sum() == pytest.approx(4000, rel=0.01)
    assert torques[2] == pytest.approx(3 * torques[0])
    hold(sim, Command(wheel_torques_nm=[-90] * 4), 0.2)
    assert acting(sim)[1].sum() == pytest.approx(-4000, rel=0.01)


def test_motors_neither_push_against_the_brake_nor_reverse_the_car():
    sim = simulation()
    hold(sim, Command(throttle=1), 1.5)
    hold(sim, Command(brake=0.01, wheel_torques_nm=[-10, 90, -10, 90]), 0.04)
    assert acting(sim)[0] == pytest.approx([-10, 10, -10, 10])
    speeds = [hold(sim, Command(wheel_torques_nm=[-500] * 4), 0.02).vx for _ in range(200)]
    assert min(speeds) == speeds[-1] == 0


@pytest.mark.parametrize(
    ("drive", "keys", "command", "message"),
    [
        ({}, {}, LEFTWARDS, "need a car with vehicle.drive.wheel_motors"),
        ({}, {"conditions": "race_day"}, LEFTWARDS, "need a car with vehicle.drive.wheel_motors"),
        (MOTORS | {"axles": "rear"}, {}, LEFTWARDS, "front left wheel has no motor"),
        (MOTORS, {"mission": "inspection_a"}, LEFTWARDS, "on stands"),
        (MOTORS, {}, Command(wheel_torques_nm=[0, np.nan, 0, 0]), "NaN"),
    ],
)
def test_torques_that_the_car_cannot_take_end_the_race(drive, keys, command, message):
    sim = simulation(drive, **keys)
    assert hold(sim, command, 1).vx == 0
    assert sim.is_over
    assert message in sim.result.error


def test_a_saved_race_keeps_its_torques_and_those_on_their_way():
    events = [{"at": {"time_s": 0}, "delay": {"command": 0.1}}]
    sim = simulation(MOTORS | {"lag_s": 0.05}, events=events)
    hold(sim, LEFTWARDS, 0.06)
    assert not acting(sim)[0].any()
    saved = pickle.dumps(sim.save())
    first = hold(sim, None, 0.4)
    assert acting(sim)[0] == pytest.approx(LEFTWARDS.wheel_torques_nm, rel=0.01)
    sim.restore(pickle.loads(saved))
    assert hold(sim, None, 0.4) == first
