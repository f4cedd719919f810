"""Why the car stands: from a snapshot of the graph, and in the words of a DNF."""

import re

import pytest

from fsai_sim.controllers import Command
from fsai_sim.race.config import load_config
from fsai_sim.race.standstill.advice import advise
from fsai_sim.race.standstill.snapshot import Endpoint, Side, Snapshot
from fsai_sim.sim import Simulation
from fsai_sim.vehicle.mission_request import MissionRequest
from helpers import race_of

DRIVE, ODOM = "ackermann_msgs/msg/AckermannDriveStamped", "nav_msgs/msg/Odometry"
CLOUD, FIX = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/NavSatFix"
CLOCK, TRIGGER, BOOL = "rosgraph_msgs/msg/Clock", "std_srvs/srv/Trigger", "std_msgs/msg/Bool"


def their(name, kind, node="/pilot", **qos):
    return Endpoint(node, name, kind, **qos)


CMD, HEARS = their("/cmd", DRIVE), their("/odom", ODOM)


def advice_for(publishers=(CMD,), subscriptions=(), clients=(), commands=False, ns="", **config):
    def our(name, kind, **qos):
        return Endpoint(f"{ns}/simulator", ns + name, kind, **qos)

    inputs = (our("/cmd", DRIVE, is_reliable="interface" in config),)
    outputs = (
        our("/ground_truth/odom", ODOM),
        our("/odom", ODOM),
        our("/clock", CLOCK, is_reliable=False),
        our("/ready", BOOL),
    )
    ours = Side(outputs, inputs, (our("/sim/reset", TRIGGER),))
    theirs = Side(tuple(publishers), tuple(subscriptions), (), tuple(clients))
    settings = load_config(None, [{"controller": "none", **config}])
    return advise(Snapshot(ours, theirs, (inputs,), ns, 7), settings, commands)


@pytest.mark.parametrize(
    ("graph", "ending"),
    [
        ({"publishers": []}, "ROS_DOMAIN_ID=7, on the simulator's ROS distribution"),
        ({"publishers": [], "program": "true"}, "see its output in program.log"),
        ({"publishers": [], "subscriptions": [HEARS]}, f"publishes {DRIVE} on /cmd"),
        ({"publishers": [their("/drive", DRIVE)]}, "-r /drive:=/cmd"),
        (  # the first goes to their own multiplexer
            {
                "publishers": [their("/cmd_raw", DRIVE), their("/out", DRIVE, "/mux")],
                "subscriptions": [their("/cmd_raw", DRIVE, "/mux")],
            },
            "-r /out:=/cmd",
        ),
        ({"publishers": [their("/car/cmd", DRIVE, "/car/pilot")]}, "launch with namespace:=/car"),
        (
            {"publishers": [their("/car/cmd", DRIVE, "/car/pilot")], "subscriptions": [HEARS]},
            "-r /car/cmd:=/cmd",
        ),
        ({"ns": "/red"}, "-r __ns:=/red"),
        ({"publishers": [their("/cmd", "geometry_msgs/msg/Twist")]}, f"takes {DRIVE}: use that"),
        ({"publishers": [their("/cmd_vel", "geometry_msgs/msg/Twist")]}, f"{DRIVE} on /cmd"),
        (
            {"publishers": [their("/cmd", DRIVE, is_reliable=False)], "interface": "eufs"},
            "best effort, so nothing arrives: make it reliable",
        ),
        ({"subscriptions": [their("/clock", CLOCK)]}, "make it best effort"),
        ({"subscriptions": [their("/odom", ODOM, is_latched=True)]}, "make it volatile"),
        ({"subscriptions": [their("/odom", FIX)]}, f"sends {ODOM}: use that"),
        ({"subscriptions": [their("/ground/odometry", ODOM)]}, "-r /ground/odometry:=/odom"),
        ({"subscriptions": [their("/armed_by_us", BOOL)]}, "start the node that does"),
        (
            {"subscriptions": [their("/armed_by_us", BOOL)], "commands": True, "interface": "eufs"},
            "bridge.eufs.command_mode:=velocity",
        ),
        ({"clients": [their("/reset", TRIGGER)]}, "-r /reset:=/sim/reset"),
        ({"clients": [their("/calibrate", TRIGGER)]}, "or do not wait for it"),
        ({"subscriptions": [their("/cones", "eufs_msgs/msg/ConeArray")]}, "interface:=eufs"),
        (
            {"publishers": [their("/c", "fs_msgs/msg/ControlCommand")], "interface": "eufs"},
            "interface:=fsds",
        ),
        (
            {"subscriptions": [their("/rays", "fsai_sim/msg/Rays")], "interface": "eufs"},
            "without interface:=eufs",
        ),
        (
            {"subscriptions": [their("/fsds/lidar/Roof", CLOUD)], "interface": "fsds"},
            "no sensor Roof: launch with bridge.fsds.settings:= and the settings.json that has it",
        ),
        ({"subscriptions": [HEARS]}, "see what it waits for in its own output"),
    ],
)
def test_the_one_thing_to_change(graph, ending):
    advice = advice_for(**graph)
    assert advice.text.endswith(ending)
    assert not advice.switch_on


