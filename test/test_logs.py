"""Logs of driving, as loggers and spreadsheets save them."""

import numpy as np
import pytest
from driven_logs import write_csv
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from fsai_sim.analysis.fitting.plausibility import check_turning
from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.parameters import load_vehicle

T = np.arange(200) / 25
STEER = 0.1 * np.sin(T)
CLEAN = {"t": T, "vx": 5 + T, "steer": STEER, "yaw_rate": (5 + T) * STEER / 1.6}


def assert_is_clean(log, tolerance=1e-5):
    np.testing.assert_allclose(log.t, T, atol=1e-5)
    for name in ("vx", "steer", "yaw_rate"):
        np.testing.assert_allclose(log.channels[name].at(T), CLEAN[name], atol=tolerance)


def edited(folder, edit):
    path = write_csv(folder / "log.csv", CLEAN)
    path.write_bytes(edit(path.read_text()).encode())
    return path


def with_value(name, value):
    return {name: np.where(T == 2, value, CLEAN[name])}


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: "Car 12, Tuesday\n\n" + text + ",,,\n\n",
        lambda text: "# " + text.replace("t,vx,steer,yaw_rate", "Time (s),Speed,delta,Yaw Rate"),
        lambda text: text.replace("\n", "\ns,m/s,rad,rad/s\n", 1),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, edit):
    assert_is_clean(read_log(edited(tmp_path, edit)))


def test_units_signs_and_names_of_the_users_own(tmp_path):
    columns = {
        "timestamp": 1.7e12 + 1000 * T,
        "GPS speed [km/h]": 3.6 * CLEAN["vx"],
        "rack_deg": -np.degrees(STEER),
        "gz": np.degrees(CLEAN["yaw_rate"]),
    }
    named = ["vx=GPS speed", "steer=-rack_deg", "yaw_rate=gz[deg/s]"]
    log = read_log(write_csv(tmp_path / "log.csv", columns), named)
    assert_is_clean(log)
    assert log.origin == pytest.approx(1.7e9)


def test_a_factor_turns_a_steering_wheels_angle_into_the_road_wheels(tmp_path):
    path = write_csv(tmp_path / "log.csv", CLEAN | {"steer": -4 * np.degrees(STEER)})
    log = read_log(path, ["steer=-steer[deg]*0.25"])
    assert_is_clean(log)
    assert log.notes == ["steer is -steer [deg] x 0.25"]
    with pytest.raises(InputError, match="unusable factor 0"):
        read_log(path, ["steer=steer*0"])


def test_what_is_mended_is_said(tmp_path):
    cut = read_log(edited(tmp_path, lambda text: text + "8.0,13"))
    assert_is_clean(cut)
    assert cut.notes == ["line 202 is cut short, and is left out"]
    kept = (T < 3) | (T > 3.2)
    gappy = read_log(write_csv(tmp_path / "log.csv", {k: v[kept] for k, v in CLEAN.items()}))
    assert "gaps of up to 0.28 s in steer are interpolated" in gappy.notes
    spare = read_log(write_csv(tmp_path / "log.csv", CLEAN | {"ay": np.where(T == 2, np.nan, T)}))
    assert spare.notes == ["ay is left out: line 52: ay is NaN"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_value("yaw_rate", np.nan), "line 52: yaw_rate is NaN"),
        (with_value("vx", np.inf), "line 52: vx is 'inf'"),
        (with_value("t", 1.0), "line 52: time goes back by 0.96 s"),
        ({"t": T + 3 * (T > 2)}, "a gap of 3.04 s in vx, 2.00 s into the log"),
        ({"t": 1000 * T}, "if the time is not in seconds"),
        ({"vx": 0 * T}, "the car never moves"),
        (
            {"steer": np.degrees(STEER)},
            r"too much for steer; if it is in deg: --column 'steer=steer\[deg\]'",
        ),
        ({"steer": -STEER}, "the sign of steer is opposite"),
        ({"steer": 9 * STEER}, "a steering wheel's angle, at about 9.4 to 1"),
        ({"yaw_rate": 0 * T}, "yaw_rate never changes"),
    ],
)
def test_a_bad_log_gets_its_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        check_turning(read_log(write_csv(tmp_path / "log.csv", CLEAN | change)), load_vehicle())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace("\n2.000000,", "\n#REF!,"), "line 52: t is '#REF!'"),
        (lambda text: "", "has no header"),
        (lambda text: text.partition("\n")[0], "fewer than two rows"),
        (lambda text: text.replace("steer", "rack"), "--column steer=NAME, of t, vx, rack"),
        (lambda text: text.replace("vx", "vx (furlongs)"), "unknown unit 'furlongs'"),
        (lambda text: text.replace("\n2.000000,", "\n2,000000,"), "line 52 has 5 cells"),
    ],
)
def test_a_bad_table_gets_its_cause(tmp_path, edit, cause):
    with pytest.raises(InputError, match=cause):
        read_log(edited(tmp_path, edit))


