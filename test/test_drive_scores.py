"""The verdicts that need no truth, on made-up SLAMs whose faults are known."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.scoring.drive.checks import checks_of
from fsai_sim.scoring.drive.matching import located
from fsai_sim.scoring.drive.plans import PlanScorer
from fsai_sim.scoring.drive.score_types import DriveScores, Stretch
from fsai_sim.scoring.drive.slam import SlamScorer
from fsai_sim.scoring.drive.step_times import StepTimes
from fsai_sim.scoring.drive.tallies import Histogram, SpellLog
from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.cones import Cones

RADIUS_M, STEP_M, PERIOD_S = 30.0, 1.5, 0.2
LAP_M = math.tau * RADIUS_M
_rng = np.random.default_rng(0)
ANGLES = np.sort(np.linspace(0, math.tau, 130, endpoint=False) + _rng.uniform(0, 0.04, 130))
_radii = RADIUS_M + np.resize([2.0, -2.0], 130) + _rng.uniform(-0.6, 0.6, 130)
CONES = _radii[:, None] * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def scores_of(slam, laps=1.8, is_lost=lambda time_s: False, leaves_at_m=math.inf):
    """`slam` gives the error of the pose, and the map, from the distance and what is in sight."""
    briefing = SimpleNamespace(period_s=PERIOD_S, sensors=load_sensors())
    scorer, times = SlamScorer(briefing), StepTimes(PERIOD_S)
    for step in range(int(laps * LAP_M / STEP_M)):
        driven_m, time_s = step * STEP_M, step * PERIOD_S
        angle = min(driven_m, leaves_at_m) / RADIUS_M
        pose = Pose(RADIUS_M * math.cos(angle), RADIUS_M * math.sin(angle), angle + math.pi / 2)
        pose = pose.ahead(max(driven_m - leaves_at_m, 0))
        local = pose.to_local(CONES)
        in_sight = (lengths(local) < 18) & (local[:, 0] > 0)
        error, cones = slam(driven_m, in_sight)
        seen = local[in_sight]
        if driven_m > leaves_at_m + 15:  # a lane that the first lap did not see
            seen = np.array([(x, y) for x in (3.0, 6.0, 9.0) for y in (-2.0, 2.0)])
            cones = np.vstack([cones, pose.to_parent(seen)])
        frame = DetectedCones(20 * step, seen, None, None)
        odometry = Odometry(pose, STEP_M / PERIOD_S, 0.0, 0.0)
        estimated = odometry._replace(pose=pose._replace(x=pose.x + error[0], y=pose.y + error[1]))
        mapped = Cones(cones, np.zeros(len(cones), np.uint8))
        observation = SimpleNamespace(time_s=time_s, odometry=odometry, cones=frame)
        scorer.note(observation, Estimate(estimated, mapped, is_lost=is_lost(time_s)), driven_m)
        times.note(frame.tick, {}, 0.001)
    return DriveScores(driven_m, scorer.scores(), scorer.loop.scores(), None, times.scores())


def verdicts(scores):
    return {check.name: check.verdict for check in checks_of(scores)}


def drifting(a_lap_m, closes_at_m=math.inf, forgets=False):
    """It draws the cones in sight anew, from where it believes the car to be."""
    cones = np.full_like(CONES, np.nan)

    def slam(driven_m, in_sight):
        if driven_m >= closes_at_m:
            return (0, 0), CONES
        error = a_lap_m * driven_m / LAP_M * np.array([0.8, 0.6])
        cones[in_sight] = CONES[in_sight] + error
        return error, cones[in_sight if forgets else ~np.isnan(cones[:, 0])]

    return slam


def test_a_slam_without_error_passes():
    scores = scores_of(drifting(0))
    assert verdicts(scores) == {"detections": "passed", "loop": "passed"}
    assert (scores.map.explained, scores.loop.on_first_map, scores.loop.gap_m) == (1, 1, 0)


@pytest.mark.parametrize("drift_m", [1.0, 4.0, 12.0])
def test_one_that_redraws_its_map_explains_every_detection_and_fails(drift_m):
    scores = scores_of(drifting(drift_m))
    assert verdicts(scores) == {"detections": "passed", "loop": "failed"}
    assert scores.map.explained == 1
    assert scores.loop.gap_m == pytest.approx(drift_m, rel=0.05)
    assert scores.loop.odometry_gap_m < 0.05 * drift_m


@pytest.mark.parametrize("closes_at_m", [LAP_M - 10, LAP_M + 12])
def test_one_that_closes_its_loop_passes_though_its_first_path_had_drifted(closes_at_m):
    scores = scores_of(drifting(5.0, closes_at_m))
    assert verdicts(scores)["loop"] == "passed"
    assert scores.loop.from_first_path_m.worst < 0.5


def test_one_that_jumps_off_its_map_in_the_second_lap_fails():
    def slam(driven_m, _):
        error = np.array([0.0, 70.0 * (driven_m > 1.4 * LAP_M)])
        return error, CONES + error

    scores = scores_of(slam)
    assert (verdicts(scores)["loop"], scores.loop.elsewhere_m) == ("failed", 0)


def test_evenly_spaced_cones_do_not_tell_where_along_them_the_car_is():
    """The nearest of those in sight are not known, so all would fit 6 m further on."""
    seen = np.array([(x, y) for x in (3.0, 5, 9, 11, 15, 17) for y in (-2.0, 2.0)])
    assert located(Pose(0, 0, 0), seen, seen + np.array([6.0, 0]), 20) is None


def test_the_way_to_the_pits_is_not_judged():
    scores = scores_of(drifting(0), laps=2, leaves_at_m=1.5 * LAP_M)
    assert verdicts(scores)["loop"] == "passed"
    assert scores.loop.elsewhere_m == pytest.approx(LAP_M / 2 - 16, abs=4)


def test_one_that_never_comes_back_to_its_path_fails():
    scores = scores_of(drifting(80.0), laps=2)
    assert (scores.loop.came_round_s, verdicts(scores)["loop"]) == (None, "failed")


@pytest.mark.parametrize(("forgets", "laps"), [(False, 0.8), (False, 1.1), (True, 1.5)])
def test_a_loop_that_cannot_be_judged_is_not_known(forgets, laps):
    assert verdicts(scores_of(drifting(0, forgets=forgets), laps))["loop"] == "not_known"


def test_a_map_of_heaped_cones_fails():
    heaped = np.vstack([CONES, CONES + 0.2])
    assert verdicts(scores_of(lambda *_: ((0, 0), heaped), 0.3))["detections"] == "failed"


def test_a_slam_that_says_it_is_lost_fails_with_the_times():
    scores = scores_of(drifting(0), 0.3, is_lost=lambda time_s: 1.9 < time_s < 2.9)
    assert (scores.map.lost.first, verdicts(scores)["lost"]) == ([Stretch(2.0, 3.0)], "failed")


@pytest.mark.parametrize(("left_m", "length_m", "followed"), [(1, 20, 1), (3, 20, 0), (0, 2, 0)])
def test_a_plan_is_followed_if_it_passes_near_to_where_the_car_went(left_m, length_m, followed):
    scorer, path = PlanScorer(), np.array([[0.0, left_m], [length_m, left_m]])
    for driven_m in range(30):
        pose = Pose(0.0, driven_m, math.pi / 2)
        scorer.note_pose(driven_m, pose)
        scorer.note_plan(driven_m, pose, path)
    assert (scorer.scores().plans, scorer.scores().followed) == (24, followed)


def test_step_times_are_of_the_steps_with_a_frame_but_any_can_be_the_worst():
    times = StepTimes(0.02)
    for step in range(100):
        seconds = 0.5 if step == 51 else 0.0 if step % 5 else 0.15
        times.note(step // 5 * 10, {"slam": seconds}, seconds)
    scores = times.scores()
    assert scores.step_ms["slam"].median == pytest.approx(150, rel=0.01)
    assert (scores.step_ms["slam"].worst, scores.frame_period_ms) == (500, 100)
    assert verdicts(DriveScores(0, None, None, None, scores))["time"] == "failed"


def test_tallies_are_near_the_exact_figures_and_bounded():
    values, histogram, log = np.random.default_rng(1).lognormal(size=5000), Histogram(), SpellLog()
    for time_s, value in enumerate(values):
        histogram.add(value)
        log.add(time_s, 0.1)
    spread, spells = histogram.spread(), log.spells()
    assert [spread.median, spread.p99] == pytest.approx(np.percentile(values, [50, 99]), rel=0.015)
    assert (spells.count, spells.total_s, len(spells.first)) == (5000, 500, 100)
