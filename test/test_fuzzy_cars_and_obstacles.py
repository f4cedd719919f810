"""The fuzzy driver in other cars, and with something in the lane."""

import pytest

from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from helpers import race_of, read_telemetry, result_of

LIGHT_AND_STRONG = {
    "mass_kg": 190,
    "yaw_inertia_kgm2": 100,
    "tyre": {"D": 1.6},
    "steering": {"max_deg": 28, "rate_rad_per_s": 2},
    "drive": {"axle_torque_nm": 400, "torque_caps": []},
    "brakes": {"deceleration_mps2": 24},
}
CARS = pytest.mark.parametrize("car", [{}, LIGHT_AND_STRONG], ids=["ads_dv", "strong"])
CONDITIONS = pytest.mark.parametrize("conditions", ["ideal", "race_day"])


def test_with_twice_the_grip_it_laps_about_root_two_times_as_fast():
    usual, strong = (
        result_of(controller="fuzzy", track="competition:1", vehicle=car)
        for car in ({}, LIGHT_AND_STRONG)
    )
    assert usual.is_clean
    assert strong.is_clean
    assert usual.lap_times_s[0] / strong.lap_times_s[0] == pytest.approx(2**0.5, rel=0.1)


@CARS
@CONDITIONS
@pytest.mark.parametrize(
    "event",
    [
        {"obstacle": {"along_m": 30, "left_m": 0.85}},
        {"cone": {"along_m": 30, "left_m": -0.7, "colour": "blue"}},
    ],
    ids=["obstacle", "cone"],
)
def test_it_drives_round_what_leaves_room(car, conditions, event):
    settings = {"vehicle": car, "conditions": conditions, "events": [event]}
    assert result_of(controller="fuzzy", track="competition:2", **settings).is_clean


@CARS
@CONDITIONS
def test_it_stops_short_of_what_leaves_none(tmp_path, car, conditions):
    event = {"obstacle": {"along_m": 40, "size_m": 0.8}}
    settings = {"vehicle": car, "conditions": conditions, "events": [event], "rules__stuck_s": 6}
    race = race_of(controller="fuzzy", track="competition:0", **settings)
    result = run_race(race, RunFolder.create(race, tmp_path))
    assert (result.reason, result.cones_hit, result.off_course) == ("stuck", 0, 0)
    assert 32 < read_telemetry(tmp_path)["progress"][-1] < 39.6
