"""The bridges, seen only through the other simulators' names."""

import math
import shlex
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from sensor_views import through
from std_msgs.msg import Bool, String
from tf2_msgs.msg import TFMessage

from fsai_sim.analysis.bags.decoding import time_of
from fsai_sim.inputs.mount import MountPose
from fsai_sim.nodes.bridges.eufs_car_parts import MovedImu
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.launching.race import LAUNCH
from fsai_sim.support.errors import InputError
from fsai_sim.track.cones import Colour
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.vcu_codes import Fault, State
from helpers import ROOT, SHARED, needs_shared

eufs, eufs_srv, fsds, pacsim = map(
    pytest.importorskip, ("eufs_msgs.msg", "eufs_msgs.srv", "fs_msgs.msg", "pacsim.msg")
)
OVAL = SHARED / "eufs" / "qut_small_oval.csv"
HALF_WHEELBASE_M, WHEEL_RADIUS_M = 0.765, 0.2525


def watch(ros, name, kind, qos=100):
    return ros.watch(topics.Topic(name, kind, qos))


@contextmanager
def sending(ros, name, message):
    publisher = ros.node.create_publisher(type(message), name, 1)
    timer = ros.node.create_timer(0.02, lambda: publisher.publish(message))
    yield
    ros.node.destroy_timer(timer)


def send_until(ros, name, message, condition):
    with sending(ros, name, message):
        ros.until(condition)


def lap(ros, interface):
    """The true states of the example's lap by their stamps, and the first as a pose."""
    states = ros.watch(topics.STATE, "/fsai/")
    run = ros.launch(
        interface=interface,
        track=OVAL,
        sensors="noiseless",
        lockstep=True,
        speed="max",
        control__rate_hz=20,
    )
    ros.until(lambda: states or run.popen.poll())  # in lockstep the clock waits for the stack
    ros.start("stack", ROOT / "examples" / f"{interface}_node.py")
    assert run.wait() == 0
    assert (run.result.status, len(run.result.lap_times_s)) == ("finished", 1)
    return {time_of(state): state for state in states}


@pytest.mark.parametrize(
    "interface",
    ["eufs", *(pytest.param(each, marks=pytest.mark.slow) for each in ("fsds", "pacsim"))],
)
def test_the_example_is_clean_in_the_default_conditions(ros, interface, oval):
    program = shlex.join([sys.executable, str(ROOT / "examples" / f"{interface}_node.py")])
    pace = {"lockstep": True, "speed": "max", "control__rate_hz": 20}
    run = ros.launch(interface=interface, program=program, track=oval, conditions="default", **pace)
    assert (run.wait(), run.result.is_clean) == (0, True)


def in_a_corner(states, messages):
    """The message from the moment of the most steering, and the true state then."""
    stamps = {stamp_of(message): message for message in messages}
    now = max(stamps.keys() & states.keys(), key=lambda now: abs(states[now].steer))
    assert abs(states[now].steer) > 0.1
    return stamps[now], states[now]


def stamp_of(message):
    stamp = getattr(message, "header", message).stamp
    return round(100 * (stamp.sec + stamp.nanosec / 1e9))


def middle(state):
    """The place midway between the axles, and the heading, as complex numbers."""
    heading = np.exp(1j * state.yaw)
    return complex(state.x, state.y) + HALF_WHEELBASE_M * heading, heading


def seen_from(state, place):
    origin, heading = middle(state)
    return (place - origin) / heading


def as_complex(point):
    return complex(point.x, point.y)


def assert_are_cones(points, colour, state):
    cones = seen_from(state, load_track(OVAL).cones.of(colour) @ (1, 1j))
    assert points
    assert max(np.abs(cones - as_complex(point)).min() for point in points) < 0.01


def assert_is_true_motion(twist, state):
    sideways = state.vy + HALF_WHEELBASE_M * state.yaw_rate
    wanted = state.vx, sideways, state.yaw_rate
    assert (twist.linear.x, twist.linear.y, twist.angular.z) == pytest.approx(wanted)


def assert_is_true_odometry(states, messages, frames):
    odometry, state = in_a_corner(states, messages)
    assert (odometry.header.frame_id, odometry.child_frame_id) == frames
    place = seen_from(states[min(states)], middle(state)[0])
    assert as_complex(odometry.pose.pose.position) == pytest.approx(place)
    assert_is_true_motion(odometry.twist.twist, state)


def mean_rpm(state):
    return state.vx / WHEEL_RADIUS_M * 60 / math.tau


