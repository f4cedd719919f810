"""Reports of run folders. Those of bags are tested with the graph that records them."""

import numpy as np
import pytest

from browser import MARKUP, needs_chromium, opened, picture
from fsai_sim.analysis.report.figures import seconds_at_limits, time_lost
from fsai_sim.analysis.report.run import load_run
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from helpers import eufs_file, fsai, race_of, stadium


def raced(folder, **settings):
    race = race_of(**settings)
    run_race(race, RunFolder.create(race, folder))
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A quick and a slow run, both over a cone at (10, 0)."""
    folder = tmp_path_factory.mktemp("runs")
    track = eufs_file(folder / f"{MARKUP}.csv", *stadium(), ["car_start,0,0,0", "orange,10,0,0"])
    common = {"track": track, "laps": 2, "map": "known"}
    return raced(folder / MARKUP, **common), raced(
        folder / "slow", tuning__max_speed_mps=5, **common
    )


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
        assert page.locator("#traces .legendtext").all_text_contents() == [MARKUP, "slow"]
        assert page.locator("img, b").count() == 0
        assert f"{load_run(runs[0]).outcome['total_s']:.3f}" in page.inner_text("#result")
        assert "time lost" in page.text_content("#traces")
        assert page.locator("#gg .point").count() > 100
        assert "steering rate" in page.text_content("#limits")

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
        page.mouse.move(box["x"] + 600, box["y"] + 40, steps=4)
        page.mouse.up()
        page.wait_for_function(f"{span} < {wide} / 3")
        assert page.evaluate(
            "document.getElementById('traces')._fullData.every(t => t.xaxis == 'x')"
        )


def test_a_report_replaces_only_a_report_and_refuses_what_is_no_run(runs, tmp_path):
    assert [fsai("report", runs[1], cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    (tmp_path / "report.html").write_text("mine")
    assert "exists already" in fsai("report", runs[1], cwd=tmp_path).stderr
    assert "not a bag" in fsai("report", ".", "--force", cwd=tmp_path).stderr
    assert (tmp_path / "report.html").read_text() == "mine"
