import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from fsai_sim.controllers.fuzzy.controller import FuzzyController
from fsai_sim.controllers.fuzzy.driving import RAY, remember
from fsai_sim.controllers.fuzzy.inference import Inference
from fsai_sim.controllers.fuzzy.rule_base import load_rule_base
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from helpers import (
    HUNDRED_SEEDS,
    ROOT,
    eufs_file,
    fsai,
    is_clean,
    needs_shared,
    race_of,
    read_telemetry,
    reference_results,
    result_of,
    stadium,
)
from oracle import strengths

RULES = yaml.safe_load((ROOT / "config/fuzzy/paper.yaml").read_text())["rules"]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_compiled_inference_agrees_with_scikit_fuzzy(preset):
    base = load_rule_base({"preset": preset})
    axis = np.linspace(0, base.corners[-1], 29)
    points = np.array(list(itertools.product(axis, repeat=3)))
    firing = strengths(base, np.arange(101.0), points)
    constants = np.array([rule[3:] for rule in base.table])
    infer = Inference(base)
    verdicts = np.array([infer(*point) for point in points])
    winners = verdicts[:, 2].astype(int)
    assert firing[winners, range(len(points))] == pytest.approx(firing.max(axis=0), abs=1e-9)
    if preset == "paper":
        expected = constants[winners] * firing.max(axis=0)[:, None]
    else:
        expected = firing.T @ constants / firing.sum(axis=0)[:, None]
    assert np.abs(verdicts[:, :2] - expected).max() < 1e-9


def test_the_papers_own_example_and_a_ray_with_no_return():
    infer = Inference(load_rule_base({"preset": "paper"}))
    infer(5.0, 5.0, 5.0)
    assert infer.tables.memberships[0] == pytest.approx([0, 2 / 3, 0])
    _, drive, winner, _ = infer(np.inf, np.inf, np.inf)
    assert winner == 26
    assert drive > 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rules": RULES[:5] + RULES[6:]}, "no rule for left red, front yellow, right green"),
        ({"rules": [*RULES, [*RULES[0][:3], 1, 1]]}, "rule 28 .left red, .* contradicts rule 1"),
        ({"rules": [["red", "blue", "red", 0, 0]]}, r"rule 1 \(left red, front blue"),
        ({"rules": [["red", "red", "red", 2, 0]]}, "rule 1 .* from -1 to 1"),
        ({"sets": {"yellow": [5.5, 6, 10]}}, "no set covers the input 5"),
        ({"sets": {"red": [0, 5, 1]}}, "points of red must rise"),
        ({"front": {"far": 100}}, "no set covers the input 100"),
        ({"left": {"rays": [[20, 1]]}}, "no ray at 20"),
    ],
)
def test_a_faulty_rule_base_is_refused(tmp_path, change, message):
    (tmp_path / "ours.yaml").write_text(yaml.safe_dump({"preset": "paper", **change}))
    with pytest.raises(InputError, match=message):
        race_of(controller="fuzzy", tuning__preset=str(tmp_path / "ours.yaml"))


def test_it_is_given_no_map_and_no_skidpad():
    with pytest.raises(InputError, match="map=perceived only"):
        race_of(controller="fuzzy", map="known")
    with pytest.raises(InputError, match="fuzzy drives only"):
        race_of(controller="fuzzy", track="skidpad")
    assert is_clean(result_of(controller="fuzzy", track="acceleration"))


@pytest.mark.parametrize("seeds", HUNDRED_SEEDS, ids=str)
def test_a_hundred_generated_tracks(seeds):
    results = [result_of(controller="fuzzy", seed=seed) for seed in seeds]
    assert {result.status for result in results} == {"finished"}


@needs_shared
def test_the_reference_circuits():
    results, ratios = reference_results(controller="fuzzy")
    assert {result.status for result in results.values()} == {"finished"}
    assert sum(map(is_clean, results.values())) >= 12
    assert np.median(list(ratios.values())) <= 1.55


