"""The bundled allocator, behind pedals that are simply held."""

import numpy as np
import pytest

from fsai_sim.race.outputs import load_outputs
from fsai_sim.sim import Simulation
from fsai_sim.stack.tracking.allocator import TorqueAllocator
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.command import Command, as_pedals
from helpers import race_of, raced, result_of

CAR = {"wheel_motors": True, "allocator": True}
STRONG = {"axle_torque_nm": 600, "torque_caps": []}


def driven(allocates, pedals, seconds, **settings):
    """The car after each step. `pedals` gives the command for a time since Go."""
    drive = CAR | settings.pop("drive", {})
    sim = Simulation(race_of(track="acceleration", vehicle__drive=drive, **settings))
    allocator, cars = TorqueAllocator(sim.briefing), []
    for step in range(round(50 * seconds)):
        command = pedals(step / 50)
        sim.step(allocator.allocate(sim.observation, command) if allocates else command)
        cars.append(sim.car)
    return cars


def slips(cars):
    return np.array([np.array(car.extra[:4]) / car.vx - 1 for car in cars if car.vx > 4])


def test_it_keeps_the_wheels_from_spinning():
    plain, eased = (driven(a, lambda t: Command(throttle=1), 2, drive=STRONG) for a in (0, 1))
    assert slips(plain).max() > 1
    assert slips(eased).mean() < 0.2
    assert eased[-1].vx > plain[-1].vx


def test_it_keeps_the_wheels_from_locking_and_stops_the_car():
    def pedals(time_s):
        return Command(throttle=1) if time_s < 3 else Command(brake=1)

    plain, eased = (driven(a, pedals, 6, actual__tyre__D=0.6)[150:] for a in (0, 1))
    assert slips(plain).min() == -1
    assert slips(eased).mean() > -0.2
    assert eased[-1].vx == 0
    assert eased[-1].x < plain[-1].x


@pytest.mark.parametrize("fault", [{"freeze": "imu"}, {"drop": "imu"}, {"freeze": "wheels"}])
def test_a_failed_sensor_does_not_cost_the_brakes(fault):
    def pedals(time_s):
        return Command(throttle=1) if time_s < 2.5 else Command(brake=0.5)

    events = [{"at": {"time_s": 1}, **fault}]
    plain, shared = (driven(a, pedals, 5.5, events=events) for a in (0, 1))
    assert shared[-1].vx == 0
    assert shared[-1].x == pytest.approx(plain[-1].x, abs=0.2)


def test_the_yaw_rate_follows_the_steering_more_closely():
    def pedals(time_s):
        return Command(0.06 * np.cos(7 * time_s) * (time_s > 3), 1.0 if time_s < 3 else 0.1)

    def error(cars):
        return np.std([car.yaw_rate - car.vx * np.tan(car.steer) / 1.53 for car in cars[150:]])

    plain, vectored = (error(driven(a, pedals, 4.5, drive={"max_rpm": 450})) for a in (0, 1))
    assert vectored < 0.8 * plain


@pytest.mark.parametrize("axles", ["all", "rear", "front"])
def test_within_the_grip_it_pushes_and_brakes_as_the_pedals_ask(axles):
    def pedals(time_s):
        return Command(0.01, 0.5) if time_s < 3 else Command(0.01, brake=0.2)

    plain, shared = (driven(a, pedals, 3.5, drive={"axles": axles}) for a in (0, 1))
    assert [car.vx for car in shared] == pytest.approx([car.vx for car in plain], abs=0.05)


def test_torques_stand_for_pedals_where_a_stack_needs_those():
    car = race_of(vehicle__drive=CAR).config.vehicle
    assert as_pedals(car, Command(0.1, wheel_torques_nm=[0, 97.5, 0, 97.5])) == (0.1, 0.5, 0)
    braking = as_pedals(car, Command(brake=0.1, wheel_torques_nm=[-0.05 * 9.2 * 300 * 0.2525] * 4))
    assert braking == pytest.approx((0, 0, 0.3))


def test_it_serves_a_teams_tracker_and_the_run_keeps_the_torques(oval, tmp_path):
    tracker = "examples.own_tracker:AimAhead"
    run = raced(
        tmp_path / "run", track=oval, tracker=tracker, vehicle__drive=CAR, rules__timeout_s=3
    )
    assert any(command.wheel_torques_nm for command in load_outputs(run).commands.values())


class ByWheel:
    def reset(self, briefing):
        pass

    def step(self, observation, *plan):
        return Command(wheel_torques_nm=[50, 50, 50, np.nan if plan else 50])


def test_a_drivers_own_torques_pass_or_end_the_race_with_the_reason():
    own = {"track": "acceleration", "controller": "test_allocator:ByWheel"}
    assert result_of(vehicle__drive=CAR, **own).lap_times_s
    assert result_of(**own).error.endswith("need a car with vehicle.drive.wheel_motors")
    result = result_of(track="acceleration", tracker=own["controller"], vehicle__drive=CAR)
    assert result.reason == "tracker_error"
    assert result.error.endswith("wheel_torques_nm[3] is NaN")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"interface": "can"}, "CAN carries a torque only for each axle"),
        ({"conditions__model": "single_track"}, "needs the model four_wheel"),
        ({"actual__drive": dict.fromkeys(CAR, False)}, "it has none"),
        ({"controller": "none"}, "runs behind a Python driver"),
    ],
)
def test_a_race_that_cannot_have_it_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        race_of(vehicle__drive=CAR, **settings)
