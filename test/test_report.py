"""Reports of run folders. Those of bags are tested with the graph that records them."""

import json
import math
import shutil
from types import SimpleNamespace as Fields

import msgspec
import numpy as np
import pytest

from browser import MARKUP, needs_chromium, opened, picture
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.recorded_race import read_recorded_race
from fsai_sim.analysis.bags.stage_topics import SCORED_TOPICS, FramedPose
from fsai_sim.race.config import config_from
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.view import VIEW_HEADER
from fsai_sim.report.bag_scores import scores_of
from fsai_sim.report.bag_views import DECODERS, VIEW_TOPICS, true_poses, views_of
from fsai_sim.report.figures import seconds_at_limits, time_lost
from fsai_sim.report.page import report_html
from fsai_sim.report.run import load_run
from fsai_sim.scoring.slam_errors import map_errors, pose_errors
from fsai_sim.support.geometry import Pose
from helpers import ROOT, eufs_file, fsai, raced, stadium


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A quick and a slow run, both over a cone at (10, 0)."""
    folder = tmp_path_factory.mktemp("runs")
    track = eufs_file(folder / f"{MARKUP}.csv", *stadium(), ["car_start,0,0,0", "orange,10,0,0"])
    common = {"track": track, "laps": 2, "map": "known", "tuning__avoid_obstacles": False}
    return raced(folder / MARKUP, **common), raced(
        folder / "slow", tuning__max_speed_mps=5, **common
    )


def map_errors_of(run):
    truth = run.objects.truth(run.config.events)
    return map_errors(run.telemetry, run.views, truth, run.config.sensors.cones)


def test_the_time_lost_adds_up_to_the_difference_in_laps(runs):
    quick, slow = map(load_run, runs)
    _, lost = time_lost(slow, quick)
    assert lost[-1] == pytest.approx(slow.outcome["total_s"] - quick.outcome["total_s"], abs=0.1)
    assert [quick.track.cones.positions[cone].tolist() for _, cone in quick.hits] == [[10, 0]]


def test_time_at_the_limits(tmp_path):
    run = load_run(raced(tmp_path, track="acceleration"))
    limits, rows = seconds_at_limits(run), run.telemetry
    flat_out = np.sum(rows["throttle"] == 1) / 100
    assert flat_out > 1
    assert limits["full torque"] + limits["torque cap by speed"] >= flat_out - 0.05
    assert limits["steering lock"] == limits["top speed"] == 0


@needs_chromium
def test_the_page_of_two_runs(runs, tmp_path):
    assert fsai("report", *runs, cwd=tmp_path).returncode == 0
    with opened(tmp_path / "report.html") as page:
        assert MARKUP in page.inner_text("h1")
        assert page.locator("#traces-title .run-name").all_text_contents() == [MARKUP, "slow"]
        assert page.locator("img, b").count() == 0
        assert f"{load_run(runs[0]).outcome['total_s']:.3f}" in page.inner_text("#result")
        assert "idealised: known map, exact car model" in page.inner_text("#result")
        assert "time lost" in page.text_content("#traces")
        assert page.locator("#gg .point").count() > 100
        assert "steering rate" in page.text_content("#limits")

        page.select_option("#run", "0")
        before = picture(page, "replay")
        page.fill("#scrub", "10")
        assert (page.inner_text("#clock"), picture(page, "replay") != before) == ("10.00 s", True)
        page.click("#play")
        page.wait_for_function("document.getElementById('scrub').value > 10.2")
        page.click("#play")
        page.click("#hits button")
        assert float(page.input_value("#scrub")) == pytest.approx(
            load_run(runs[0]).hits[0][0] - 0.5
        )

        page.locator("#traces .nsewdrag").nth(1).scroll_into_view_if_needed()
        span = "(([low, high]) => high - low)(document.getElementById('traces').layout.xaxis.range)"
        wide, box = page.evaluate(span), page.locator("#traces .nsewdrag").nth(1).bounding_box()
        page.mouse.move(box["x"] + 300, box["y"] + 40)
        page.mouse.down()
        page.mouse.move(box["x"] + 500, box["y"] + 40, steps=4)
        page.mouse.up()
        page.wait_for_function(f"{span} < {wide} / 3")
        assert page.evaluate(
            "document.getElementById('traces')._fullData.every(t => t.xaxis == 'x')"
        )


@pytest.fixture(scope="module")
def mapped(runs, tmp_path_factory):
    """The slow run with poses 0.1 m off, and a map 0.2 m off that lacks 3 cones and invents one."""
    folder = RunFolder(shutil.copytree(runs[1], tmp_path_factory.mktemp("slam") / "mapped"))
    run = load_run(folder.path)
    for view in run.views:
        x, y, yaw = (
            np.interp(view.t, run.telemetry["t"], run.telemetry[key]) for key in Pose._fields
        )
        view.pose, view.mapped = [float(x), float(y) + 0.1, float(yaw)], []
    run.views[-1].mapped = [*np.add(run.track.cones.positions[3:], (0.2, 0)).tolist(), [15, 8]]
    folder.view.write_bytes(VIEW_HEADER + msgspec.json.Encoder().encode_lines(run.views))
    result = json.loads(folder.result.read_text()) | {"scores": {"slam": {"pose_rms_m": 0.1}}}
    folder.result.write_text(json.dumps(result))
    return folder.path


@pytest.mark.parametrize("settings", [{"slam": "odometry"}, {"rules__timeout_s": 3.5}], ids=str)
def test_the_map_that_is_drawn_is_the_one_that_was_scored(settings, tmp_path):
    run = load_run(raced(tmp_path / "run", track="random", **settings))
    errors, scores = map_errors_of(run), run.scores.slam
    assert len(errors["missing"]) == scores.missing_cones > 0
    assert len(errors["false"]) == scores.false_cones


def test_the_errors_of_a_map_and_of_poses(mapped):
    run = load_run(mapped)
    errors = map_errors_of(run)
    assert np.allclose(errors["mapped"] - errors["true"], (0.2, 0))
    assert errors["missing"].tolist() == run.track.cones.positions[:3].tolist()
    assert errors["false"].tolist() == [[15, 8]]
    assert pose_errors(run.telemetry, run.views, 100)["error"] == pytest.approx(0.1)


@needs_chromium
def test_the_slams_panels_are_there_for_a_run_with_an_estimate(mapped, tmp_path):
    released = load_run(ROOT / "test/released/race")
    assert 'id="scores"' not in report_html([released])
    (tmp_path / "report.html").write_text(report_html([load_run(mapped), released]), "utf-8")
    with opened(tmp_path / "report.html") as page:
        assert page.locator("#scores td").all_inner_texts() == ["mapped", "0.100"]
        assert "pose error" in page.text_content("#traces")
        labels = [page.inner_text(f"#{name}-legend > :last-child") for name in ("map", "pose")]
        assert labels == ["errors magnified 5 times", "errors magnified 10 times"]
        page.select_option("#run", "1")
        assert [page.is_visible(canvas) for canvas in ("#map", "#pose")] == [False, False]


def test_a_bag_is_scored_from_its_topics():
    """A recorded race, with an estimate 0.1 m off in the start's frame, and a path 0.3 m aside."""
    topics = "vehicle/state", "ground_truth/odom", "race/status", *VIEW_TOPICS, *SCORED_TOPICS
    recorded = read_recorded_race(
        Bag(ROOT / "test/released/recorded"), topics, config_from, decoders=DECODERS
    )
    start, truth = recorded.track.start, true_poses(recorded)
    aside = [Fields(pose=Fields(position=Fields(x=x, y=0.3))) for x in (0, 1)]
    path = DECODERS["planning/path"](Fields(header=Fields(frame_id="base_link"), poses=aside))
    for tick in list(truth)[3::5]:
        estimate = start.inverse().compose(truth[tick]).compose(Pose(0, 0.1, 0))
        recorded.by_tick["mapping/odom"][tick] = FramedPose("map", estimate)
        recorded.by_tick["planning/path"][tick] = path
    scores = scores_of(recorded)
    assert (scores.slam.pose_rms_m, scores.tracker.cross_track_rms_m) == (0.1, 0.3)
    assert scores.planner.off_lane_share == 0
    assert scores.detector.recall == pytest.approx(
        1 - recorded.config.sensors.cones.miss_rate, abs=0.04
    )
    errors = [
        math.dist(view.pose[:2], truth[round(view.t * 100)][:2])
        for view in views_of(recorded)
        if view.pose
    ]
    assert errors == pytest.approx([0.1] * len(errors), abs=0.002)
    assert len(errors) > 10


def test_a_report_replaces_only_a_report_and_refuses_what_is_no_run(runs, tmp_path):
    assert [fsai("report", runs[1], cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    (tmp_path / "report.html").write_text("mine")
    assert "exists already" in fsai("report", runs[1], cwd=tmp_path).stderr
    assert "not a bag" in fsai("report", ".", "--force", cwd=tmp_path).stderr
    assert (tmp_path / "report.html").read_text() == "mine"
