"""However a team's car tells of one drive, the stack is given the same observations."""

import copy
import math

import numpy as np
import pytest
from team_bags import (
    EPOCH_S,
    LIDAR,
    header,
    message,
    odometry_message,
    pose_message,
    poses_message,
    simulated_drive,
    team_records,
    tf_message,
    twist_message,
    write_bag,
)

from fsai_sim.analysis.drives.mounts import Mounts
from fsai_sim.analysis.drives.observer import Observer
from fsai_sim.analysis.drives.recorded_drive import RecordedDrive
from fsai_sim.analysis.drives.topics import choose_topics
from fsai_sim.analysis.drives.transforms import Frames
from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.report.foreign_topics import ChosenTopics
from fsai_sim.report.run import load_run
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import ROOT

# Round a circle, begun at speed, with frames at uneven times that are between the ticks.
SPEED, TURN, CAR, UTM = 8.0, 0.25, load_vehicle(), Pose(4.5e5, 5.4e6, 2.0)
POSE_TIMES = np.arange(151) / 25
FRAME_TIMES = np.cumsum(np.random.default_rng(0).uniform(0.03, 0.25, 40))
IMU_MOUNT = Pose(0.8, -0.3, 1.0)


def true_pose(t):
    return Pose(
        SPEED / TURN * math.sin(TURN * t), SPEED / TURN * (1 - math.cos(TURN * t)), TURN * t
    )


CONES = np.vstack([true_pose(t / 2).to_parent(np.array([[0, 2], [0, -2]])) for t in range(20)])


def in_view(t):
    local = true_pose(t).to_local(CONES)
    return CONES[(local[:, 0] > 0) & (lengths(local) < 15)][::-1]


def odometry(make=lambda t: odometry_message(t, true_pose(t), (SPEED, 0, TURN)), topic="/odom"):
    return [(topic, t + 0.005, make(t)) for t in POSE_TIMES]


def frames(frame="lidar", mount=LIDAR, stamp=float, delay=lambda t: 0.08):
    def seen(t):
        return poses_message(stamp(t), frame, true_pose(t).compose(mount).to_local(in_view(t)))

    return [("/cones", t + delay(t), seen(t)) for t in FRAME_TIMES]


def fixed_frames(frame, origin, cones=in_view):
    return [
        ("/cones", t + 0.08, poses_message(t, frame, origin.to_parent(cones(t))))
        for t in FRAME_TIMES
    ]


def mounted(parent="base_link", child="lidar", pose=LIDAR):
    return [("/tf_static", 3.0, tf_message(parent, child, pose_message(*pose)))]


def restamped(records, stamp, heard=float):
    records = copy.deepcopy(records)
    for _, _, each in records:
        t = each.header.stamp.sec - EPOCH_S + each.header.stamp.nanosec / 1e9
        each.header.stamp = header(stamp(t), "").stamp
    return [(topic, heard(t), each) for topic, t, each in records]


def posed(origin=lambda t: UTM, velocity=lambda t: (SPEED, 0, TURN)):
    return odometry(lambda t: odometry_message(t, origin(t).compose(true_pose(t)), velocity(t)))


def of_the_imu(t):
    linear = Pose(0, 0, -IMU_MOUNT.yaw).compose(
        Pose(SPEED - TURN * IMU_MOUNT.y, TURN * IMU_MOUNT.x, 0)
    )
    return odometry_message(t, true_pose(t).compose(IMU_MOUNT), (*linear[:2], TURN), "imu")


def upside_down_imu(t):
    felt = {"linear_acceleration__y": -SPEED * TURN, "linear_acceleration__z": -9.8}
    return message(
        "sensor_msgs/msg/Imu", header=header(t, "imu"), angular_velocity__z=-TURN, **felt
    )


def wheels(t, scale=1.0):
    rpm = dict.fromkeys(
        (f"speeds__{w}_speed" for w in ("lf", "rf", "lb", "rb")), scale * SPEED * CAR.rpm_per_mps
    )
    steering = math.atan(CAR.wheelbase_m * TURN / SPEED)
    kind = "eufs_msgs/msg/WheelSpeedsStamped"
    return message(kind, header=header(t, ""), speeds__steering=steering, **rpm)


def twist(t):
    moving = twist_message(SPEED, 0, TURN)
    return message("geometry_msgs/msg/TwistStamped", header=header(t, ""), twist=moving)


