import csv
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from browser import MARKUP, needs_chromium, opened
from fsai_sim.analysis.sweep.plan import load_sweep
from fsai_sim.analysis.sweep.rows import read_laps
from fsai_sim.support.errors import InputError
from helpers import ROOT, child_environment, eufs_file, fsai, needs_shared, result_of, stadium

FSAI = sys.executable, "-m", "fsai_sim"


def write(folder, **tree):
    tree["base"] = {"vcu.ready_s": 0.2, "map": "known", **tree.get("base", {})}
    (folder / "sweep.yaml").write_text(yaml.safe_dump(tree, sort_keys=False))
    return folder / "sweep.yaml"


def rows_of(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


def await_races(process, journal, count):
    while not (journal.exists() and journal.read_text().count("finished") >= count):
        assert process.poll() is None
        time.sleep(0.01)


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
        for mass in (325, 200)
    }


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ({"grid": {"tracks": ["random"]}}, "unknown setting 'tracks'"),
        ({"grid": {"track": ["gone.csv"]}}, "gone.csv"),
        ({"grid": {"track": "*.csv"}}, "no file matches"),
        ({"grid": {"seed": []}}, "seed: has no values"),
        ({"grid": {"seed": [1, 1]}}, "given twice"),
        ({"grid": {"seed": [-1]}}, "seed: Expected"),
        ({"grid": {"seed": "0..999999999999"}}, "limit of 100,000"),
        ({"grid": {"controller": ["lookahed"]}}, "unknown controller"),
        ({"grid": {"vehicle.mass": [1]}}, "unknown key `mass`"),
        ({"thresholds": {"cones": 0}}, "unknown key `cones`"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_race(tmp_path, tree, cause):
    with pytest.raises(InputError, match=f"sweep.yaml: .*{cause}"):
        load_sweep(write(tmp_path, **tree))


@needs_shared
@pytest.mark.parametrize("file", sorted(ROOT.glob("sweeps/*.yaml")), ids=lambda file: file.name)
def test_the_shipped_sweeps_load(file):
    assert len(load_sweep(file).jobs) > 10


@needs_chromium
def test_a_bad_controller_fails_its_own_row_and_names_stay_text(tmp_path):
    name = f"=1+{MARKUP}.csv"
    expected = result_of(track=eufs_file(tmp_path / name, *stadium()), map="known")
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
        assert page.locator("#ranking tbody .name").first.inner_text().strip() == "lookahead"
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
    with pytest.raises(InputError, match="line 2: has 3 cells"):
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
    with ExitStack() as running:

        def start(folder, *command):
            Path(folder).mkdir(exist_ok=True)
            process = subprocess.Popen(list(map(str, command)), cwd=folder, env=child_environment())
            running.enter_context(process)
            running.callback(process.kill)
            return process

        def dask(folder, part, *arguments):
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            module = f"distributed.cli.dask_{part}"
            return start(tmp_path / folder, sys.executable, "-m", module, *arguments, *local)

        contact = tmp_path / "scheduler.json"
        scheduler = dask("scheduler", "scheduler", "--port", 0, "--scheduler-file", contact)
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(contact.read_text())["address"]
        one_race = "--no-nanny", "--nthreads", 1, "--local-directory", "."
        workers = [dask(name, "worker", address, *one_race) for name in "ab"]
        sweep = start(team, *FSAI, "sweep", "sweep.yaml", "--scheduler", address, "--out", "far")
        await_races(sweep, team / "far/journal.jsonl", 2)
        workers[0].kill()
        assert sweep.wait(300) == 0
    assert (team / "far/results.csv").read_text() == (team / "local/results.csv").read_text()