@needs_shared
def test_a_node_for_eufs_sim_laps(ros):
    texts = watch(ros, "/ros_can/state_str", String)
    cones = watch(ros, "/cones", eufs.ConeArrayWithCovariance)
    wheels = watch(ros, "/ros_can/wheel_speeds", eufs.WheelSpeedsStamped)
    truth = watch(ros, "/ground_truth/state", eufs.CarState)
    others = "fusion", "camera_0", "camera_1"
    fused, *cameras = (
        watch(ros, f"/{name}/cones", eufs.ConeArrayWithCovariance) for name in others
    )
    imus, zed_imus = watch(ros, "/imu/data", Imu), watch(ros, "/camera/imu/data", Imu)
    joints = watch(ros, "/eufs/joint_states", JointState)
    mounts = watch(ros, "/tf_static", TFMessage, topics.LATCHED)
    states = lap(ros, "eufs")

    ros.until(lambda: texts[-1].data == "AS:FINISHED AMI:AUTOCROSS MISSION_COMPLETED:TRUE")
    assert_is_true_odometry(states, truth, ("map", "base_footprint"))
    seen, state = in_a_corner(states, cones)
    assert seen.header.frame_id == "base_footprint"
    assert_are_cones([cone.point for cone in seen.blue_cones], Colour.BLUE, state)
    message, state = in_a_corner(states, wheels)
    speeds = message.speeds
    assert speeds.steering == pytest.approx(state.steer)
    assert (speeds.lb_speed + speeds.rb_speed) / 2 == pytest.approx(mean_rpm(state), rel=0.01)
    assert (speeds.rb_speed - speeds.lb_speed) * state.yaw_rate > 0

    message, state = in_a_corner(states, truth)
    sideways, forward = state.vy + 1.53 * state.yaw_rate, state.vx - 0.6 * state.yaw_rate
    assert message.slip_angle == pytest.approx(
        math.atan(sideways / forward) - state.steer, abs=1e-3
    )
    message, state = in_a_corner(states, joints)
    assert (message.name[0], message.position[0]) == (
        "left_steering_hinge_joint",
        pytest.approx(state.steer),
    )
    assert np.mean(message.velocity[4:]) * WHEEL_RADIUS_M == pytest.approx(state.vx, rel=0.01)
    seen, state = in_a_corner(states, fused)
    assert_are_cones([cone.point for cone in seen.blue_cones], Colour.BLUE, state)
    for side, frames in zip((1, -1), cameras, strict=True):
        points = [as_complex(c.point) for m in frames for c in (*m.blue_cones, *m.yellow_cones)]
        bearings = side * np.degrees(np.angle(np.subtract(points, complex(0.204, side * 0.074))))
        assert (-15 < bearings.min() < -10, bearings.max() > 45) == (True, True)
    links = mounts[0].transforms
    assert {"chassis", "zed_right_camera_optical_frame"} < {link.child_frame_id for link in links}
    (imu, _), (zed, _) = in_a_corner(states, imus), in_a_corner(states, zed_imus)
    assert (imu.header.frame_id, zed.header.frame_id) == ("imu_base_link", "zed_imu_base_link")
    rate = zed.angular_velocity
    ends = np.array([(0, 0, 0), (rate.x, rate.y, rate.z)])
    start, end = through(links, zed.header.frame_id, "base_footprint", ends)
    assert end - start == pytest.approx((0, 0, imu.angular_velocity.z))


def test_an_imu_ahead_feels_the_turn_tighten_and_pull_it_back():
    moved = MovedImu(MountPose(x_m=1.0), MountPose(x_m=1.5, yaw_deg=90))
    for now, rate in (100, 1.0), (110, 2.0):
        imu = Imu(header=messages.header(now, ""))
        imu.angular_velocity.z = rate
        felt = moved.read(imu).linear_acceleration
    assert (felt.x, felt.y) == pytest.approx((0.5 * 10, 0.5 * 2**2))
    assert imu.orientation.z == pytest.approx(math.sqrt(0.5))


@needs_shared
def test_a_node_for_fsds_laps(ros):
    go = watch(ros, "/fsds/signal/go", fsds.GoSignal)
    track = watch(ros, "/fsds/testing_only/track", fsds.Track, topics.LATCHED)
    odometry = watch(ros, "/fsds/testing_only/odom", Odometry)
    wheels = watch(ros, "/fsds/wheel_states", fsds.WheelStates)
    imu = watch(ros, "/fsds/imu", Imu)
    states = lap(ros, "fsds")

    assert {(m.mission, m.track, time_of(m)) for m in go} == {("autocross", "A", time_of(go[0]))}
    assert_is_true_odometry(states, odometry, ("fsds/map", "fsds/FSCar"))
    big = [cone.location for cone in track[0].track if cone.color == 2]
    assert_are_cones(big, Colour.BIG_ORANGE, states[min(states)])
    message, state = in_a_corner(states, wheels)
    assert message.fl_steering_angle == pytest.approx(-state.steer)
    message, state = in_a_corner(states, imu)
    assert message.header.frame_id == "fsds/FSCar"
    assert message.angular_velocity.z == pytest.approx(state.yaw_rate)


