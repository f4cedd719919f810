"""No race of a sweep or a search sees another's state, and no stored result outlasts its code."""

import csv
import os
import shutil
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import pytest

from fsai_sim.experiments.sweep.folder import SweepFolder
from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.workers import race_inputs, worker_files
from fsai_sim.experiments.workers.journal import Journal
from fsai_sim.experiments.workers.preloading import Preloader
from fsai_sim.experiments.workers.race_processes import Raced, RaceProcesses
from fsai_sim.experiments.workers.worker_files import WorkerFiles
from fsai_sim.race.config import load_config
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import set_aside
from fsai_sim.track.sources import load_track
from helpers import child_environment, fsai
from long_runs import FSAI, loopback_cluster

# Each driver ends its race at once, and tells what it saw in the race's reason.
TEAM = """
import glob, importlib, os, random, subprocess, threading, time
import numpy as np
import gains

random.seed(1)
helper = threading.Thread(target=time.sleep, args=(100,), daemon=True)
helper.start()

class Tells:
    seen = []

    def reset(self, briefing):
        self.seen.append(1)
        gains.used += 1
        raise ValueError(self.tell())

    def step(self, observation): ...

    def tell(self):
        return f"{len(self.seen)} {gains.used} {helper.is_alive()} {random.randrange(1000)}"

class Draws(Tells):
    def tell(self):
        return np.random.random()

class Reads(Tells):
    def tell(self):
        with open("log.txt", "a") as log:
            log.write("raced")
        open("log.txt").close()
        return importlib.import_module("late").SPEED + float(open("trim.txt").read())

class Looks(Tells):
    def tell(self):
        return glob.glob("weights/*"), os.getenv("TEAM_SPEED")

class Dies(Tells):
    def tell(self):
        os._exit(importlib.import_module("late").SPEED)

class Lacks(Tells):
    def tell(self):
        import absent

class CountsThreads(Tells):
    def tell(self):
        import fsai_sim.controllers.policy.model
        return len(os.listdir(f"/proc/{os.getppid()}/task"))

class Hangs(Tells):
    def tell(self):
        with open("pids", "w") as file:
            print(os.getpid(), subprocess.Popen(["sleep", "100"]).pid, file=file)
        time.sleep(100)
"""
FRESH = "1 1 True 137"


def make_team(folder):
    files = {"team.py": TEAM, "gains.py": "used = 0", "late.py": "SPEED = 4", "trim.txt": "0.5"}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def write_sweep(folder, driver, seeds="0..2"):
    (folder / "sweep.yaml").write_text(
        f"base: {{controller: 'team:{driver}', track: acceleration}}\ngrid: {{seed: {seeds}}}\n"
    )


def told(folder):
    rows = csv.DictReader((folder / "results.csv").read_text().splitlines())
    return [row["reason"].rpartition(": ")[2] for row in rows]


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    """A team's folder, and a way to race one of its drivers there, always by the same worker."""
    folder = make_team(tmp_path_factory.mktemp("team"))
    with closing(RaceProcesses(60, folder)) as processes:

        def race(driver):
            config = load_config(None, [{"controller": f"team:{driver}", "track": "acceleration"}])
            return processes.race(msgspec.json.encode(config))

        yield folder, race


def test_each_race_has_its_own_state_threads_and_random_numbers(worker):
    _, race = worker
    assert {race("Tells").outcome.reason.rpartition(": ")[2] for _ in range(3)} == {FRESH}
    assert len({race("Draws").outcome.reason for _ in range(3)}) == 3


def test_a_kept_track_is_the_one_that_a_race_would_load():
    preloader = Preloader()
    for _ in range(2):
        preloader.track("random", seed=1)
        preloader.load(preloader.newly_loaded())
    assert preloader.track("random", seed=1) is preloader.track("random", seed=1)
    for seed in (1, 2):
        kept, fresh = preloader.track("random", seed=seed), load_track("random", seed=seed)
        assert (kept.name, kept.start) == (fresh.name, fresh.start)


def test_a_worker_has_no_thread_for_a_fork_to_lose(worker):
    _, race = worker
    assert [race("CountsThreads").outcome.reason[-3:] for _ in range(2)] == [": 1"] * 2