@pytest.mark.parametrize("seed", range(12))
def test_from_anywhere_on_the_lane(seed):
    race, rng = (
        race_of(controller="fuzzy", track=f"competition:{seed}"),
        np.random.default_rng(seed),
    )
    station = rng.uniform(0, race.track.length_m)
    start = race.track.lane.pose_at(station).compose(Pose(0, *rng.uniform(-1, 1, 2) * (0.5, 0.2)))
    track = replace(race.track, start=start, start_station=station, timing_stations=(station + 3,))
    assert run_race(replace(race, track=track)).status == "finished"


@pytest.mark.parametrize("wall_x", [8, 70])
def test_at_a_dead_end_it_stops_once_and_short_of_the_wall(tmp_path, wall_x):
    race = race_of(controller="fuzzy", track="acceleration", rules__stuck_s=6)
    edges = np.vstack([race.track.edges, [wall_x, -3, wall_x, 3]])
    race = replace(race, track=replace(race.track, edges=edges))
    result = run_race(race, RunFolder.create(race, tmp_path))
    rows = read_telemetry(tmp_path)
    assert (result.reason, result.cones_hit) == ("stuck", 0)
    assert wall_x - 3 < rows["x"][-1] + race.config.vehicle.body.nose_m < wall_x
    assert np.count_nonzero(np.diff(rows["vx"] > 0)) == 2


def test_the_paper_preset_drives(oval):
    assert result_of(controller="fuzzy", tuning__preset="paper", track=oval).lap_times_s


def test_the_plot(tmp_path):
    assert fsai("fuzzy", "plot", "paper", cwd=tmp_path).returncode == 0
    assert (tmp_path / "fuzzy.png").read_bytes().startswith(b"\x89PNG")


def test_where_the_lane_ends_it_stops_and_says_why(tmp_path, monkeypatch):
    race = race_of(controller="fuzzy", track="acceleration", rules__stuck_s=4)
    edges = race.track.edges[race.track.edges[:, [0, 2]].max(axis=1) < 12]
    race, said, step = (
        replace(race, track=replace(race.track, edges=edges)),
        [],
        FuzzyController.step,
    )

    def noting(self, observation):
        command = step(self, observation)
        said.append(self.explanation.text)
        return command

    monkeypatch.setattr(FuzzyController, "step", noting)
    result = run_race(race, RunFolder.create(race, tmp_path))
    assert (result.reason, result.cones_hit, result.off_course) == ("stuck", 0, 0)
    assert said[-1] == "no lane in sight: stop"
    assert read_telemetry(tmp_path)["x"][-1] < edges[:, [0, 2]].max()


def test_on_a_circuit_it_stops_from_full_speed_before_the_lane_ends(tmp_path):
    track = eufs_file(tmp_path / "oval.csv", *stadium(straight=150))
    race = race_of(controller="fuzzy", track=track, rules__stuck_s=4)
    edges = race.track.edges[race.track.edges[:, [0, 2]].max(axis=1) < 61]
    race = replace(race, track=replace(race.track, edges=edges))
    result = run_race(race, RunFolder.create(race, tmp_path / "run"))
    rows = read_telemetry(tmp_path / "run")
    assert (result.reason, result.cones_hit, result.off_course) == ("stuck", 0, 0)
    assert rows["vx"].max() > 8
    assert 55 < rows["x"][-1] < edges[:, [0, 2]].max()


def test_a_ray_that_loses_its_return_grows_gradually():
    rays, memory = np.zeros(2, RAY).view(np.recarray), SimpleNamespace(lane_ahead_m=0)
    rays.cos, rays.remembered = [1, 0.5], np.inf
    remember(rays, memory, [np.inf, 6], driven_m=1, opening_m=2)
    remember(rays, memory, [np.inf, np.inf], driven_m=1, opening_m=2)
    assert rays.remembered.tolist() == [np.inf, 8]
    assert memory.lane_ahead_m == pytest.approx(2)