def optical_frames():
    records = frames("/camera_optical", Pose(0, 0, 0))
    for at in (pose.position for _, _, each in records for pose in each.poses):
        at.x, at.y, at.z = -at.y, 0.0, at.x
    return records


def world_velocity(t):
    return SPEED * math.cos(UTM.yaw + TURN * t), SPEED * math.sin(UTM.yaw + TURN * t), TURN


def jump(by):
    return lambda t: t + by * (t > 3)


def usual(motion=None):
    return (motion or odometry()) + frames() + mounted()


def clock_jump(by, heard=float):
    return restamped(sorted(odometry() + frames(), key=lambda each: each[1]), jump(by), heard)


CARS = {
    "usual": usual,
    "utm": lambda: usual(posed()),
    "empty twist": lambda: usual(posed(velocity=lambda t: (0, 0, 0))),
    "twist in the world's axes": lambda: usual(posed(velocity=world_velocity)),
    "empty pose": lambda: usual(
        odometry(lambda t: odometry_message(t, (0, 0, 0), (SPEED, 0, TURN)))
    ),
    "poses that jump": lambda: usual(posed(lambda t: Pose(5 * (t > 3), 0, 0))),
    "a NaN": lambda: usual(posed(lambda t: Pose(math.nan if t == 3 else 0, 0, 0))),
    "a gap": lambda: usual([each for each in odometry() if not 2 < each[1] < 3]),
    "odometry of the imu": lambda: (
        usual(odometry(of_the_imu)) + mounted(child="imu", pose=IMU_MOUNT)
    ),
    "another base": lambda: (
        odometry(lambda t: odometry_message(t, true_pose(t), (SPEED, 0, TURN), "/car"))
        + frames("/lidar")
        + mounted("/car")
    ),
    "no tf, optical": lambda: odometry() + optical_frames(),
    "twist": lambda: usual(odometry(twist)),
    "wheels": lambda: usual(odometry(wheels)),
    "wheels and imu": lambda: usual(odometry(wheels) + odometry(upside_down_imu, "/imu")),
    "motor speeds": lambda: usual() + odometry(lambda t: wheels(t, 12), "/wheels"),
    "wheels that stay at zero": lambda: (
        usual() + odometry(lambda t: message("eufs_msgs/msg/WheelSpeedsStamped"), "/wheels")
    ),
    "cones in odom": lambda: posed() + fixed_frames("odom", UTM),
    "cones in map": lambda: odometry() + fixed_frames("map", LIDAR) + mounted("map", "odom", LIDAR),
    "frames out of order": lambda: (
        odometry() + frames(delay=lambda t: 0.15 + 0.14 * math.sin(50 * t)) + mounted()
    ),
    "a pose and a frame long overdue": lambda: (
        [(topic, t + 1.2 * (2 < t < 2.1), each) for topic, t, each in odometry()]
        + frames(delay=lambda t: 2.5 if t == FRAME_TIMES[9] else 0.08)
        + mounted()
    ),
    "frames in bursts": lambda: odometry() + frames(delay=lambda t: 0.5 - t % 0.5) + mounted(),
    "frames sent twice": lambda: usual() + frames(delay=lambda t: 0.09),
    "frames on another clock": lambda: (
        odometry() + frames(stamp=lambda t: t - 1e6, delay=lambda t: 0.005) + mounted()
    ),
    "frames with no stamp": lambda: (
        odometry() + frames(stamp=lambda t: -EPOCH_S, delay=lambda t: 0.005) + mounted()
    ),
    "odometry with no stamp": lambda: usual(
        restamped(posed(), lambda t: -EPOCH_S, lambda t: t - 0.005)
    ),
    "a simulator's clock": lambda: (
        restamped(odometry() + frames(), lambda t: t - EPOCH_S, lambda t: 3 * t) + mounted()
    ),
    "a clock set on": lambda: clock_jump(3600) + mounted(),
    "a clock set back": lambda: clock_jump(-2) + mounted(),
    "both clocks set on": lambda: clock_jump(100, lambda t: t + 100 * (t > 3.01)) + mounted(),
}


def by_arrival(records):
    return sorted(records, key=lambda each: each[1])


