"""The four stages: their contract, how they combine, and what becomes of other people's."""

import itertools

import numpy as np
import pytest

from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.stack import Pose, Trajectory
from fsai_sim.stack.registry import STAGES
from fsai_sim.stack.resampled import EvenPath
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import lengths
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import ROOT, fsai, is_clean, needs_shared, race_of, reference_results, result_of

EXAMPLES = {
    "detector": "examples.own_detector:NearCones",
    "slam": "examples.own_slam:NewestFrame",
    "planner": "examples.own_planner:Midpoints",
    "tracker": "examples.own_tracker:AimAhead",
}
REGISTERED = [(kind, name) for kind, stages in STAGES.items() for name in stages.names()]
TWO_LAPS = {"mission": "trackdrive", "laps": 2}


def telemetry_of(race, folder):
    folder = RunFolder.create(race, folder)
    return run_race(race, folder), folder.telemetry.read_text()


@pytest.mark.parametrize(("kind", "name"), REGISTERED)
def test_every_registered_stage_keeps_the_contract(kind, name, oval, tmp_path):
    """Named as `module:Class`, a stage gets copies and has each answer checked, as a team's."""
    settings = {"track": oval, "map": "known" if name == "truth" else "perceived", "slam": "ekf"}
    race = race_of(**settings | {kind: name})
    checked = race_of(**settings | {kind: STAGES[kind].target(name)})
    result, telemetry = telemetry_of(race, tmp_path / "trusted")
    assert is_clean(result)
    assert getattr(result.scores, kind).step_ms > 0
    checked_result, checked_telemetry = telemetry_of(checked, tmp_path / "checked")
    assert is_clean(checked_result)
    # Only under its own name does `truth` tell the planner that the lane is known too.
    assert (checked_telemetry == telemetry) == (name != "truth")


@pytest.mark.parametrize(
    ("slam", "planner", "tracker"),
    list(itertools.product(*(STAGES[kind].built_in for kind in ("slam", "planner", "tracker")))),
)
def test_any_bundled_stages_combine(slam, planner, tracker, oval):
    result = result_of(track=oval, slam=slam, planner=planner, tracker=tracker, **TWO_LAPS)
    assert (result.status, result.off_course, result.unsafe_stop) == ("finished", 0, False)
    assert result.map == ("known" if slam == "truth" else "perceived")
    assert (result.scores.slam.pose_rms_m == 0) == (slam == "truth")


@pytest.mark.parametrize("event", ["acceleration", "skidpad"])
@pytest.mark.parametrize("planner", STAGES["planner"].built_in)
@pytest.mark.parametrize("tracker", STAGES["tracker"].built_in)
def test_they_combine_at_the_timed_events(event, planner, tracker):
    assert result_of(track=event, planner=planner, tracker=tracker).status == "finished"


@pytest.mark.parametrize("kind", EXAMPLES)
def test_each_example_is_short_and_drives(kind, oval):
    assert len((ROOT / f"examples/own_{kind}.py").read_text().splitlines()) < 40
    assert is_clean(result_of(track=oval, conditions="default", **{kind: EXAMPLES[kind]}))


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("kind", ["planner", "tracker"])
def test_the_examples_finish_the_reference_circuits_within_mpc(kind):
    results, _ = reference_results(
        controller="mpc", conditions="default", **TWO_LAPS, **{kind: EXAMPLES[kind]}
    )
    assert [name for name, result in results.items() if result.status != "finished"] == []


@pytest.mark.parametrize("tracker", STAGES["tracker"].built_in)
@pytest.mark.parametrize(
    "planner", ["ThreeUnevenPoints", "StartsBehind", "RepeatsPoints", "SpeedsWithoutBoundaries"]
)
def test_a_rough_path_is_driven(planner, tracker, oval):
    assert is_clean(
        result_of(track=oval, slam="truth", planner=f"stages:{planner}", tracker=tracker)
    )


@pytest.mark.parametrize("controller", ["lookahead", "mpc"])
def test_a_zero_covariance_is_mapped(controller, oval):
    result = result_of(track=oval, controller=controller, detector="stages:ZeroCovariance")
    assert is_clean(result)
    assert result.scores.slam.map_rms_aligned_m < 0.1