@needs_shared
def test_a_node_for_pacsim_laps(ros):
    steering = watch(ros, "/pacsim/steeringFront", pacsim.StampedScalar)
    motors = watch(ros, "/pacsim/wheelspeeds", pacsim.Wheels)
    velocity = watch(ros, "/pacsim/velocity", TwistWithCovarianceStamped)
    transforms = watch(ros, "/tf", TFMessage)
    states = lap(ros, "pacsim")

    message, state = in_a_corner(states, steering)
    assert message.value * 0.23 == pytest.approx(state.steer)
    message, state = in_a_corner(states, motors)
    speed = (message.rl + message.rr) / 2 / 12.23 / 60 * math.tau * 0.206
    assert speed == pytest.approx(state.vx, rel=0.01)
    message, state = in_a_corner(states, velocity)
    assert_is_true_motion(message.twist.twist, state)
    every = [each for message in transforms for each in message.transforms]
    assert {(each.header.frame_id, each.child_frame_id) for each in every} == {("map", "car")}
    message, state = in_a_corner(states, every)
    place = seen_from(states[min(states)], middle(state)[0])
    assert as_complex(message.transform.translation) == pytest.approx(place)


def test_a_ros_can_stack_that_picks_no_mission_starts_late_and_falls_silent(ros):
    states = ros.watch(topics.STATE, "/fsai/")
    run = ros.launch(
        interface="eufs",
        keep_alive=True,
        rules__stuck_s=2,
        bridge__eufs__variant="ros_can",
        bridge__eufs__select_after_s=0,
    )
    refusal = ros.call("/set_mission", eufs_srv.SetMission, mission=4)
    assert not refusal.success
    assert "mission:=trackdrive" in refusal.message
    assert ros.until(lambda: states)[-1].vcu_state == State.OFF

    shown = watch(ros, "/ros_can/state", eufs.CanState)
    ros.until(lambda: shown and (shown[-1].as_state, shown[-1].ami_state) == (2, 13))
    command = AckermannDriveStamped(drive=AckermannDrive(acceleration=2.0, steering_angle=0.05))
    late = states[-1].tick + 220
    send_until(ros, "/cmd", command, lambda: states[-1].tick > late)
    assert (states[-1].vx, states[-1].fault) == (0, Fault.NONE)  # no flag yet, and not stuck

    texts = watch(ros, "/ros_can/state_str", String)
    flag = Bool(data=True)
    with sending(ros, "/state_machine/driving_flag", flag):
        send_until(ros, "/cmd", command, lambda: states[-1].vx > 1)
    ros.until(lambda: texts and "DRIVING:TRUE" in texts[-1].data)
    assert (states[-1].ax, states[-1].steer) == pytest.approx((2.0, 0.05), rel=0.1)
    ros.until(lambda: shown[-1].as_state == 3)
    assert "no command for 0.5 s" in run.output
    ros.until(lambda: states[-1].fault == Fault.AI_EMERGENCY_STOP)

    assert ros.call("/ros_can/reset").success
    ros.until(lambda: shown[-1].as_state == 2 and states[-1].fault == Fault.NONE)


@pytest.mark.parametrize("pace", [{}, {"lockstep": True, "speed": "max"}], ids=["free", "lockstep"])
def test_the_driving_flag_of_ros_can_starts_its_timeout_and_selects_the_direction(ros, pace):
    states, shown = ros.watch(topics.STATE, "/fsai/"), watch(ros, "/ros_can/state", eufs.CanState)
    settings = {"bridge__eufs__variant": "ros_can", "bridge__eufs__select_after_s": 0}
    ros.launch(interface="eufs", keep_alive=True, one_process=True, **settings, **pace)
    flag, command = Bool(data=True), AckermannDriveStamped(drive=AckermannDrive(acceleration=2.0))

    def has_fault():
        return states and states[-1].fault

    with sending(ros, "/state_machine/driving_flag", flag):
        assert ros.until(has_fault) == Fault.AI_EMERGENCY_STOP  # no command ever came
        with sending(ros, "/cmd", command):
            assert ros.call("/ros_can/reset").success
            ros.until(lambda: states[-1].vx > 0.5)
            flag.data = False
            assert ros.until(has_fault) == Fault.NEUTRAL_WHILE_MOVING
    ros.until(lambda: shown[-1].as_state == eufs.CanState.AS_EMERGENCY_BRAKE)