def test_types_and_sensors_that_a_stack_feeds_itself_are_no_fault():
    own = [their("/cones", "eufs_msgs/msg/ConeArray"), their("/filtered", CLOUD)]
    assert advice_for([CMD, *own], [HEARS, *own], commands=True) is None


def test_sensors_are_switched_on_only_for_a_stack_that_could_drive_and_if_not_ruled_out():
    wants = [their("/lidar/points", CLOUD), their("/gnss/fix", FIX)]
    assert advice_for(subscriptions=wants).switch_on == ("lidar3d", "gnss")
    assert advice_for([], wants).switch_on == ()
    refused = advice_for(subscriptions=wants[:1], sensors={"lidar3d": {"enabled": False}})
    assert refused.switch_on == ()
    assert refused.text.endswith("launch with sensors.lidar3d.enabled:=true")


@pytest.mark.parametrize(
    "cause",
    [
        {"publishers": [], "subscriptions": [HEARS]},
        {"subscriptions": [their("/ground/odometry", ODOM)]},
        {"subscriptions": [their("/armed_by_us", BOOL)]},
        {"subscriptions": [], "clients": [their("/calibrate", TRIGGER)]},
        {"subscriptions": [], "commands": True},
    ],
)
def test_a_sensor_that_the_user_switched_off_hides_no_other_cause(cause):
    wants = [their("/lidar/points", CLOUD), *cause["subscriptions"]]
    off = {"lidar3d": {"enabled": False}}
    assert advice_for(**{**cause, "subscriptions": wants}, sensors=off) == advice_for(**cause)


def driven_by(command, **settings):
    sim = Simulation(race_of(track="acceleration", rules__stuck_s=2, **settings))
    while not sim.is_over:
        sim.step(command)
    return sim.result


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (Command(0, 0.02), "0.02 is below the rolling resistance: this car needs more than 0.04"),
        (Command(0, 0.5, 1), "Commands came, but the last had a brake of 1."),
        (Command(), "Commands came, but the last had no throttle."),
        (Command(0, 0.05), "Commands came, and it moved at"),
    ],
)
def test_stuck_says_what_the_commands_were(command, words):
    result = driven_by(command)
    assert (result.reason, result.error) == ("stuck", None)
    assert words in result.explanation
    assert f"in 2 s, at {result.sim_s:.1f} s, at the start (x " in result.summary()


def test_lost_has_a_time_and_a_place():
    result = driven_by(Command(0.05, 0.3), rules__acceleration__off_course_s=10, rules__lost_m=4)
    assert result.reason == "lost"
    sentence = r"The car was more than 4 m from the centre line, at \S+ s, \d+ m from the start "
    y = re.fullmatch(sentence + r"\(x \S+, y (\S+)\)\.", result.explanation)[1]
    assert 2 < float(y) < 4  # of the rear axle, while the referee follows the nose


def test_the_ebs_is_placed_where_it_came_on_and_not_where_the_car_stopped():
    sim = Simulation(race_of(track="acceleration"))
    while sim.car.vx < 10:
        sim.step(Command(0, 1))
    then = sim.car
    while not sim.is_over:
        sim.step(Command(), MissionRequest(emergency_stop=True))
    said = re.match(
        r"The controller asked for the EBS, at (\S+) s.*x (\S+),", sim.result.explanation
    )
    assert tuple(map(float, said.groups())) == pytest.approx((then.tick / 100, then.x), abs=0.2)
    assert sim.car.x > then.x + 3