@pytest.mark.parametrize("kind", STAGES)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("nan", " is NaN"), ("raise", "a bug of"), ("exit", "SystemExit"), ("text", "not str")],
)
def test_a_broken_stage_is_a_dnf_that_names_it(kind, fault, cause, oval):
    result = result_of(track=oval, **{kind: f"stages:{kind}_{fault}"})
    assert (result.status, result.reason) == ("dnf", f"{kind}_error")
    assert f"the {kind} stages:{kind}_{fault} failed" in result.error
    assert cause in result.error


def test_an_exit_before_the_start_is_no_success(tmp_path):
    done = fsai("race", "--planner", "stages:ExitsAtReset", cwd=tmp_path)
    assert done.returncode == 1
    assert "DNF (planner error)" in done.stdout


@pytest.mark.parametrize("seat", ["controller", "tracker"])
def test_what_a_stage_is_given_cannot_change_the_race(seat, oval, tmp_path):
    races = [
        race_of(track=oval, map="known", **{seat: f"stages:{name}"})
        for name in ("Straight", "Meddles")
    ]
    (plain, expected), (meddled, telemetry) = map(
        telemetry_of, races, [tmp_path / "a", tmp_path / "b"]
    )
    assert meddled.cones_hit == plain.cones_hit > 0
    assert telemetry == expected
    assert meddled.scores.detector.recall == plain.scores.detector.recall


def test_stage_flags_replace_one_stage_of_a_named_stack():
    assert race_of(controller="mpc", tracker="pure_pursuit").config.stages == (
        "simulated",
        "graph",
        "racing_line",
        "pure_pursuit",
    )
    assert race_of(tracker="mpc").config.stages[1:] == ("local_ekf", "centre_line", "mpc")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"planner": "absent"}, "centre_line"),
        ({"controller": "fuzzy", "tracker": "mpc"}, "not a stack"),
        ({"slam": "truth", "map": "perceived"}, "known map"),
        ({"tuning__grip_share": 0.5}, "unknown key `grip_share`"),
        ({"controller": "stages:RefusesItsTuning"}, "gain must be positive"),
        ({"tracker": "stages:RefusesItsTuning"}, "gain must be positive"),
        ({"policy": "race", "sensors__rays__range_m": 11}, "sensors.rays.range_m"),
    ],
    ids=str,
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        race_of(**settings)


def test_a_stage_left_to_a_node_needs_the_graph():
    with pytest.raises(InputError, match="planner: none needs the graph"):
        result_of(planner="none")


def test_another_package_registers_a_stage_by_entry_point(tmp_path, monkeypatch):
    metadata = tmp_path / "team-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: team\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[fsai_sim.trackers]\nours = stages:Straight\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert result_of(tracker="ours", track="acceleration").lap_times_s


@pytest.mark.parametrize("controller", ["lookahead", "mpc", "fuzzy", "policy"])
def test_the_manuals_configuration_suits_every_controller(controller, tmp_path):
    page = (ROOT / "docs/configuration.md").read_text()
    (tmp_path / "wet.yaml").write_text(page.split("```yaml\n")[1].split("```")[0])
    config = load_config(tmp_path / "wet.yaml", [{"controller": controller}])
    assert prepare_race(config).config.controller == controller


def test_any_points_become_an_even_path_through_them_with_speeds_the_tyres_can_hold():
    rng, vehicle = np.random.default_rng(0), load_vehicle()
    for _ in range(200):
        steps = rng.uniform(0.3, 8, rng.integers(1, 12))
        turns = np.cumsum(rng.uniform(-0.5, 0.5, len(steps)))
        points = np.cumsum(steps[:, None] * np.column_stack([np.cos(turns), np.sin(turns)]), 0)
        given = Trajectory(points)
        path = EvenPath(given, Pose(0.0, 0.0, 0.0), vehicle_limits_of(vehicle, 0.7))
        even, line = path.route.points, path.line
        assert lengths(np.diff(even, axis=0)) == pytest.approx(path.route.spacing, rel=0.1)
        assert lengths(points[:, None] - even).min(axis=1).max() < 0.35
        assert np.max(line.speeds**2 * np.abs(line.curvatures)) < 0.75 * vehicle.grip_mps2
        assert line.speeds[-1] == 0
