"""The stacks drive round what stands in the lane, or stop short of it."""

import numpy as np
import pytest
from obstacle_races import drawn_race, outcome_of

from fsai_sim.race.runner import run_race
from fsai_sim.stack.obstacles.avoidance import Avoidance
from fsai_sim.stack.obstacles.detour import TIGHT_M, Frame, Posts, curvatures_of, plan_detour
from fsai_sim.stack.obstacles.finder import Obstacle
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.parameters import outline_of
from helpers import SHARED, needs_shared, race_of, result_of

STACKS = pytest.mark.parametrize("controller", ["lookahead", "mpc"])
SHORT_LAP = {"track": "competition:1", "conditions": "race_day", "vcu__ready_s": 2}
WALL = {"obstacle": {"along_m": 20, "size_m": 3}}


@pytest.mark.parametrize("side", [1.0, -1.0])
def test_a_detour_clears_a_post_on_the_side_asked_and_rejoins(side):
    body = outline_of(race_of().actual_vehicle.body)
    frame = Frame(np.arange(0, 30, 0.5) + 0j, 0.5)
    post = Posts(np.array([15 + 0j]), np.array([0.3]), np.array([side]), np.array([30]))
    detour = plan_detour(frame, body, post, np.zeros(60), slice(3, 57), np.full(60, 0.1))
    assert -side * detour.offsets[30] > body.half_width + 0.3 + TIGHT_M
    assert abs(curvatures_of(detour.points)).max() < 0.1
    assert not detour.offsets[[0, 2, 57, 59]].any()


@STACKS
def test_it_drives_round_an_obstacle_that_leaves_room(controller):
    events = [{"obstacle": {"along_m": 20, "left_m": 0.7}}]
    assert result_of(**SHORT_LAP, controller=controller, events=events).is_clean


def test_with_the_avoidance_off_it_drives_into_the_obstacle():
    assert result_of(**SHORT_LAP, events=[WALL], tuning__avoid_obstacles=False).cones_hit


@STACKS
def test_it_stops_short_of_what_fills_the_lane_and_says_why(controller):
    result = result_of(**SHORT_LAP, controller=controller, events=[WALL])
    assert (result.reason, result.cones_hit, result.off_course) == ("no_lane", 0, 0)
    assert "an obstacle or a fallen cone blocks it" in result.error


def test_it_drives_on_once_the_lane_is_cleared():
    race = race_of(**SHORT_LAP, events=[{**WALL, "for_s": 9}], tuning__give_up_s=10)
    cleared, usual = run_race(race), result_of(**SHORT_LAP)
    assert cleared.is_clean
    assert cleared.lap_times_s[0] > usual.lap_times_s[0] + 3


@pytest.mark.parametrize(
    "fast_approach", [{"track": "competition:2", "map": "known"}, {"mission": "acceleration"}]
)
def test_too_fast_to_stop_or_swerve_it_hits_only_the_obstacle(fast_approach):
    result = result_of(conditions="race_day", scenario="obstacle", **fast_approach)
    assert result.cones_hit <= 1
    assert not result.off_course


@pytest.mark.parametrize(
    ("scenario", "seed"), [("obstacle", 1), ("obstacle", 3), ("cone_in_lane", 1)]
)
def test_it_does_not_hit_what_it_sees_late_or_seldom(scenario, seed):
    result = result_of(conditions="race_day", controller="mpc", scenario=scenario, seed=seed)
    assert (result.cones_hit, result.off_course) == (0, 0)


@pytest.mark.parametrize(("scenario", "reason"), [("obstacle", "no_lane"), ("cone_in_lane", None)])
def test_on_the_skidpad_it_stops_or_passes(scenario, reason):
    result = result_of(conditions="race_day", mission="skidpad", scenario=scenario)
    assert (result.reason, result.cones_hit, result.off_course) == (reason, 0, 0)


@pytest.mark.parametrize(
    "race",
    [
        {**SHORT_LAP, "sensors__cones__false_per_frame": 2},
        {"conditions": "race_day", "mission": "skidpad"},
        pytest.param(
            {"conditions": "race_day", "track": str(SHARED / "pacsim/FSS19.yaml"), "seed": 6},
            marks=needs_shared,
        ),
    ],
    ids=["false cones", "rows that cross", "a cone that its row misses"],
)
def test_a_clear_lane_leaves_the_path_alone(monkeypatch, race):
    step, is_active = Avoidance.step, []

    def watched(self, *inputs):
        trajectory = step(self, *inputs)
        is_active.append(self.is_active)
        return trajectory

    monkeypatch.setattr(Avoidance, "step", watched)
    assert result_of(**race).status == "finished"
    assert is_active
    assert not any(is_active)


@pytest.mark.slow
@STACKS
@pytest.mark.parametrize("scenario", ["obstacle", "cone_in_lane", "next_door"])
def test_the_bundled_scenarios_end_clean_or_in_a_safe_stop(controller, scenario):
    result = result_of(**SHORT_LAP, controller=controller, scenario=scenario)
    assert (result.cones_hit, result.off_course) == (0, 0)
    assert result.is_clean or result.reason == "no_lane"


@pytest.mark.slow
def test_it_drives_round_what_appears_on_a_lap_that_it_has_mapped():
    assert outcome_of(drawn_race("mpc, from lap 2", 1001))[0] == "passed"


@needs_shared
def test_it_drives_on_when_what_it_stopped_for_is_never_confirmed():
    race = {"track": str(SHARED / "pacsim/FSS19.yaml"), "seed": 20, "actual__tyre__D": 0.8}
    assert result_of(**race, conditions="race_day", mission="trackdrive", laps=3).is_finished


def test_it_swerves_for_what_it_cannot_stop_for_if_it_can_slow_down():
    assert outcome_of(drawn_race("lookahead", 1034))[0] == "passed"


def test_a_cone_that_proves_to_be_of_an_edge_is_no_obstacle():
    cone = Obstacle(np.zeros(2), 0.6, sightings=3)
    cone.votes[Colour.BLUE] = 1
    assert cone.colour == Colour.BLUE
    assert cone.is_sure(np.zeros((0, 2)), is_lap_known=True)
    cone.is_in_edge = True
    assert not cone.is_sure(np.zeros((0, 2)), is_lap_known=True)