def assert_is_the_drive(observations):
    observations, seen = list(observations), {}
    assert np.diff([now.time_s for now in observations]) == pytest.approx(0.02)
    assert observations[-1].time_s == pytest.approx(POSE_TIMES[-1] + 0.1, abs=0.121)
    for now in observations:
        assert now.odometry.pose == pytest.approx(true_pose(now.time_s), abs=0.01)
        assert max(seen, default=0) <= now.cones.tick <= round(100 * now.time_s)
        seen[now.cones.tick] = now.cones
    assert len(seen) == len(FRAME_TIMES)
    for tick, cones in seen.items():
        places = true_pose(tick / 100).to_parent(cones.positions)
        assert lengths(places[:, None] - CONES).min(axis=1).max() < 0.01
        assert len(places) >= 6
        assert (np.diff(lengths(cones.positions)) >= 0).all()
    for now in observations[25:]:
        assert now.odometry[1:] == pytest.approx((SPEED, 0, TURN), abs=0.01)
        assert now.imu == pytest.approx((0, SPEED * TURN, TURN), abs=0.07)
        assert np.mean(now.wheels.rpm) == pytest.approx(SPEED * CAR.rpm_per_mps, rel=0.01)
        assert now.wheels.steering_angle == pytest.approx(CAR.wheelbase_m * TURN / SPEED, rel=0.01)


@pytest.mark.parametrize("car", CARS)
def test_each_car_gives_the_same_drive(tmp_path, car):
    drive = RecordedDrive(write_bag(tmp_path / "bag", by_arrival(CARS[car]())))
    assert_is_the_drive(drive.observations())


@pytest.mark.parametrize("scale", [1 / 60, math.tau / 60, 12.0, 1.0])
def test_wheels_in_another_unit_are_scaled_to_the_passing_cones(tmp_path, scale):
    records = odometry(lambda t: wheels(t, scale)) + odometry(upside_down_imu, "/imu")
    drive = RecordedDrive(write_bag(tmp_path / "bag", by_arrival(usual(records))))
    *_, last = drive.observations()
    assert last.odometry.vx == pytest.approx(SPEED, rel=0.04)
    assert any("to match the cones" in note for note in drive.notes) == (scale != 1)


def test_a_simulated_race_comes_back_as_it_was_seen(tmp_path):
    raced = simulated_drive(3, track="random:1")
    drive = RecordedDrive(write_bag(tmp_path / "bag", team_records(raced, start=UTM)))
    by_time = {round(now.time_s + raced[0].time_s, 2): now for now in drive.observations()}
    for then in raced[20:]:
        now = by_time[then.time_s]
        assert now.odometry[1:] == pytest.approx(then.odometry[1:], abs=1e-4)
        assert now.cones.positions == pytest.approx(then.cones.positions, abs=1e-4)


def test_our_own_bag_is_read_from_its_sensors():
    drive = RecordedDrive(ROOT / "test/released_38205f7/recorded")
    assert {role: choice.topic for role, choice in drive.topics.chosen.items()} == {
        "cones": "/perception/cones",
        "odom": "/odom",
        "imu": "/imu",
        "wheels": "/wheel_speeds",
        "command": "/command",
    }
    *_, last = drive.observations()
    *_, (_, _, sent) = drive.bag.messages(["imu"])
    assert (last.imu.yaw_rate, drive.notes) == (sent.angular_velocity.z, [])


def test_a_recorder_that_was_set_back_is_read_as_it_wrote(tmp_path):
    records = clock_jump(-2, lambda t: t - 2 * (t > 3.01)) + mounted()
    drive = RecordedDrive(write_bag(tmp_path / "bag", records))
    assert_is_the_drive(drive.observations())
    assert "jumps by -2.0 s at 3.0 s" in drive.notes[0]


@pytest.mark.parametrize("name", ["bag", "ros1.bag"])
def test_a_drive_says_what_it_is(tmp_path, name):
    drive = RecordedDrive(write_bag(tmp_path / name, by_arrival(usual())))
    assert_is_the_drive(drive.observations())
    assert drive.describe()[0] == (
        "cones: /cones (geometry_msgs/msg/PoseArray), "
        "in lidar at x 1.50, y 0.10, z 0.00 m, yaw 11.5°"
    )
    assert (drive.origin_s, drive.notes) == (EPOCH_S, [])
    assert drive.absent == {"imu", "wheels", "steering"}
    cones = drive.sensors.cones
    assert (cones.mount.x_m, cones.range_m, cones.colour_range_m) == (1.5, 14, 0)  # from the mount
    assert cones.rate_hz == pytest.approx(1 / np.median(np.diff(FRAME_TIMES)), rel=0.1)


