"""Files that were cut, saved again or written twice: nothing is lost or passed over in silence."""

import os
import resource
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.experiments.sweep.gate import judge
from fsai_sim.experiments.sweep.rows import Outcome, Row
from fsai_sim.experiments.sweep.standings import rank
from fsai_sim.experiments.sweep.thresholds import Thresholds
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.report import from_folder
from fsai_sim.report.run import load_run
from fsai_sim.sim.results.verdict import describe_reason
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import write_whole
from helpers import ROOT, child_environment, fsai, race_of, raced


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return raced(tmp_path_factory.mktemp("runs") / "whole", track="acceleration")


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def each_row(text, change):
    return "".join(change(line.split(",")) + "\n" for line in text.splitlines())


HABITS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: each_row(
        text, lambda row: ",".join(f'"{cell.replace(".", ",")}"' for cell in row)
    ),
    "tabs and CR": lambda text: text.replace(",", "\t").replace("\n", "\r"),
    "title, BOM and capitals": lambda text: "\ufeffOur run,,\n\n" + text.upper(),
    "empty rows and columns": lambda text: text.replace("\n", ",,\n,,,\n"),
    "reordered, with remarks": lambda text: each_row(text, lambda r: ",".join(["ok", *r[::-1]])),
    "sorted": lambda text: "\n".join(sorted(text.splitlines(), reverse=True)) + "\n",
    "typographic minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("habit", HABITS)
def test_telemetry_that_a_spreadsheet_saved(whole, copy, habit):
    file = copy / "telemetry.csv"
    file.write_text(HABITS[habit](file.read_text()), "utf-8", newline="")
    run, before = load_run(copy), load_run(whole)
    assert (run.notes, run.telemetry.keys()) == ([], before.telemetry.keys())
    assert all(np.array_equal(run.telemetry[key], before.telemetry[key]) for key in run.telemetry)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (",steer,", ",angle,", "no column steer: left out its trace"),
        (",vx,", ",speed,", "no column vx"),
    ],
)
def test_a_renamed_column_is_named(copy, old, new, said):
    file = copy / "telemetry.csv"
    file.write_text(file.read_text().replace(old, new))
    assert said in load_run(copy).notes[0]
    file.write_text(file.read_text().replace(",x,", ",east,"))
    with pytest.raises(InputError, match="has no column x; it has t, east"):
        load_run(copy)


@pytest.mark.parametrize("share", [0.4, 0.83])
@pytest.mark.parametrize("name", ["telemetry.csv", "config.yaml", "track.csv", "view.jsonl"])
def test_a_file_that_is_cut_short_is_named(copy, name, share):
    os.truncate(copy / name, int(share * (copy / name).stat().st_size))
    assert any(name in note for note in load_run(copy).notes)


@pytest.mark.parametrize("size", [None, 0, 30_000])
def test_the_telemetry_stands_in_for_a_bag_that_is_empty_or_cut(tmp_path, size):
    folder = shutil.copytree(ROOT / "test/released/recorded", tmp_path / "run")
    end_s, (file,) = load_run(folder).telemetry["t"][-1], folder.glob("bag/*.mcap*")
    file.unlink() if size is None else os.truncate(file, size)
    run = load_run(folder)
    assert (run.telemetry["t"][-1], "bag" in run.notes[-1]) == (pytest.approx(end_s), True)


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("filler", [b"\0", b"\x55"])
def test_a_bag_that_is_damaged_in_the_middle_says_so(tmp_path, storage, filler):
    types, count = get_typestore(Stores.ROS2_JAZZY), 3000
    with Writer(tmp_path / "bag", version=8, storage_plugin=storage) as out:
        link = out.add_connection("/text", "std_msgs/msg/String", typestore=types)
        for number in range(count):
            text = types.types[link.msgtype](f"{number:1000}")
            out.write(link, number * 10**7, types.serialize_cdr(text, link.msgtype))
    with next(tmp_path.glob("bag/bag*")).open("r+b") as file:
        file.seek(1_500_000)
        file.write(filler * 20_000)
    bag = Bag(tmp_path / "bag")
    read = [int(message.data) for _, _, message in bag.messages()]
    assert "damaged" in bag.warnings[-1]
    if storage is StoragePlugin.MCAP:  # its index leads past the damage
        assert (f"left out {count - len(read)} messages" in bag.warnings[0], read[-1]) == (
            True,
            count - 1,
        )


