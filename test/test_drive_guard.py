"""What may reach a real car, without ROS. Times are the wall clock's."""

import math

import numpy as np
import pytest

from fsai_sim.controllers.driver import NO_CONES
from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import NO_RAYS, DetectedCones, Imu, Odometry, Wheels
from fsai_sim.race.drive.flag import ChequeredFlag
from fsai_sim.race.drive.guard import Guard
from fsai_sim.race.drive.reports import StackReport
from fsai_sim.race.drive.runner import DriveRunner
from fsai_sim.race.drive.settings import DrivePlan, DriveSettings
from fsai_sim.race.drive.speed_cap import capped, speed_request
from fsai_sim.race.drive.step_clock import StepClock
from fsai_sim.sim.setup import briefing_for
from fsai_sim.stack import Cones, Estimate
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.ackermann import AckermannAdapter
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.vcu_codes import Mission, MissionStatus, State

SETTINGS = DriveSettings(mission="autocross")
FLAT_OUT = Command(0.1, 1.0, 0.0)


def race_of(mission="autocross", settings=SETTINGS, **overrides):
    return DrivePlan("test", settings, None, [overrides]).race_for(mission)


CAR = race_of("acceleration").config.vehicle


def hear(guard, now_s, **changes):
    report = StackReport(now_s, "autocross", command=FLAT_OUT, speed=3.0)
    guard.hear(report._replace(**changes), now_s)
    return guard.request(now_s)


def driving():
    guard = Guard(SETTINGS, CAR)
    hear(guard, 0.0)
    guard.go(0.0)
    assert is_driven(guard.request(0.0))
    return guard


def is_driven(request):
    return request.speed > 0 and request.command.throttle > 0 and not request.command.brake


def is_braked(request):
    return request.speed == request.command.throttle == 0 and request.command.brake > 0.2


def hold(guard, from_s, to_s, **changes):
    return [hear(guard, now_s, **changes) for now_s in np.arange(from_s, to_s, 0.02)]


def test_nothing_moves_before_go_and_a_refused_go_is_forgotten():
    guard = Guard(SETTINGS, CAR)
    with pytest.raises(InputError, match="starting"):
        guard.go(0.0)
    hear(guard, 0.0, trouble="stale cones")
    with pytest.raises(InputError, match="stale cones"):
        guard.go(0.0)
    requests = hold(guard, 0.02, 1.0)
    assert all(is_braked(each) and each.command.steering_angle == 0 for each in requests)
    with pytest.raises(InputError, match="late"):
        guard.go(2.0)


def test_short_trouble_brakes_and_resumes_and_long_trouble_needs_a_new_go():
    guard = driving()
    assert all(map(is_braked, hold(guard, 0.02, 0.9, trouble="stale cones")))
    assert all(map(is_driven, hold(guard, 0.9, 2.0)))
    assert all(map(is_braked, hold(guard, 2.0, 3.1, trouble="stale cones") + hold(guard, 3.1, 9)))
    assert (guard.state, guard.reason) == ("stopped", "stale cones")
    guard.go(9.0)
    assert is_driven(hear(guard, 9.0))


def test_a_silent_stack_brakes_the_car_and_its_old_answer_does_not_restart_it():
    guard = driving()
    assert is_driven(guard.request(0.24))
    assert is_braked(late := guard.request(0.26))
    assert late.command.steering_angle == FLAT_OUT.steering_angle
    assert is_braked(hear(guard, 0.6, began_s=0.02))
    assert is_braked(hear(guard, 5.0))
    assert guard.state == "stopped"


def test_a_silence_that_the_guard_slept_through_needs_a_new_go_too():
    guard = driving()
    assert all(map(is_braked, hold(guard, 30.0, 30.1)))


@pytest.mark.parametrize(
    "fault",
    [{"failure": "the planner failed"}, {"command": Command(math.nan)}, {"speed": math.inf}],
)
def test_a_failure_is_for_good(fault):
    guard = driving()
    assert is_braked(request := hear(guard, 0.02, **fault))
    assert request.command.is_finite()
    assert all(map(is_braked, hold(guard, 0.04, 0.2)))
    with pytest.raises(InputError, match="launch again"):
        guard.go(0.2)


