"""drive.launch.py, against a car that is not our simulation, and against our own CAN bus."""

import json
import math
import re
import signal
import time
from pathlib import Path

import pytest
from bicycle_car import HALF_LANE_M, RADIUS_M
from std_msgs.msg import String

from browser import chromium, needs_chromium, visiting
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.nodes.interfaces import topics
from helpers import fsai

CAR = Path(__file__).with_name("bicycle_car.py")
CAR_ODOMETRY = topics.Topic("/car/odom", topics.ODOMETRY.type, topics.ANY_SENDER)
# On a busy test machine, a late message is no fault of the product's.
RELAXED = {"step_timeout_s": 1, "odom_timeout_s": 1, "cones_timeout_s": 1, "resume_within_s": 1}


class Drive:
    def __init__(self, ros, **arguments):
        self.ros, self._statuses = ros, ros.watch(topics.Topic("/drive/status", String))
        self.odometry, self._mute = (
            ros.watch(CAR_ODOMETRY),
            ros.node.create_publisher(String, "/car/mute", 1),
        )
        given = {"out": "drive", "rviz": False, "live": False, **RELAXED, **arguments}
        pairs = (f"{key}:={value}" for key, value in given.items())
        self.launch = ros.start("drive", "-m", "fsai_sim", "launch", "drive", *pairs)

    @property
    def status(self):
        return json.loads(self._statuses[-1].data)["body"] if self._statuses else {}

    @property
    def speed(self):
        return self.odometry[-1].twist.twist.linear.x if self.odometry else 0.0

    @property
    def top_speed(self):
        return max(message.twist.twist.linear.x for message in self.odometry)

    def until(self, **status):
        self.ros.until(lambda: status.items() <= self.status.items() or self.launch.popen.poll())
        assert status.items() <= self.status.items()

    def go(self):
        self.ros.until(
            lambda: self.status.get("why_not_go") == "" and self.ros.call("/drive/go").success
        )
        self.ros.until(lambda: self.speed > 2)

    def mute(self, name):
        self.ros.until(self._mute.get_subscription_count)
        self._mute.publish(String(data=name))

    def wait(self, seconds):
        until = time.monotonic() + seconds
        self.ros.until(lambda: time.monotonic() > until)


def test_a_car_waits_for_go_stops_without_cones_and_finishes_its_lap(ros):
    commands, drive = ros.watch(topics.ACKERMANN), Drive(ros, cones="/lidar/cones")
    ros.until(lambda: "/lidar/cones" in drive.status.get("why_not_go", ""))
    refusal = ros.call("/drive/go")
    assert not refusal.success
    assert "cones:=/lidar/cones does not fit: there is no such topic" in refusal.message

    ros.start("car", CAR)
    drive.until(state="waiting", why_not_go="")
    drive.wait(0.3)
    assert commands
    assert {command.drive.speed for command in commands} == {0.0} == {drive.top_speed}
    drive.go()

    drive.mute("cones")
    drive.until(state="stopped")
    assert "stale cones" in ros.call("/drive/go").message
    drive.mute("nothing")
    drive.until(state="stopped", why_not_go="")
    drive.wait(0.5)
    assert drive.speed < 0.05
    drive.go()

    assert drive.launch.wait() == 0
    places = [message.pose.pose.position for message in drive.odometry]
    assert (
        max(abs(math.hypot(at.x, at.y - RADIUS_M) - RADIUS_M) for at in places) < HALF_LANE_M - 0.8
    )
    assert min(at.x for at in places) < 1 - RADIUS_M  # it went round
    assert 5 < places[-1].x < RADIUS_M + 1  # and stands past the line
    assert drive.speed < 0.05
    assert 4.5 < drive.top_speed <= 5.0

    folder = drive.launch.folder
    assert Bag(folder).topics() == {"lidar/cones", "car/odom", "tf_static", "cmd", "drive/status"}
    states = [
        change["state"] for change in json.loads((folder / "guard.json").read_text())["changes"]
    ]
    assert (states[0], states[-1], states.count("stopped")) == ("waiting", "finished", 1)
    assert json.loads((folder / "result.json").read_text())["scores"]["driven_m"] > 70