@pytest.mark.parametrize(
    "outcome",
    [Outcome("error", "cannot import ours"), Outcome("dnf", "planner_error: KeyError: 3")],
)
def test_a_crash_fails_a_gate_that_sets_no_threshold(outcome):
    rows = [Row({}, "ours", "oval", 0, each, None) for each in (Outcome("dnf", "stuck"), outcome)]
    assert list(judge(rank(rows[:1])[0], Thresholds(), None)) == []
    (check,) = judge(rank(rows)[0], Thresholds(max_cones_per_race=None), None)
    assert (check.passed, describe_reason(outcome.reason) in check.finding) == (False, True)


def test_force_spares_a_run_that_is_going_on(tmp_path):
    running = RunFolder.create(race_of(track="acceleration"), tmp_path / "run")
    done = fsai("city", "--out", "run", "--force", cwd=tmp_path)
    assert (done.returncode, "run: another run is running in it" in done.stderr) == (2, True)
    assert running.track.exists()


def test_a_disk_that_fills_is_named_and_the_citys_trips_are_kept(tmp_path):
    assert fsai("city", "--seconds", 1, cwd=tmp_path).returncode == 0  # the kernels need room too
    done = subprocess.run(
        [sys.executable, "-m", "fsai_sim", "city", "--out", "run"],
        cwd=tmp_path,
        env=child_environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    assert (done.returncode, done.stderr) == (1, "error: run: File too large\n")
    assert (tmp_path / "run/trips.csv").read_text().count("\n") > 5
    assert '"interrupted": true' in (tmp_path / "run/result.json").read_text()


def test_a_full_disk_says_what_to_do(tmp_path):
    done = fsai(
        "track", "plot", "skidpad", "--force", "--out", full(tmp_path / "a.png"), cwd=tmp_path
    )
    assert "a.png: the disk is full: make room" in done.stderr


def test_a_file_is_written_through_a_link(tmp_path):
    (link := tmp_path / "latest.csv").symlink_to("kept.csv")
    write_whole(link, "new")
    assert (link.is_symlink(), (tmp_path / "kept.csv").read_text()) == (True, "new")


def full(path):
    path.symlink_to("/dev/full")
    return path


def test_names_in_chinese_or_in_no_encoding(whole, tmp_path):
    chinese, latin = tmp_path / "赛道.csv", tmp_path / os.fsdecode(b"N\xfcrburg.csv")
    for name in chinese, latin:
        shutil.copy(whole / "track.csv", name)
    assert fsai("track", "plot", chinese, cwd=tmp_path).stderr == ""
    done = fsai("race", "--track", latin, cwd=tmp_path)
    assert (done.returncode, "rburg.csv: the name is not UTF-8" in done.stderr) == (2, True)
    folder = shutil.copytree(whole, tmp_path / latin.stem)
    assert fsai("report", folder, "--out", f"{latin.stem}.html", cwd=tmp_path).returncode == 0


def test_memory_does_not_follow_the_length_of_the_run(copy, monkeypatch):
    monkeypatch.setattr(from_folder, "MAX_ROWS", 500)
    monkeypatch.setattr(from_folder, "MAX_VIEWS", 50)
    peaks = []
    for _ in range(2):
        load_run(copy)
        tracemalloc.start()
        load_run(copy)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        for file in copy / "telemetry.csv", copy / "view.jsonl":
            header, _, rows = file.read_text().partition("\n")
            file.write_text(f"{header}\n{rows * 20}")
    assert peaks[1] < 1.5 * peaks[0]
