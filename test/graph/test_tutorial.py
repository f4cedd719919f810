"""The README and the guide, as a reader types them."""

import csv
import json
import re
import shutil

import pytest
from reader import NOT_RUN, RUNNABLE, Reader, blocks_of, commands_in
from real_drives import DRIVES, needs_drives

from fsai_sim.sim.results.result import read_result
from fsai_sim.track.sources import load_track
from helpers import ROOT

GUIDE = re.findall(r"(?m)^\d\. \[.*\]\((docs/.*)\)", (ROOT / "README.md").read_text("utf-8"))
PAGES = ["README.md", *GUIDE]


@pytest.fixture
def reader(ros):
    return Reader(ros)


def clean_runs(reader):
    """By folder."""
    files = reader.folder.glob("runs/*/result.json")
    results = {file.parent.name: read_result(file) for file in files}
    assert [name for name, result in results.items() if not result.is_clean] == []
    return results


def rows_of(sweep):
    with (sweep / "results.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def assert_reports_on(file, *runs):
    page = file.read_text("utf-8")
    assert len(page) > 10_000
    assert all(run in page for run in runs)


def test_every_command_is_run_here_or_listed():
    here = (ROOT / "test/graph/test_tutorial.py").read_text()
    followed = re.findall(r'reader\.follow\("(.+?)"(, real_time=True)?\)', here)
    listed = set()
    for page in PAGES:
        for _, language, code in blocks_of(page):
            assert language in ("bash", "python", "yaml", "diff", "text"), page
            for command in commands_in(code) if language == "bash" else []:
                if command.line in NOT_RUN:
                    listed.add(command.line)
                else:
                    assert command.words[0] in RUNNABLE, command.line
                    pace = ", real_time=True" * command.is_real_time
                    assert (page, pace) in followed, command.line
    assert listed == set(NOT_RUN)


def test_each_page_of_the_guide_ends_with_the_next():
    assert len(GUIDE) == 7
    for page, following in zip(GUIDE, [*GUIDE[1:], "README.md"], strict=True):
        last = (ROOT / page).read_text("utf-8").split("\n\n")[-1]
        assert following.removeprefix("docs/") in last


def test_the_readme_s_race_is_the_same_with_and_without_ros(reader):
    reader.follow("README.md")
    runs = clean_runs(reader)
    assert runs.pop("skidpad").mission == "skidpad"
    launched, raced = runs.values()
    assert launched.lap_times_s == raced.lap_times_s


def test_mpc_beats_the_first_lap(reader):
    reader.follow("docs/tutorial.md")
    runs = clean_runs(reader)
    assert runs["mpc"].lap_times_s[1] < min(runs["mpc"].lap_times_s[0], runs["first"].total_s)
    assert_reports_on(reader.folder / "compare.html", "first", "mpc")


def test_the_planner_is_clean_but_slower_and_a_node_plans_too(reader):
    reader.follow("docs/own_stage.md")
    runs = clean_runs(reader)
    assert runs["bundled"].total_s < runs["ours"].total_s
    assert_reports_on(reader.folder / "planners.html", "ours:Planner", "bundled")
    assert runs["node"].config["planner"] == "none"


def test_a_team_s_program_drives(reader):
    reader.follow("docs/bring_your_stack.md")
    runs = clean_runs(reader)
    assert runs["ackermann"].command_sources == ["ray_follower"]
    assert (reader.folder / "runs/ackermann/program.log").exists()


@pytest.mark.slow
def test_a_team_s_programs_drive_over_a_bridge_and_can(reader):
    pytest.importorskip("cantools")
    reader.follow("docs/bring_your_stack.md", real_time=True)
    runs = clean_runs(reader)
    assert (runs["eufs"].controller, len(runs["eufs"].lap_times_s)) == ("none", 1)
    assert runs["can"].command_sources == ["can"]


@needs_drives
def test_a_bag_is_mapped_raced_and_replayed(reader):
    shutil.copytree(DRIVES / "two_laps", reader.folder / "test_day")
    reader.follow("docs/test_day.md")
    track = load_track(str(reader.folder / "monday/track.csv"))
    assert (track.lane.closed, track.length_m) == (True, pytest.approx(212, abs=5))
    made = {file.name for file in (reader.folder / "monday").iterdir()}
    assert made == {"map.png", "track.csv", "poses.csv", "sensors.yaml"}
    assert read_result(reader.folder / "runs/monday/result.json").status == "finished"
    assert_reports_on(reader.folder / "monday.html", "monday", "test_day")
    replayed = json.loads((reader.folder / "runs/replayed/result.json").read_text())
    assert replayed["scores"]["driven_m"] > 400


@pytest.mark.slow
def test_the_planted_bug_is_found_blamed_and_fixed(reader):
    pytest.importorskip("optuna")
    reader.follow("docs/find_a_bug.md")
    assert list(clean_runs(reader)) == ["ordinary"]
    assert (reader.folder / "found/falsify.html").exists()
    before, after = (
        {row["verdict"] for row in rows_of(reader.folder / name)} for name in ("before", "after")
    )
    assert before <= {"finished", "dnf"}
    assert after == {"clean"}


def test_the_gate_repeats_its_baseline(reader):
    reader.follow("docs/ci.md")
    main, gate = (
        [(row["verdict"], row["total_s"]) for row in rows_of(reader.folder / name)]
        for name in ("main", "gate")
    )
    assert gate == main
    assert [verdict for verdict, _ in gate] == ["clean", "clean"]
    assert (reader.folder / "gate/junit.xml").exists()


@pytest.mark.slow
def test_the_rehearsal_drives_the_simulated_car_over_can(reader):
    pytest.importorskip("cantools")
    reader.follow("docs/real_car.md", real_time=True)
    result = read_result(reader.folder / "runs/simulated/result.json")
    assert (result.is_clean, result.command_sources) == (True, ["can"])
    guard = json.loads((reader.folder / "runs/driven/guard.json").read_text())
    assert guard["changes"][-1]["state"] == "finished"