def team_bag(path, columns):
    """A stamped twist by the car's clock, and a bare angle, recorded by another clock."""
    store = get_typestore(Stores.ROS2_JAZZY)
    kinds = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    with Writer(path, version=8) as bag:
        twists = bag.add_connection("/ins", "geometry_msgs/msg/TwistStamped", typestore=store)
        angles = bag.add_connection("/rack", "std_msgs/msg/Float64", typestore=store)
        for t, vx, steer, yaw_rate in zip(*columns.values(), strict=True):
            stamp = kinds["Time"](*divmod(round((50 + t) * 1e9), 10**9))
            twist = kinds["Twist"](kinds["Vector3"](vx, 0, 0), kinds["Vector3"](0, 0, yaw_rate))
            stamped = kinds["TwistStamped"](kinds["Header"](stamp, ""), twist)
            for topic, message in ((twists, stamped), (angles, kinds["Float64"](steer))):
                data = store.serialize_cdr(message, topic.msgtype)
                bag.write(topic, 1_800_000_000 * 10**9 + round(t * 1e9), data)
    return path


@pytest.mark.parametrize(
    "faulty", [["/ins"], ["/cmd"], ["/ins", "/cmd"], ["/ins", "/cmd", "heard"]]
)
@pytest.mark.parametrize(
    "fault",
    [
        lambda t: t + 1.79e9 * (t > 53),
        lambda t: t - 30 * (t > 53),
        lambda t: np.minimum(t, 56),
        lambda t: t * (t < 56),
    ],
    ids=["set", "set back", "frozen", "zero"],
)
def test_a_bags_stamps_are_repaired(tmp_path, fault, faulty):
    store, clock = get_typestore(Stores.ROS2_JAZZY), 50 + T
    kinds = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    is_recorder_set = "heard" in faulty and fault(clock)[-1] != fault(clock)[-2]
    heard = fault(clock) if is_recorder_set else clock
    with Writer(tmp_path / "bag", version=8) as bag:
        topics = [
            bag.add_connection(name, "geometry_msgs/msg/TwistStamped", typestore=store)
            for name in ("/ins", "/cmd")
        ]
        for row, (_, vx, steer, yaw_rate) in enumerate(zip(*CLEAN.values(), strict=True)):
            twist = kinds["Twist"](kinds["Vector3"](vx, 0, 0), kinds["Vector3"](steer, 0, yaw_rate))
            for topic in topics:
                at = (fault(clock) if topic.topic in faulty else clock)[row]
                header = kinds["Header"](kinds["Time"](*divmod(round(at * 1e9), 10**9)), "")
                data = store.serialize_cdr(kinds["TwistStamped"](header, twist), topic.msgtype)
                bag.write(topic, round(heard[row] * 1e9), data)
    log = read_log(tmp_path / "bag", ["vx=/ins", "yaw_rate=/ins", "steer=/cmd:twist.angular.x"])
    assert len(log.t) >= len(T) - 2  # the topics' ends may differ by a rounding
    for name in ("vx", "steer"):
        np.testing.assert_allclose(log.channels[name].at(T), CLEAN[name], atol=1e-3)
    assert any(note.startswith(faulty[0]) for note in log.notes)


def test_a_teams_bag(tmp_path):
    bag = team_bag(tmp_path / "bag", CLEAN)
    assert_is_clean(read_log(bag, ["steer=/rack"]))
    with pytest.raises(InputError, match="no topic for steer"):
        read_log(bag)
    with pytest.raises(InputError, match="/rack has no number at angle"):
        read_log(bag, ["steer=/rack:angle"])
    with pytest.raises(InputError, match=r"is NaN or infinite, 2\.00 s into"):
        read_log(team_bag(tmp_path / "nan", CLEAN | with_value("vx", np.nan)), ["steer=/rack"])


def test_an_unclosed_quotation_mark_does_not_drop_the_rest_of_a_log(tmp_path):
    with pytest.raises(InputError, match="line 152: a quotation mark is not closed"):
        read_log(edited(tmp_path, lambda text: text.replace("\n6.000000,", '\n"6.000000,')))


def test_a_heading_may_have_its_unit_on_a_second_line(tmp_path):
    assert_is_clean(read_log(edited(tmp_path, lambda text: text.replace("vx", '"vx\n(m/s)"'))))
