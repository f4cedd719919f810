"""The referee, shown a car that is moved by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path as Polygon

from fsai_sim.sim.referee.referee import Referee
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.result import result_of, total_of
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.geometry import Pose, distances_along, interpolate_rows
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State
from helpers import eufs_file, race_of, stadium


class Puppet:
    """Distances are of the nose, from the first timing line."""

    def __init__(self, **settings):
        race = self.race = race_of(**settings)
        self.track, self.referee, self.tick = race.track, Referee(race), 0
        self._log = TickLog(0)
        self.lap = self.track.lane.length_m
        self.distance = self.track.start_station + 2.251 - self.track.timing_stations[0]

    def show(self, pose, state=State.DRIVING):
        self.tick += 1
        return self.observe(CarState(self.tick, *pose, vcu_state=state))

    def observe(self, car):
        self.referee.judge(self._log, self._log.append(car))
        return self.referee.status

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
    assert car.observe(braking).phase is Phase.RACING
    assert car.observe(braking._replace(tick=car.tick + 2, vx=0.0)).phase is Phase.DNF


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


def drive_through(car, points, speed):
    """The middle of the car follows the points at one speed, and then stops. Gives the total."""
    known = distances_along(points)
    way = interpolate_rows(np.arange(0, known[-1], speed / 100), known, points)
    headings = np.arctan2(*np.gradient(way, axis=0).T[::-1])
    for (x, y), yaw in zip(way.tolist(), headings.tolist(), strict=True):
        car.pose = Pose(x, y, yaw).ahead(-0.765)
        if car.show(car.pose).is_over:
            break
    return total_of(car.stop(), False) or np.inf


def centre_line(car, laps=1):
    first = car.track.start_station + 0.765
    return car.track.lane.points_at(first + np.arange(0, laps * car.lap + 15, 0.25))


@settings(max_examples=60)
@given(
    st.sampled_from(["random:2", "competition:1", "competition:3", "competition:8"]),
    st.floats(0.03, 0.95),
    st.floats(4, 70),
    st.sampled_from(["chord", "chord", "inside", "back and forth", "loiter"]),
    st.sampled_from([1.5, 4.0, 9.0, 25.0]),
)
def test_leaving_the_lane_reversing_and_loitering_never_pay(track, where, length_m, kind, speed):
    car = Puppet(track=track)
    line = centre_line(car)
    first = int(where * len(line))
    last = min(first + int(4 * length_m), len(line) - 30)
    part = line[first : max(last, first + 8)]
    if kind == "chord":
        detour = np.linspace(part[0], part[-1], len(part))
    elif kind == "inside":
        detour = (part + np.linspace(part[0], part[-1], len(part))) / 2
    elif kind == "back and forth":
        detour = np.vstack([part, part[-2::-1], part[1:]])
    else:
        detour = np.vstack([*[part[:3], part[1:2]] * 20, part])
    is_on_the_lane = np.logical_xor(
        *(Polygon(row).contains_points(detour) for row in car.track.lane.rows())
    )
    total = drive_through(car, np.vstack([line[:first], detour, line[first + len(part) :]]), speed)
    status = car.referee.status
    # A better line within the cones is fair, and so is one that pays for the cones that it hits.
    if (
        status.off_course
        or kind in ("back and forth", "loiter")
        or not (is_on_the_lane.all() or status.hit_cones)
    ):
        assert total > car.lap / speed - 0.02


def test_laps_of_the_infield_do_not_count(oval):
    car = Puppet(track=oval, mission="trackdrive")
    line = centre_line(car, 10)
    middle = line.mean(axis=0)
    infield = middle + (line[60:-80] - middle) * (0.8, 0.45)
    assert drive_through(car, np.vstack([line[:40], infield, line[-60:]]), 10) == np.inf
    assert (car.referee.status.reason, car.referee.status.lap_times_s) == ("short_cut", ())


def test_a_lap_of_many_short_excursions_does_not_count(oval):
    car = Puppet(track=oval)
    for start in range(0, 100, 20):
        car.go(start + 15, side=-3)
        status = car.go(start + 20)
    assert status.reason == "short_cut"


def test_running_wide_and_rejoining_costs_its_penalty_and_no_more():
    car = Puppet(track="competition:1")
    car.go(50)
    car.go(75, side=-4.5)
    car.go(car.lap + 5)
    assert (car.stop().phase, car.referee.status.off_course) == (Phase.FINISHED, 1)


def test_waiting_inside_a_corner_is_no_short_cut(oval):
    car = Puppet(track=oval)
    car.go(12)
    car.go(13, side=2.2)
    car.go(22, side=3.5)
    statuses = [car.show(car.pose) for _ in range(1400)]
    car.go(car.lap + 5)
    assert {each.phase for each in statuses} == {Phase.RACING}
    assert (car.stop().phase, car.referee.status.off_course) == (Phase.FINISHED, 1)


def test_backing_up_for_a_flying_start_is_timed():
    car = Puppet(track="acceleration")
    car.go(-0.31)
    car.go(-8.3, speed=2)
    assert car.go(80).lap_times_s == pytest.approx([7.7 / 2 + 83.3 / 10], abs=0.03)


@pytest.mark.parametrize(("mission", "distance_m"), [("acceleration", 75), ("skidpad", 56.9)])
@pytest.mark.parametrize(("run_s", "points"), [(24.8, 3.5), (25.2, 0)])
def test_a_run_of_more_than_25_s_scores_nothing(mission, distance_m, run_s, points):
    car = Puppet(mission=mission)
    car.go(car.track.length_m + 1, speed=distance_m / run_s)
    car.stop()
    result = result_of(car.race, car.referee, 0, [])
    assert (result.total_s, result.points) == (pytest.approx(run_s, abs=0.1), points)
    assert ("scores nothing" in result.summary()) == (not points)


@pytest.mark.parametrize(("side_m", "least_m"), [(0.5, 0.421), (1.2, 0)])
def test_the_least_clearance_has_its_time_and_place(tmp_path, side_m, least_m):
    """The rows are 1.75 m from the middle, the body is 1.43 m wide, and a cone 0.228 m."""
    car = Puppet(track=str(eufs_file(tmp_path / "oval.csv", *stadium(80))))
    car.go(10)
    assert car.referee.clearance.least_m == pytest.approx(0.921, abs=0.02)
    before = car.referee.status
    after = car.go(14, side=side_m)
    car.go(20)
    clearance = result_of(car.race, car.referee, 0, []).clearance
    assert clearance.least_m == pytest.approx(least_m, abs=0.02)
    assert (clearance.least_m == 0) == bool(after.hit_cones)
    assert before.tick < 100 * clearance.time_s <= after.tick
    assert before.progress_m < clearance.progress_m <= after.progress_m + 0.01
    assert clearance.y == pytest.approx(side_m, abs=0.02)