def spin_up_on_stands(ros, mission, rpm, angles=()):
    """Returns the launch, once the stack has steered to each angle and the wheels are at `rpm`."""
    wheels = watch(ros, "/ground_truth/wheel_speeds", eufs.WheelSpeedsStamped)
    settings = {"bridge__eufs__command_mode": "velocity", "bridge__eufs__select_after_s": 0}
    run = ros.launch(interface="eufs", mission=mission, one_process=True, **settings)

    def drive_until(condition, **fields):
        command = AckermannDriveStamped(drive=AckermannDrive(**fields))
        send_until(ros, "/cmd", command, lambda: wheels and condition(wheels[-1].speeds))

    for angle in angles:
        drive_until(lambda now, to=angle: abs(now.steering - to) < 0.01, steering_angle=angle)
    drive_until(lambda now: now.lb_speed > rpm, speed=1.1 * rpm / 60 * math.tau * WHEEL_RADIUS_M)
    return run


@pytest.mark.slow
def test_a_finish_on_stands_waits_for_the_wheels(ros):
    run = spin_up_on_stands(ros, "inspection_a", 200, (0.35, -0.35, 0.0))
    send_until(ros, "/ros_can/mission_completed", Bool(data=True), lambda: "saved" in run.output)
    assert run.wait() == 0
    assert {step.verdict for step in run.result.steps} == {"passed"}


def test_the_ebs_service_is_the_request_that_inspection_b_wants(ros):
    run = spin_up_on_stands(ros, "inspection_b", 50)
    assert ros.call("/ros_can/ebs").success
    assert run.wait() == 0
    assert run.result.steps[-1].measured == "the AI asked for the EBS"


@pytest.mark.parametrize("interface", ["fsds", "pacsim"])
@pytest.mark.parametrize("mission", ["inspection_b", "demo"])
def test_a_mission_that_needs_the_ebs_is_refused_without_one(tmp_path, interface, mission):
    with pytest.raises(InputError, match=f"{mission} ends with .* EBS, which .*{interface} does"):
        LAUNCH.plan({"interface": interface, "mission": mission, "out": str(tmp_path / "run")})
    assert not (tmp_path / "run").exists()


@needs_shared
@pytest.mark.skipif(not hasattr(eufs, "ConeWithColorProbability"), reason="an older eufs_msgs")
def test_eufs_sim2_has_its_own_cones_state_text_and_transform(ros):
    kind, states = eufs.ConeWithColorProbabilityArray, ros.watch(topics.STATE, "/fsai/")
    heard = [watch(ros, name, kind) for name in ("/cones", "/cones/lenient", "/camera/cones")]
    heard.append(watch(ros, "/map", kind, topics.LATCHED))
    texts, transforms = watch(ros, "/sim/ros_can/state_str", String), watch(ros, "/tf", TFMessage)
    settings = {"bridge__eufs__variant": "eufs_sim2", "bridge__eufs__select_after_s": 0}
    ros.launch(
        one_process=True,
        interface="eufs",
        track=OVAL,
        mission="trackdrive",
        sensors="noiseless",
        **settings,
    )
    ros.until(lambda: states and all(heard) and transforms)
    ros.until(lambda: texts and "DRIVING" in texts[-1].data)

    assert texts[-1].data == "AMIState: TRACK_DRIVE  ASState: DRIVING"
    assert transforms[0].transforms[0].child_frame_id == "base_footprint"
    assert [m[0].header.frame_id for m in heard] == ["base_footprint"] * 3 + ["map"]
    for first, *_ in heard:
        for field, colour in ("blue_prob", Colour.BLUE), ("yellow_prob", Colour.YELLOW):
            points = [cone.point for cone in first.cones if getattr(cone, field) == 1]
            assert_are_cones(points, colour, states[0])


def test_missing_messages_are_named_before_anything_starts(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "fs_msgs", None)
    with pytest.raises(InputError, match="fsds needs the ROS package fs_msgs: source your"):
        LAUNCH.plan({"interface": "fsds", "out": str(tmp_path / "run")})
    assert not (tmp_path / "run").exists()


def test_the_eufs_types_that_stacks_use_between_their_nodes_have_its_fields_in_wire_order():
    header, point = ("header", "std_msgs/Header"), "geometry_msgs/Point"
    colours = "blue", "yellow", "orange", "big_orange", "unknown_color"
    wanted = {
        eufs.ConeArray: [header, *((f"{each}_cones", f"sequence<{point}>") for each in colours)],
        eufs.Waypoint: [("position", point), ("speed", "double"), ("suggested_steering", "double")],
        eufs.WaypointArrayStamped: [header, ("waypoints", "sequence<eufs_msgs/Waypoint>")],
    }
    assert {kind: list(kind.get_fields_and_field_types().items()) for kind in wanted} == wanted