def test_it_steers_while_it_brakes_but_not_at_rest():
    guard, left = driving(), Command(0.3)
    assert hear(guard, 0.02, trouble="stale cones", command=left).command.steering_angle == 0.3
    assert hear(guard, 0.04, trouble="stale cones", speed=0.0).command.steering_angle == 0.3


def test_it_has_finished_only_once_the_car_stands():
    guard = driving()
    assert all(map(is_braked, hold(guard, 0.02, 0.2, is_over=True)))
    hold(guard, 0.2, 0.4, speed=None)
    assert guard.state == "finishing"
    hear(guard, 0.4, speed=0.0)
    assert guard.state == "finished"


@pytest.mark.parametrize("strength_mps2", [3.0, 5.1, 8.0])
@pytest.mark.parametrize("cap", [1.5, 5.0])
def test_the_cap_holds_a_car_without_losses_whose_pedals_are_late(strength_mps2, cap):
    speeds, pedals = [0.0], [Command()] * 3
    for _ in range(500):
        pedals.append(capped(CAR, Command(9.0, 7.0), speeds[-1], cap))
        _, throttle, brake = pedals[-4]
        speeds.append(speeds[-1] + 0.02 * (strength_mps2 * throttle - 9 * brake))
    assert 0.95 * cap < speeds[-1] <= max(speeds) < cap + 0.05
    assert pedals[-1].steering_angle == CAR.max_steer_rad
    assert capped(CAR, FLAT_OUT, cap + 1, cap).brake > 0.2  # downhill


@pytest.mark.parametrize("acceleration", [-5.0, -0.1, 0.0, 2.0])
def test_a_speed_request_gives_the_same_pedals_back(acceleration):
    pedals = command_for_acceleration(CAR, 0.1, acceleration, 3.0)
    speed = speed_request(CAR, pedals, 3.0, 5.0)
    assert AckermannAdapter(CAR).command(0.1, speed, 0.0, 3.0) == pytest.approx(pedals)
    assert speed_request(CAR, FLAT_OUT, 4.9, 5.0) == 5.0


def test_a_bag_s_clock_that_stands_or_goes_back_gives_no_steps():
    clock = StepClock(0.02, 0.25)
    assert [clock.is_due(now_s, 0.0) for now_s in (9.0, 9.01, 9.02, 9.02)] == [
        True,
        False,
        True,
        False,
    ]
    assert (clock.trouble(0.1), clock.trouble(0.3)) == ("", "the clock stands")
    assert not any(clock.is_due(now_s, 0.3) for now_s in (1.0, 20.0))
    assert "went back" in clock.trouble(0.3)


@pytest.mark.parametrize(
    ("mission", "overrides", "cause"),
    [
        ("autocross", {"map": "known"}, "true pose"),
        ("autocross", {"slam": "truth"}, "true pose"),
        ("autocross", {"planner": "none"}, "planner: a drive runs"),
        ("autocross", {"controller": "keyboard"}, "controller: a drive runs"),
        ("inspection_a", {}, "max_speed:=6.0"),
    ],
)
def test_what_a_real_car_cannot_do_is_refused(mission, overrides, cause):
    with pytest.raises(InputError, match=cause):
        race_of(mission, **overrides)


class LostAfterOneSecond:
    def reset(self, briefing):
        pass

    def step(self, observation):
        cones = Cones(observation.cones.positions, observation.cones.colours)
        return Estimate(observation.odometry, cones, is_lost=observation.time_s > 1)


class NotFinite:
    def reset(self, briefing):
        pass

    def step(self, observation):
        return Command(math.nan)


def runner_of(mission, **overrides):
    race = race_of(mission, **overrides)
    return DriveRunner(race, briefing_for(race.config, None), SETTINGS)


