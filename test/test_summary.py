"""What a race's end says on the terminal, and what its driver is called."""

import pytest
from msgspec.structs import replace

from fsai_sim.inputs.briefing import StageNames
from fsai_sim.inputs.stage_names import BUNDLED_STAGES, driver_name
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race
from fsai_sim.sim.results.score_types import SCORE_NAMES, Scores, SlamScores, TrackerScores
from fsai_sim.sim.results.score_words import score_named
from fsai_sim.stack.registry import STAGES

USUAL = StageNames("simulated", "local_ekf", "centre_line", "lookahead")


@pytest.fixture(scope="module")
def result():
    return run_race(prepare_race(load_config(overrides=[{"conditions": "ideal"}])))


def test_a_summary_is_short_and_has_no_raw_key(result):
    text = result.summary()
    assert len(text.splitlines()) <= 11
    assert max(map(len, text.splitlines())) <= 80
    assert "_" not in text
    assert "exact car model, no wheel slip" in text
    assert f"found {100 * result.scores.detector.recall:.1f} % of the cones in view" in text
    assert "UNUSUAL" not in text
    assert replace(result, status="dnf", reason="no_lane").summary().startswith("DNF (no lane): ")


def test_an_unusual_score_is_marked(result):
    scores = Scores(slam=SlamScores(0.1, false_cones=300), tracker=TrackerScores(0.9))
    assert replace(result, scores=scores, ideal=[]).summary().splitlines()[-3:] == [
        "  SLAM       had a position error of 0.1 m RMS",
        "  SLAM       mapped 300 cones that are not there  (UNUSUAL: up to 80 is usual)",
        "  tracker    strayed from the path by 0.9 m RMS  (UNUSUAL: up to 0.5 m is usual)",
    ]
    for clutter, is_unusual in (100, True), (290, False):
        text = replace(result, scores=scores, clutter=clutter).summary()
        assert ("300 cones that are not there  (UNUSUAL: up to 140" in text) == is_unusual
        assert ("300 cones" in text) == is_unusual
    assert all(score_named(name).heading for name in SCORE_NAMES)


@pytest.mark.parametrize(("slam", "is_told"), [("local_ekf", 0), ("ours:Slam", 0), ("ekf", 1)])
def test_only_a_slam_known_to_keep_its_map_is_charged_with_missing_cones(result, slam, is_told):
    missing = result.scores.slam.missing_cones
    assert missing > 100
    text = replace(result, config=result.config | {"slam": slam}).summary()
    assert text.count(f"lacks {missing:g} cones") == is_told


def test_a_teams_stage_is_in_the_headline(result):
    own = replace(result, config=result.config | {"planner": "ours:Midpoints"})
    assert own.summary().splitlines()[0].endswith(", by planner ours:Midpoints")


@pytest.mark.parametrize(
    ("controller", "stages", "name"),
    [
        ("lookahead", USUAL, "lookahead"),
        ("lookahead", USUAL._replace(slam="a:S", planner="fast"), "SLAM a:S + planner fast"),
        ("lookahead", USUAL._replace(tracker="pure_pursuit"), "tracker pure_pursuit"),
        ("mpc", USUAL._replace(slam="none", tracker="mpc"), "an outside SLAM"),
        ("fuzzy", StageNames("a:Cones"), "fuzzy with detector a:Cones"),
        ("ours:Stack", USUAL, "ours:Stack"),
        ("none", StageNames(), "an outside controller"),
    ],
)
def test_a_driver_is_named_by_what_drives(controller, stages, name):
    assert driver_name(controller, stages) == name


def test_the_bundled_names_are_the_registrys():
    assert {kind: set(each.built_in) for kind, each in STAGES.items()} == BUNDLED_STAGES