def test_a_ros1_bag_that_was_cut_is_refused(tmp_path):
    bag = write_bag(tmp_path / "a.bag", by_arrival(usual()))
    bag.write_bytes(bag.read_bytes()[:20_000])
    with pytest.raises(InputError, match=r"a\.bag is not a whole ROS 1 bag"):
        RecordedDrive(bag)


def test_a_map_is_not_taken_for_detections(tmp_path):
    records = odometry() + fixed_frames("map", Pose(0, 0, 0), lambda t: CONES[: 8 + int(5 * t)])
    with pytest.raises(InputError, match="/cones: its cones are a map"):
        RecordedDrive(write_bag(tmp_path / "bag", by_arrival(records)))


def test_a_frame_from_just_after_both_clocks_were_set_hides_no_silence():
    first = {topic: each for topic, _, each in usual()}
    types = {topic: each.__msgtype__ for topic, each in first.items()}
    observer = Observer(choose_topics(types, first.get, {}), CAR)
    records = [*odometry()[:50], ("/cones", 101.99, poses_message(101.98, "", CONES))]
    for topic, t, each in records:
        observer.add(topic, EPOCH_S + t, each)
    for topic, t, each in restamped(odometry()[50:], lambda t: t + 100, lambda t: t + 100):
        observer.add(topic, EPOCH_S + t, each)
    assert observer.ages(EPOCH_S + 106.005) == pytest.approx({"odom": 0.005, "cones": 4}, abs=0.01)


def test_a_running_car_is_carried_to_now_and_its_silence_is_told():
    records = mounted() + by_arrival(odometry() + frames())[:100]
    first = {topic: each for topic, _, each in records}
    types = {topic: each.__msgtype__ for topic, each in first.items()}
    observer = Observer(choose_topics(types, first.get, {}), CAR)
    assert (observer.observe(EPOCH_S), observer.ages(EPOCH_S)["odom"]) == (None, math.inf)
    for topic, t, each in records:
        observer.add(topic, EPOCH_S + t, each)
    last_pose_s, last_cones_s = (
        max(t for topic, t, _ in records if topic == name) for name in ("/odom", "/cones")
    )
    now = observer.observe(EPOCH_S + last_pose_s + 0.1)
    assert now.time_s == pytest.approx(last_pose_s + 0.095)
    assert now.odometry.pose == pytest.approx(true_pose(now.time_s), abs=0.001)
    for topic, _, each in records[-10:]:  # a driver that sends its last data again
        observer.add(topic, EPOCH_S + last_pose_s + 0.2, each)
    ages = {"odom": 9.005 - last_pose_s, "cones": 9.08 - last_cones_s}
    assert observer.ages(EPOCH_S + 9) == pytest.approx(ages, abs=0.001)


def test_a_report_and_a_fit_take_the_same_names(tmp_path):
    records = usual() + odometry(wheels, "/wheels")
    records += odometry(lambda t: odometry_message(t, true_pose(t), (3, 0, TURN)), "/slow")
    bag = write_bag(tmp_path / "a.bag", by_arrival(records))
    run = load_run(
        bag, topics=ChosenTopics().with_assignments(["odom=/slow", "cones=cones:poses[]"])
    )
    log = read_log(bag, ["odom=/slow"])
    assert (run.telemetry["vx"][9], log.channels["vx"].at(log.t)[9]) == (3, 3)
    seen = true_pose(FRAME_TIMES[0]).to_local(in_view(FRAME_TIMES[0]))
    assert np.array(run.views[0].cones)[:, :2] == pytest.approx(seen, abs=0.01)


def test_cones_are_looked_for_ahead_in_a_cloud_whose_frame_points_back():
    frames = Frames()
    frames.add(tf_message("base_link", "lidar", pose_message(1.5, 0.0, yaw=math.pi)))
    mounts = Mounts(frames, print)
    mounts.of("cloud", "lidar")
    sensors = mounts.sensors(load_sensors(), has_clouds=True)
    assert abs(sensors.lidar3d.mount.yaw_deg) == pytest.approx(180)
    assert (sensors.cones.mount.x_m, sensors.cones.mount.yaw_deg) == (1.5, 0)