def step(runner, time_s, x=0.0, speed=0.0, cones_age_s=0.0, seen_from=None, reach=15):
    """On a straight lane."""
    ahead = np.arange(5 - (x if seen_from is None else seen_from) % 5, reach, 5.0)
    positions = np.array([(each, y) for each in ahead for y in (1.7, -1.7)]).reshape(-1, 2)
    colours, spread = (
        np.uint8([0, 1] * len(ahead)),
        np.tile(0.01 * np.eye(2), (len(positions), 1, 1)),
    )
    cones = DetectedCones(round(100 * (time_s - cones_age_s)), positions, colours, spread)
    wheels = Wheels((speed * CAR.rpm_per_mps,) * 4, (0,) * 4, 0.0)
    odometry = Odometry(Pose(x, 0.0, 0.0), speed, 0.0, 0.0)
    seen = Observation(time_s, cones, NO_RAYS, odometry, Imu(0.0, 0.0, 0.0), wheels, False, None)
    return runner.step(seen, {"cones": cones_age_s}, True, 0.0)


def test_the_runner_reports_stale_inputs_and_a_lost_slam():
    runner = runner_of("acceleration", slam=f"{__name__}:LostAfterOneSecond")
    assert step(runner, 0.0).trouble == step(runner, 0.4, cones_age_s=0.4).trouble == ""
    assert step(runner, 0.6, cones_age_s=0.6).trouble == "stale cones: the newest is 0.60 s old"
    assert runner.stale_motion({"odom": 0.2, "cones": 9.0}) == ""
    assert runner.stale_motion({"odom": 0.3}) == "stale odometry: the newest is 0.30 s old"
    assert runner.stale_motion({"odom": 0.0, "imu": math.inf}) == "no imu yet"
    lost = step(runner, 1.1)
    assert (lost.trouble, lost.command) == ("the SLAM is lost", None)


@pytest.mark.parametrize("fault", [{"seen_from": 3.0}, {"reach": 0}])
def test_frames_that_repeat_or_turn_empty_are_stale_even_once_the_car_stands(fault):
    runner = runner_of("acceleration", controller="fuzzy")
    assert not any(step(runner, n / 10, 0.3 * n, 3.0).trouble for n in range(11))
    reports = [step(runner, n / 10, 0.3 * n, 3.0, **fault) for n in range(11, 18)]
    reports += [step(runner, n / 10, 5.1, 0.0, **fault) for n in range(18, 30)]
    assert all("stale cones" in each.trouble for each in reports[6:])
    recovered = [step(runner, n / 10, 5.1, 0.0) for n in range(30, 40)]
    assert not any(each.failure or "cones" in each.trouble for each in recovered)


@pytest.mark.parametrize(("is_pose_frozen", "speed"), [(True, 3.0), (True, 0.0), (False, 0.0)])
def test_odometry_that_freezes_under_new_stamps_ends_the_drive(is_pose_frozen, speed):
    runner = runner_of("acceleration", controller="fuzzy")
    assert not any(step(runner, n / 10, 0.3 * n, 3.0).failure for n in range(11))
    for n in range(11, 20):
        report = step(runner, n / 10, 3.0 if is_pose_frozen else 0.3 * n, speed, seen_from=0.3 * n)
    assert "the odometry is frozen" in report.failure


@pytest.mark.parametrize("frozen_mps", [0.0, 2.0])
def test_the_cap_holds_while_the_measured_speed_is_frozen(frozen_mps):
    guard, speed = driving(), 3.0
    for request in hold(guard, 0.02, 2.0, speed=frozen_mps):
        speed += 0.02 * (4 * request.command.throttle - 9 * request.command.brake)
    assert 4 < speed < 5.3
    assert guard.stopping_s() > 0.5


def test_a_car_that_does_not_start_needs_a_new_go():
    guard = driving()
    assert hold(guard, 0.02, 9.9, speed=0.0)[-1].speed > 0
    assert is_braked(hold(guard, 9.9, 10.2, speed=0.0)[-1])
    assert guard.state == "stopped"
    guard.go(10.2)
    assert hold(guard, 10.2, 11, speed=0.0)[-1].speed > 0


def test_the_runner_reports_a_command_that_is_not_finite_from_then_on():
    runner = runner_of("acceleration", controller=f"{__name__}:NotFinite")
    assert all("NotFinite failed" in step(runner, time_s).failure for time_s in (0.0, 0.02))


