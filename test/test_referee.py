"""The referee, shown a car that is moved by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsai_sim.race.referee import Referee
from fsai_sim.race.status import Phase
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu import State
from helpers import eufs_file, race_of, stadium


class Puppet:
    """Distances are of the nose, from the first timing line."""

    def __init__(self, **settings):
        race = race_of(**settings)
        self.track, self.referee, self.tick = race.track, Referee(race), 0
        self.lap = self.track.lane.length_m
        self.distance = self.track.start_station + 2.251 - self.track.timing_stations[0]

    def show(self, pose, state=State.DRIVING):
        self.tick += 1
        return self.referee.observe(CarState(self.tick, *pose, vcu_state=state))

    def go(self, distance, side=0.0, speed=10.0):
        steps = max(round(abs(distance - self.distance) / speed * 100), 1)
        way, self.distance = np.linspace(self.distance, distance, steps + 1)[1:], distance
        for nose in way:
            self.pose = self.track.lane.pose_at(self.track.timing_stations[0] + nose)
            self.pose = self.pose.compose(Pose(-2.251, side, 0.0))
            status = self.show(self.pose)
        return status

    def stop(self):
        return self.show(self.pose, State.FINISHED)


def test_laps_are_timed_between_ticks_and_the_car_must_then_stop():
    car = Puppet(mission="trackdrive", laps=2)
    status = car.go(2 * car.lap + 20)
    assert status.lap_times_s == pytest.approx([car.lap / 10] * 2, abs=0.006)
    assert (status.phase, status.lap, status.penalty_s) == (Phase.STOPPING, 2, 0)
    assert car.stop().phase is Phase.FINISHED


def test_an_emergency_stop_is_followed_to_the_halt():
    car = Puppet()
    car.go(10)
    braking = CarState(car.tick + 1, *car.pose, vx=5e-4, vcu_state=State.EMERGENCY_BRAKE)
    assert car.referee.observe(braking).phase is Phase.RACING
    assert car.referee.observe(braking._replace(tick=car.tick + 2, vx=0.0)).phase is Phase.DNF


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=8))
def test_rocking_over_the_line_is_no_lap(distances):
    car = Puppet(track="random:1")
    assert [car.go(distance).lap_times_s for distance in distances] == [()] * len(distances)


def test_the_wrong_way_is_no_lap(oval):
    car = Puppet(track=oval, rules__lost_m=1000, rules__stuck_s=1000)
    car.go(2)
    car.go(-2 * car.lap)
    assert car.go(5).lap_times_s == ()
    assert Puppet(track=oval).go(-30).reason == "lost"


def test_passing_the_line_on_a_neighbouring_lane_is_no_lap(tmp_path):
    path = eufs_file(tmp_path / "narrow.csv", *stadium(straight=60, radius=2.0))
    car = Puppet(track=path)
    assert car.go(car.lap - 1).lap_times_s == ()
    cheat = Puppet(track=path, rules__lost_m=1000)
    cheat.go(5)
    for x in [*np.arange(10, -10, -0.1), *np.arange(-10, 12, 0.1)]:
        status = cheat.show(Pose(x, 4.0, 0.0))
    assert (status.lap_times_s, status.off_course) == ((), 1)


@pytest.mark.parametrize(("side", "hit"), [(0.91, 0), (0.93, 1)])
def test_a_cone_is_hit_when_the_body_touches_its_circle(oval, side, hit):
    assert (
        len(Puppet(track=oval).show(Pose(0.2, side * 1.0, 0.0)).hit_cones) == hit
    )  # 1.75 - 0.715 - 0.114


def test_a_cone_counts_once_however_often_it_is_hit(tmp_path):
    path = eufs_file(tmp_path / "littered.csv", *stadium(), ["car_start,0,0,0", "unknown,12,0,0"])
    car = Puppet(track=path, mission="trackdrive")
    for _ in range(200):
        first = car.go(5)
    assert len(first.hit_cones) == 1
    assert car.go(car.lap + 8).hit_cones.count(first.hit_cones[0]) == 1
    assert car.referee.status.penalty_s == 2 * len(car.referee.status.hit_cones)


@pytest.mark.parametrize(("side", "off_course"), [(2.3, 0), (2.4, 1)])
def test_off_course_is_all_four_wheels(oval, side, off_course):
    car = Puppet(track=oval)
    status = car.go(3, side)
    assert status.off_course == off_course
    assert status.penalty_s == 2 * len(status.hit_cones) + 10 * off_course


@pytest.mark.parametrize("event", ["acceleration", "skidpad"])
def test_off_course_ends_an_event(event):
    assert Puppet(track=event).go(10, side=3).reason == "off_course"


def test_the_skidpad_must_be_driven_to_the_right_first():
    car = Puppet(track="skidpad")
    car.go(0)
    for angle in np.arange(0, 1.5, 0.01):
        status = car.show(Pose(9.125 * np.sin(angle), 9.125 * (1 - np.cos(angle)), angle))
    assert status.reason == "off_course"


@pytest.mark.parametrize(
    ("mission", "within"),
    [("acceleration", 100), ("skidpad", 25), ("autocross", 30), ("trackdrive", 30)],
)
def test_the_stopping_distance(mission, within):
    car = Puppet(mission=mission, laps=1 if mission == "trackdrive" else None)
    assert car.go(car.track.length_m + within - 0.2, speed=30).phase is Phase.STOPPING
    status = car.go(car.track.length_m + within + 0.2)
    assert car.referee.unsafe_stop
    assert (status.phase, status.reason) == (
        (Phase.FINISHED, "") if mission == "trackdrive" else (Phase.DNF, "unsafe_stop")
    )


def test_a_stop_counts_only_on_the_lane_and_in_time():
    beside, late = Puppet(), Puppet()
    beside.go(beside.lap + 5)
    beside.go(beside.lap + 10, side=4)
    assert beside.stop().reason == "unsafe_stop"
    late.go(late.lap + 5)  # half a second
    assert {late.show(late.pose).phase for _ in range(2940)} == {Phase.STOPPING}
    assert [late.show(late.pose) for _ in range(20)][-1].reason == "unsafe_stop"


def test_time_out_and_an_early_finish():
    assert Puppet(rules__timeout_s=3).go(40).reason == "timeout"
    car = Puppet()
    car.go(40)
    assert car.stop().reason == "finished_early"
