import math

import pytest

from fsai_sim.sim.car.arbiter import Arbiter
from fsai_sim.sim.car.car import Car
from fsai_sim.sim.car.vcu import VcuSettings
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.ackermann import AckermannAdapter
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import load_vehicle
from fsai_sim.vehicle.vcu_codes import Fault, Mission, State

IDLE, FULL = Command(), Command(throttle=1.0)


def run(car, ticks, command=IDLE):
    log = TickLog(0)
    for _ in range(ticks):
        if command is not None:
            car.send(command(car.state) if callable(command) else command)
        log.make_room(1)
        car.step(log)
    return car.state


def ready_car(ticks=500):
    car = Car(load_vehicle(), Pose(0.0, 0.0, 0.0), VcuSettings())
    assert run(car, 10, FULL).vcu_state == 1
    car.vcu.select_mission(Mission.AUTOCROSS)
    run(car, ticks)
    return car


def moving_car():
    car = ready_car()
    car.vcu.go(IDLE, 0.0)
    assert run(car, 100, FULL).vx > 4
    return car


def test_a_mission_from_off_to_finished_in_the_numbers_of_the_api():
    car = ready_car()
    assert (car.vcu.state, car.vcu.mission, car.vcu.mission_status, car.state.x) == (2, 3, 1, 0)
    car.vcu.go(IDLE, 0.0)
    assert (car.vcu.state, car.vcu.mission_status) == (3, 2)
    car.vcu.finish()
    assert (run(car, 50, FULL).vcu_state, car.vcu.mission_status, car.state.x) == (5, 3, 0)


@pytest.mark.parametrize(
    ("ticks", "request_", "steer", "cause"),
    [
        (499, IDLE, 0, "long enough"),
        (500, FULL, 0, "must be zero"),
        (500, Command(0.01), 0, "must be zero"),
        (500, IDLE, math.radians(5.1), "5 degrees"),
    ],
)
def test_go_is_refused_with_the_reason(ticks, request_, steer, cause):
    car = ready_car(ticks)
    with pytest.raises(InputError, match=cause):
        car.vcu.go(request_, steer)
    assert car.vcu.state is State.READY


@pytest.mark.parametrize(
    ("cause", "fault"),
    [
        (lambda vcu: vcu.trip(Fault.EMERGENCY_STOP), Fault.EMERGENCY_STOP),
        (lambda vcu: vcu.finish(), Fault.FINISHED_WHILE_MOVING),
        (lambda vcu: setattr(vcu, "neutral", True), Fault.NEUTRAL_WHILE_MOVING),
    ],
)
def test_the_emergency_brake_latches(cause, fault):
    car = moving_car()
    cause(car.vcu)
    state = run(car, 200, FULL)
    assert (state.vcu_state, state.fault, state.vx, state.brake) == (4, fault, 0, 1)


@pytest.mark.parametrize("silence", [None, Command(math.nan), Command(0, math.inf)])
def test_half_a_second_without_a_usable_command_brakes(silence, caplog):
    car = moving_car()  # its last command is 10 ms old
    assert run(car, 48, silence).vcu_state is State.DRIVING
    state = run(car, 1, silence)
    assert (state.fault, state.brake) == (Fault.CONTROLLER_SILENT, 1)
    assert all(map(math.isfinite, (*state[:-1], *state.extra)))
    assert ("NaN" in caplog.text) == (silence is not None)


def test_ackermann_by_speed_reaches_it_and_stops():
    car, adapter = moving_car(), AckermannAdapter(load_vehicle())
    assert run(car, 400, lambda s: adapter.command(0, 7, 0, s.vx)).vx == pytest.approx(7, abs=0.02)
    assert run(car, 100, lambda s: adapter.command(0, 0, 3, s.vx)).vx == pytest.approx(4, abs=0.05)
    assert run(car, 200, lambda s: adapter.command(0, 0, 3, s.vx)).vx == 0


@pytest.mark.parametrize("acceleration", [1.5, 0.0, -2.0])
def test_ackermann_by_acceleration(acceleration):
    car, adapter = moving_car(), AckermannAdapter(load_vehicle())
    assert run(car, 50, lambda s: adapter.command(0, 0, acceleration, s.vx)).ax == pytest.approx(
        acceleration, abs=0.01
    )


def test_the_first_sender_drives_until_it_falls_silent(caplog):
    arbiter, taken = Arbiter(handover_ticks=6), []
    for tick in range(0, 20, 2):
        if tick < 10:
            arbiter.offer("first", FULL, tick)
        arbiter.offer("second", IDLE, tick)
        taken.append(arbiter.take(tick))
    assert taken == [FULL] * 5 + [None] * 2 + [IDLE] * 3
    assert caplog.messages == [
        "second also sends commands: it stands by while first drives",
        "second takes over from first",
    ]
    with pytest.raises(InputError, match="choose from first, second"):
        arbiter.select("third")