@pytest.mark.parametrize(
    ("driver", "edited", "counts"),
    [
        ("Reads", "gains.py", False),
        ("Reads", "late.py", False),
        ("Reads", "trim.txt", False),
        ("Dies", "late.py", False),
        ("Lacks", "absent.py", False),
        ("Reads", "log.txt", True),
        ("Tells", "late.py", True),
    ],
)
def test_a_stored_race_counts_until_something_that_it_read_changes(
    worker, tmp_path, monkeypatch, driver, edited, counts
):
    folder, race = worker
    raced = race(driver)
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "moved"))
    with closing(Journal(tmp_path / "journal")) as journal:
        journal.open()
        journal.record("key", raced)
    assert Journal(tmp_path / "journal").outcomes == {"key": raced.outcome}
    Path(edited).write_text("7")
    reopened = Journal(tmp_path / "journal")
    assert (bool(reopened.outcomes), reopened.changed) == (counts, [] if counts else [edited])


def test_a_folders_listing_and_a_variable_are_inputs(worker, tmp_path, monkeypatch):
    folder, race = worker
    (folder / "weights").mkdir()
    monkeypatch.chdir(folder)
    with closing(Journal(tmp_path / "journal")) as journal:
        journal.open()
        journal.record("key", race("Looks"))
    assert Journal(tmp_path / "journal").outcomes
    (folder / "weights/newer.txt").touch()
    monkeypatch.setenv("TEAM_SPEED", "0")
    assert Journal(tmp_path / "journal").changed == ["$TEAM_SPEED", "./weights/"]


def test_an_edit_midway_never_mixes_two_versions(worker, tmp_path):
    folder, race = worker
    first = race("Reads")
    (folder / "late.py").write_text("SPEED = 400")
    assert race("Reads") == first
    (folder / "late.py").write_text("SPEED = 4")
    (folder / "trim.txt").write_text("0.25")
    with closing(Journal(tmp_path / "journal")) as journal:
        journal.open()
        journal.record("first", first)
        with pytest.raises(OSError, match=r"trim\.txt is not the same in every race"):
            journal.record("second", race("Reads"))


def test_an_edit_to_the_simulator_changes_every_key(tmp_path, monkeypatch):
    monkeypatch.setattr(race_inputs, "PACKAGE", tmp_path)
    monkeypatch.setattr(worker_files, "simulator_digest", race_inputs.simulator_digest.__wrapped__)
    keys = set()
    for text in ("GRIP = 1", "GRIP = 2", "GRIP = 1"):
        (tmp_path / "tyre.py").write_text(text)
        keys.add(WorkerFiles().pack(load_config())[1])
    assert len(keys) == 2


def test_a_cluster_gets_the_modules_that_a_driver_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(make_team(tmp_path))
    (tmp_path / "gains.py").write_text("def later():\n    from late import SPEED\n")
    (tmp_path / "unused.py").touch()
    files = WorkerFiles()
    files.pack(load_config(None, [{"controller": "team:Tells"}]))
    assert set(files.for_cluster()) == {"team.py", "gains.py", "late.py"}


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def test_a_killed_sweep_leaves_no_old_results_and_no_process(tmp_path):
    write_sweep(make_team(tmp_path), "Hangs")
    (out := tmp_path / "out").mkdir()
    for name in ("results.csv", "leaderboard.html", "junit.xml", "experiments.png", "notes.txt"):
        (out / name).write_text("old")
    command, pids = [*FSAI, "sweep", "sweep.yaml", "--out", "out", "-j", "1"], tmp_path / "pids"
    with subprocess.Popen([*command, "--force"], cwd=tmp_path, env=child_environment()) as sweep:
        while not (pids.exists() and pids.read_text().endswith("\n")):
            assert sweep.poll() is None
            time.sleep(0.01)
        sweep.kill()
    assert set(os.listdir(out)) == {"journal.jsonl", "results.previous.csv", "notes.txt"}
    deadline = time.monotonic() + 20
    while any(map(is_running, pids.read_text().split())):
        assert time.monotonic() < deadline
        time.sleep(0.01)

    write_sweep(tmp_path, "Tells")
    fsai(*command[len(FSAI) :], cwd=tmp_path)
    assert told(out) == [FRESH] * 3
    assert not (out / "results.previous.csv").exists()


def test_an_earlier_file_has_another_name_only_during_the_work(tmp_path):
    (out := tmp_path / "car.yaml").write_text("old")
    with suppress(InputError), set_aside(out, tmp_path / "new.png", None):
        assert os.listdir(tmp_path) == ["car.yaml.previous"]
        raise InputError("a bad log")
    assert (os.listdir(tmp_path), out.read_text()) == (["car.yaml"], "old")