@pytest.mark.parametrize("controller", ["lookahead", "fuzzy"])
def test_the_acceleration_ends_just_past_its_line(controller):
    runner = runner_of("acceleration", controller=controller)
    reports = {x: step(runner, x / 5, x, 5.0) for x in np.arange(0, 85, 0.5)}
    braking_from = max(x for x, report in reports.items() if not report.command.brake)
    assert 75.3 < braking_from < 79
    assert not any(report.is_over for report in reports.values())
    assert step(runner, 17.0, 85.0, 0.0).is_over


def test_a_lap_that_bends_from_its_start_gets_its_flag():
    race = race_of("trackdrive", laps=2)
    flag, radius = ChequeredFlag(briefing_for(race.config, None), race.track), 8.0
    for driven_m in np.arange(0, 200, 0.1):
        angle = driven_m / radius
        pose = Pose(radius * math.sin(angle), radius * (1 - math.cos(angle)), angle)
        flag.update(Estimate(Odometry(pose, 5.0, 0.0, 0.0), NO_CONES))
        if flag.is_out:
            break
    assert 6 < driven_m - 2 * math.tau * radius < 9


class Bus:
    """A VCU that says what it is told to."""

    def __init__(self, mission=None):
        pytest.importorskip("cantools")
        from fsai_sim.race.drive.vcu_link import VcuLink
        from fsai_sim.vehicle.can import frames

        settings = DriveSettings(output="can", mission=mission)
        self.guard, self._frames, self.now_s = Guard(settings, CAR), frames, 0.0
        self.link = VcuLink(self.guard, settings, CAR)

    def answer(self, state, seconds=0.02, **report):
        encode, frames = self._frames.encode, self._frames
        sent = [
            encode("vcu_status", as_state=state, mission=Mission.AUTOCROSS, handshake=1),
            encode("vcu_rear_drive", torque_max=195),
        ]
        for _ in range(round(seconds / 0.01)):
            self.now_s += 0.01
            said = StackReport(self.now_s, "autocross", command=FLAT_OUT, speed=0.0)
            self.guard.hear(said._replace(**report), self.now_s)
            answer = self.link.answer(sent, self.now_s)
        by_name = {frames.NAMES[frame.id]: frames.decode(frame) for frame in answer}
        return by_name["ai_status"] | by_name["ai_rear_drive"] | by_name["ai_brake"]


def test_the_vcu_s_mission_is_confirmed_only_when_the_stack_is_ready_for_it():
    bus = Bus()
    assert (
        bus.answer(State.OFF, trouble="stale cones")["mission_status"] == MissionStatus.NOT_SELECTED
    )
    assert bus.guard.mission == "autocross"
    assert bus.answer(State.OFF, mission="skidpad")["mission_status"] == MissionStatus.NOT_SELECTED
    assert bus.answer(State.OFF)["mission_status"] == MissionStatus.SELECTED
    other = Bus("skidpad")
    assert (
        other.answer(State.OFF, mission="skidpad")["mission_status"] == MissionStatus.NOT_SELECTED
    )
    assert "the car's mission is autocross" in other.guard.why_not_go(other.now_s)


def test_on_can_go_is_the_vcu_s_and_long_trouble_applies_the_ebs():
    bus = Bus()
    bus.answer(State.OFF)
    assert bus.answer(State.READY)["torque"] == 0
    going = bus.answer(State.DRIVING)
    assert (going["torque"], going["handshake"]) == (195, 1)
    assert going["motor_speed_limit"] == pytest.approx(3.5 * 5 * CAR.rpm_per_mps, abs=1)
    paused = bus.answer(State.DRIVING, 0.5, trouble="stale cones")
    assert (paused["torque"], paused["rear"] > 20, paused["emergency_stop"]) == (0, True, 0)
    assert bus.answer(State.DRIVING, 0.6, trouble="stale cones")["emergency_stop"] == 1
    assert not bus.link.is_done(bus.now_s)


def test_a_vcu_that_was_driving_before_the_launch_gets_no_torque():
    answer = Bus("autocross").answer(State.DRIVING)
    assert (answer["torque"], answer["emergency_stop"]) == (0, 1)