@pytest.mark.parametrize("tracker", ["HoldsTheGil", pytest.param("Dies", marks=pytest.mark.slow)])
def test_the_car_brakes_without_the_stack_s_process(ros, tracker):
    ros.start("car", CAR)
    drive = Drive(
        ros, tracker=f"graph.failing_stages:{tracker}", output="command", record=False, max_speed=3
    )
    drive.go()
    ros.until(lambda: drive.speed == 0 and drive.status["reason"])
    assert re.match("the stack( is late|'s process has ended)", drive.status["reason"])
    assert not ros.call("/drive/go").success
    if stack := drive.launch.children().get("drive_stack"):
        stack.kill()  # to save the launcher's wait
    assert drive.launch.interrupt() == 1


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTSTP, signal.SIGKILL])
def test_the_car_brakes_when_the_launch_is_ended(ros, ending):
    ros.start("car", CAR)
    drive = Drive(ros, output="command")
    drive.go()
    ros.until(lambda: drive.speed > 4.6)
    drive.launch.popen.send_signal(ending)
    ros.until(lambda: drive.speed == 0)
    assert drive.top_speed <= 5.0
    ros.until((drive.launch.folder / "bag/metadata.yaml").exists)
    if ending == signal.SIGINT:
        assert drive.launch.wait() == 1
        assert "did not finish: the launch was ended" in drive.launch.output
        for command in (["report", "drive"], ["replay", "drive"], ["map", "drive", "--out", "map"]):
            assert fsai(*command, cwd=ros.folder).returncode in (0, 1)


@pytest.mark.slow
def test_the_car_brakes_while_a_bag_s_clock_stands(ros):
    ros.start("car", CAR, "clock")
    commands, drive = ros.watch(topics.ACKERMANN), Drive(ros, use_sim_time=True, controller="mpc")
    drive.go()
    assert 100 < commands[-1].header.stamp.sec < 1000
    drive.mute("clock")
    drive.until(state="stopped", reason="the clock stands")
    assert commands[-1].drive.speed == 0
    drive.mute("nothing")
    ros.until(lambda: drive.speed < 0.05)
    drive.go()
    assert drive.launch.wait() == 0


@pytest.mark.slow
@needs_chromium
def test_the_page_gives_go_and_the_emergency_stop(ros):
    ros.start("car", CAR)
    drive = Drive(ros, live=True, controller="mpc")
    address = ros.until(lambda: re.search(r"live view: (\S+)", drive.launch.output))[1]
    with chromium() as browser, visiting(browser, address) as page:
        page.click("[data-action=go]")
        ros.until(lambda: drive.odometry and drive.odometry[-1].pose.pose.position.y > RADIUS_M)
        page.screenshot(path=ros.folder / "page.png")
        page.click("[data-action=stop]")
        page.wait_for_selector("text=the emergency stop was asked for")
        ros.until(lambda: drive.speed < 0.05)
        assert page.is_disabled("[data-action=go]")


@pytest.mark.slow
@pytest.mark.parametrize("mission", ["acceleration", "autocross", "skidpad", "demo"])
def test_it_takes_the_mission_and_go_from_our_own_vcu(ros, mission):
    pytest.importorskip("cantools")
    states, drive = ros.watch(topics.STATE), Drive(ros, output="can", use_sim_time=True)
    race = ros.launch(
        mission=mission, interface="can", can__timeout_s=1, live=False, one_process=True
    )
    assert race.wait() == 0
    assert (race.result.command_sources, race.result.cones_hit) == (["can"], 0)
    assert max(state.vx for state in states) <= 5.0
    assert drive.launch.wait() == 0
