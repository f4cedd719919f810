"""The `fsai` command, as a process."""

import filecmp
import json
import subprocess
import sys

import pytest

from helpers import child_environment, fsai


def test_a_race_prints_its_result_and_never_overwrites_without_force(tmp_path, oval):
    race = ["race", "--track", oval, "--out", "run"]
    done = fsai(*race, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "FINISHED: autocross on oval" in done.stdout
    before = (tmp_path / "run/result.json").read_text()
    (tmp_path / "run/notes.txt").write_text("mine")
    assert fsai(*race, cwd=tmp_path).returncode == 2
    assert (tmp_path / "run/result.json").read_text() == before
    assert fsai(*race, "--force", "--controller", "drivers:Parked", cwd=tmp_path).returncode == 1
    assert (tmp_path / "run/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("race --track gone.csv", "gone.csv"),
        ("race --laps many", "--laps"),
        ("race --colour red", "--colour"),
        ("race --set laps", "section.key=value"),
        ("race --controller none", "fsai launch"),
        ("launch seed=1", "NAME:=VALUE"),
        ("track convert random --to pdf", "unknown format"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(tmp_path, arguments, cause):
    done = fsai(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_generate_convert_info_and_plot(tmp_path):
    for step in ("generate --seed 3 --out a.csv", "convert a.csv b.yaml", "plot b.yaml"):
        assert fsai("track", *step.split(), cwd=tmp_path).returncode == 0
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")
    assert "exists already" in fsai("track", "convert", "skidpad", "b.yaml", cwd=tmp_path).stderr
    facts = json.loads(fsai("track", "info", "b.yaml", "--json", cwd=tmp_path).stdout)
    assert (facts["closed"], facts["warnings"], facts["cones"]["big_orange"]) == (True, [], 4)
    assert 200 < facts["length_m"] < 500
    assert 3 < facts["min_width_m"] <= 3.5


@pytest.mark.slow
def test_the_race_that_compiles_the_kernels_equals_its_repeat(tmp_path, oval):
    """Through Python, since the command compiles in other processes and then reads their cache."""
    race = f"track={oval!r}, controller='mpc', mission='trackdrive', laps=2"
    for name in ("first", "repeat"):
        code = f"import helpers, pathlib; helpers.raced(pathlib.Path({name!r}), {race})"
        environment = child_environment(NUMBA_CACHE_DIR=str(tmp_path / "kernels"))
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert filecmp.cmp(tmp_path / "first/telemetry.csv", tmp_path / "repeat/telemetry.csv", False)
