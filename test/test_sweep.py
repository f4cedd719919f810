import csv
import subprocess
from xml.etree import ElementTree

import msgspec
import pytest
import yaml

from browser import MARKUP, needs_chromium, opened
from fsai_sim.experiments.sweep.gate import judge
from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.experiments.sweep.rows import Outcome, Row, read_laps
from fsai_sim.experiments.sweep.run import reference_laps
from fsai_sim.experiments.sweep.standings import leaderboard_html, rank
from fsai_sim.experiments.sweep.thresholds import Thresholds
from fsai_sim.support.errors import InputError
from helpers import (
    ROOT,
    SHARED,
    child_environment,
    eufs_file,
    fsai,
    needs_shared,
    result_of,
    stadium,
)
from long_runs import FSAI, await_races, loopback_cluster


def write(folder, **tree):
    tree["base"] = {"vcu.ready_s": 0.2, "map": "known", **tree.get("base", {})}
    (folder / "sweep.yaml").write_text(yaml.safe_dump(tree, sort_keys=False))
    return folder / "sweep.yaml"


def rows_of(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


def test_a_grid_of_settings_ranges_patterns_and_named_sets(tmp_path, oval):
    grid = {
        "track": ["*.csv", "random"],
        "seed": "3..4",
        "vehicle": {"tyre": {"D": [0.6, 0.7]}},
        "car": {"new": {"vehicle": "ads_dv_2026"}, "light": {"vehicle.mass_kg": 200}},
    }
    configs = [job.config for job in load_sweep(write(tmp_path, grid=grid)).jobs]
    assert {(c.track, c.seed, c.vehicle.tyre.D, c.vehicle.mass_kg) for c in configs} == {
        (track, seed, grip, mass)
        for track in (oval, "random")
        for seed in (3, 4)
        for grip in (0.6, 0.7)
        for mass in (300, 200)
    }


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ({"grid": {"tracks": ["random"]}}, "unknown setting 'tracks'"),
        ({"grid": {"track": ["gone.csv"]}}, "gone.csv.*--tracks"),
        ({"grid": {"track": "*.csv"}}, "no file matches"),
        ({"grid": {"seed": []}}, "seed: has no values"),
        ({"grid": {"seed": [1, 1]}}, "given twice"),
        ({"grid": {"seed": [-1]}}, "seed: Expected"),
        ({"grid": {"seed": "0..999999999999"}}, "limit of 100,000"),
        ({"grid": {"controller": ["lookahed"]}}, "unknown controller"),
        ({"grid": {"vehicle.mass": [1]}}, "unknown key `mass`"),
        ({"thresholds": {"cones": 0}}, "unknown key `cones`"),
        ({"thresholds": {"max_scores": {"slam": {"pose": 1}}}}, "unknown score 'slam.pose'"),
        ({"thresholds": {"min_scores": {"detector.recall": "90 %"}}}, "recall: expected a number"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_race(tmp_path, tree, cause):
    with pytest.raises(InputError, match=f"sweep.yaml: .*{cause}"):
        load_sweep(write(tmp_path, **tree))


def test_tracks_and_their_reference_are_looked_up_in_the_given_folder(tmp_path):
    (tracks := tmp_path / "tracks").mkdir()
    paths = [eufs_file(tracks / name, *stadium()) for name in ("a.csv", "b1.csv")]
    (tmp_path / "a.csv").write_text("not this one")
    (tracks / "laps.tsv").write_text("file\treference_lap_s\na.csv\t12.5\n")
    file = write(tmp_path, grid={"track": ["a.csv", "b*.csv", "random"]}, reference="laps.tsv")
    sweep = load_sweep(file, tracks)
    assert [job.config.track for job in sweep.jobs] == [*paths, "random"]
    assert reference_laps(sweep) == {paths[0]: 12.5}
    with pytest.raises(InputError, match="not a folder"):
        load_sweep(file, tracks / "a.csv")


def test_a_limit_on_a_score_holds_for_each_race():
    def row(entrant, seed, error):
        scores = {"slam": {"pose_rms_m": error, "step_ms": 1.0}, "detector": {"recall": 0.9}}
        outcome = msgspec.convert({"status": "dnf", "scores": scores}, Outcome)
        return Row({}, entrant, "oval", seed, outcome, None)

    errors = {"good": (0.1, 0.05), "drifts": (0.01, 0.11), "silent": (0.01, None)}
    rows = [row(name, *each) for name in errors for each in enumerate(errors[name])]
    limits = Thresholds(
        max_scores={"slam": {"pose_rms_m": 0.1}}, min_scores={"detector.recall": 0.9}
    )
    checks = [check for each in rank(rows) for check in judge(each, limits, None)]
    assert len(checks) == 6
    assert {check.entrant: check.finding for check in checks if not check.passed} == {
        "drifts": "slam.pose_rms_m reaches 0.11 on oval, seed 1; the most is 0.1",
        "silent": "has no slam.pose_rms_m on oval, seed 1",
    }
    assert "<td>0.900<td>0.075<td>1.000" in leaderboard_html("", rank(rows), checks)
    columns = rows[0].columns([])
    assert (columns["slam.pose_rms_m"], columns["slam.map_rms_m"]) == (0.1, None)
    assert "slam.step_ms" not in columns


@needs_shared
@pytest.mark.parametrize("file", sorted(ROOT.glob("sweeps/*.yaml")), ids=lambda file: file.name)
def test_the_shipped_sweeps_load(file):
    assert len(load_sweep(file, SHARED).jobs) > 10


@needs_chromium
def test_a_bad_controller_fails_its_own_row_and_names_stay_text(tmp_path):
    name = f"=1+{MARKUP}.csv"
    expected = result_of(
        track=eufs_file(tmp_path / name, *stadium()), map="known", conditions="default"
    )
    drivers = ["drivers:Hangs", "drivers:Dies", "drivers:Raises", "gone:Gone", "lookahead"]
    grid = {"track": name, "controller": drivers}
    file = write(tmp_path, grid=grid, timeout_s=12, thresholds={"min_finish_rate": 1})
    assert fsai("sweep", file, "--out", "out", "-j", 2, cwd=tmp_path).returncode == 1
    rows = rows_of(tmp_path / "out")
    causes = "timeout_s", "exit status 7", "a bug of the team's own", "No module named", ""
    assert all(cause in row["reason"] for cause, row in zip(causes, rows, strict=True))
    assert (float(rows[-1]["total_s"]), rows[-1]["track"]) == (expected.total_s, f"'{name}")
    cases = ElementTree.parse(tmp_path / "out/junit.xml").iter("testcase")
    assert [c.get("classname") for c in cases if c.find("failure") is None] == ["lookahead"]
    with opened(tmp_path / "out/leaderboard.html") as page:
        assert page.locator("#ranking tbody .name").first.inner_text().startswith("lookahead\n")
        assert name in page.inner_text("#tracks")


def test_a_baseline_gates_a_slower_commit(tmp_path, oval):
    def sweep(top_speed, *arguments):
        base, limits = {"tuning.max_speed_mps": top_speed}, {"max_cones_per_race": 0}
        file = write(tmp_path, base=base, grid={"track": oval}, thresholds=limits)
        return fsai("sweep", file, *arguments, cwd=tmp_path)

    assert sweep(8).returncode == 0
    assert sweep(8, "--baseline", "runs/sweep-1/results.csv").returncode == 0
    slower = sweep(7, "--baseline", "runs/sweep-1")
    assert (slower.returncode, "times the baseline's" in slower.stdout) == (1, True)
    assert sweep(7, "--out", "runs/sweep-1").returncode == 2


def test_a_baseline_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "laps.csv"
    path.write_bytes(b"\xef\xbb\xbfOurs;;\r\nLap; Seed ;Track\r\n\r\n21,5;0;'=a\r\n;1;b\r\n;;\r\n")
    assert read_laps(path, ("track", "seed"), "lap") == {("=a", "0"): 21.5, ("b", "1"): None}
    path.write_text("track,lap\nmy\u00a0oval ,21.5\n", "utf-8")
    assert read_laps(path, ("track",), "lap") == {("my oval",): 21.5}
    path.write_text("track,lap\na,21,5\n")
    with pytest.raises(InputError, match="line 2 has 3 cells"):
        read_laps(path, ("track",), "lap")


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A folder with a team's own track and controller, and the sweep's results in `local`."""
    folder = tmp_path_factory.mktemp("team")
    eufs_file(folder / "oval.csv", *stadium())
    (folder / "ours.py").write_text(
        "from fsai_sim.controllers.lookahead import LookaheadController as Ours\n"
    )
    grid = {"track": ["oval.csv", "random"], "controller": "ours:Ours", "seed": "0..2"}
    write(folder, grid=grid, experiments=[{"vehicle.tyre.D": [0.6, 0.8]}])
    assert fsai("sweep", "sweep.yaml", "--out", "local", cwd=folder).returncode == 0
    assert (folder / "local/experiments.png").read_bytes().startswith(b"\x89PNG")
    return folder


def test_a_killed_sweep_resumes(team):
    arguments, journal = ["sweep", "sweep.yaml", "-j", "1"], team / "runs/sweep-1/journal.jsonl"
    with subprocess.Popen([*FSAI, *arguments], cwd=team, env=child_environment()) as first:
        await_races(first, journal, 2)
        first.kill()
    # A mark on a finished race shows that it is not run again.
    journal.write_text(journal.read_text().replace('"reason":null', '"reason":"kept"', 1) + '["cut')
    assert fsai(*arguments, cwd=team).returncode == 0
    rows = rows_of(journal.parent)
    assert rows[0]["reason"] == "kept"
    assert [{**row, "reason": ""} for row in rows] == rows_of(team / "local")


@pytest.mark.slow
def test_a_cluster_gives_the_same_rows_although_a_worker_is_killed(team, tmp_path):
    with loopback_cluster(tmp_path) as (address, workers, start):
        sweep = start(team, *FSAI, "sweep", "sweep.yaml", "--scheduler", address, "--out", "far")
        await_races(sweep, team / "far/journal.jsonl", 2)
        workers[0].kill()
        assert sweep.wait(300) == 0
    assert (team / "far/results.csv").read_text() == (team / "local/results.csv").read_text()