def test_a_journal_that_does_not_say_what_its_races_read_is_kept_but_not_reused(tmp_path):
    stored = '{"format":1}\n["key",{"status":"finished"}]\n'
    (tmp_path / "journal.jsonl").write_text(stored)
    with closing(SweepFolder(tmp_path, "sweep", force=False).journal) as journal:
        assert (journal.keys, journal.outcomes) == ({"key"}, {})
        journal.record("lost", Raced(Outcome("error"), None))
    assert (tmp_path / "journal.jsonl").read_text().startswith(stored)
    assert not Journal(tmp_path / "journal.jsonl").outcomes


@pytest.mark.slow
def test_a_cluster_starts_each_race_afresh(tmp_path):
    (team := tmp_path / "team").mkdir()
    write_sweep(make_team(team), "Tells", seeds="0..5")
    with loopback_cluster(tmp_path) as (address, *_):
        fsai("sweep", "sweep.yaml", "--scheduler", address, "--out", "far", cwd=team)
    assert told(team / "far") == [FRESH] * 6


class TestSearch:
    @pytest.fixture(autouse=True)
    def tuning(self, tmp_path, monkeypatch):
        pytest.importorskip("optuna")
        import test_tune_search

        monkeypatch.chdir(tmp_path)
        self.search, self.write = test_tune_search.search, test_tune_search.write
        self.formula = test_tune_search.Formula

    def open(self, file, out):
        from fsai_sim.experiments.tune.folder import TuningFolder
        from fsai_sim.experiments.tune.plan import TuningPlan

        return closing(TuningFolder(out, file, TuningPlan(file).identity, force=False))

    def test_a_changed_import_makes_another_search(self, tmp_path):
        file = self.write(tmp_path)
        Path("gains.py").write_text("SPEED = 4")
        with self.open(file, None) as first:
            inputs = {"gains.py": race_inputs.current_digest("gains.py")}
            first.journal.record("key", Raced(Outcome("finished"), inputs))
        Path("gains.py").write_text("SPEED = 0.0")
        with pytest.raises(InputError, match=r"gains\.py has changed.*--force"):
            self.open(file, first.path)
        with self.open(file, None) as second:
            assert (second.path != first.path, second.journal.outcomes) == (True, {})
        Path("gains.py").write_text("SPEED = 4")
        with self.open(file, None) as again:
            assert (again.path, list(again.journal.outcomes)) == (first.path, ["key"])

    def test_on_another_simulator_the_trials_are_kept_and_raced_again(self, tmp_path, monkeypatch):
        out = tmp_path / "out"
        _, before, _ = self.search(self.write(tmp_path), out, trials=4)
        (out / "best.yaml").write_text("old")
        stored = (out / "search.jsonl").read_bytes()
        monkeypatch.setattr("fsai_sim.experiments.tune.folder.simulator_digest", lambda: "edited")
        file, runner = self.write(tmp_path, search_seed=5), self.formula()
        _, after, _ = self.search(file, out, runner, trials=5)
        assert [each.point for each in after[:4]] == [each.point for each in before]
        assert len(runner.raced) >= sum(len(each.race_costs) for each in after)
        assert (out / "earlier-1/search.jsonl").read_bytes() == stored
        assert (out / "earlier-1/best.yaml").read_text() == "old"
        assert not (out / "best.yaml").exists()

    def test_a_search_that_goes_on_leaves_no_table_of_the_shorter_one(self, tmp_path):
        self.search(file := self.write(tmp_path), out := tmp_path / "out", trials=2)
        for name in ("trials.csv", "held_back.csv", "tuning.png", "best.yaml"):
            (out / name).touch()
        with self.open(file, out):
            assert set(os.listdir(out)) == {"search.jsonl", "best.yaml"}

    @pytest.mark.parametrize("place", ["base", "grid", "several"])
    def test_the_winner_races_where_it_was_tuned(self, tmp_path, oval, place):
        from fsai_sim.experiments.tune.plan import TuningPlan
        from fsai_sim.experiments.tune.results import config_text
        from fsai_sim.experiments.tune.trials import Trial

        name = Path(oval).name
        changes = {
            "base": {"base": {"track": name, "seed": 3}, "grid": {}},
            "grid": {"base": {"track": "skidpad"}, "grid": {"track": name, "seed": 3}},
            "several": {"grid": {"track": [name, "random"], "seed": "3..4"}},
        }
        plan = TuningPlan(self.write(tmp_path, **changes[place]))
        (best := tmp_path / "out/best.yaml").parent.mkdir()
        best.write_text(config_text(plan, [Trial(0, {}, "complete", 1, [1])], None))
        assert (load_config(best).track, load_config(best).seed) == (oval, 3)
