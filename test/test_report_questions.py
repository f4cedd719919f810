"""What a team asks of a report: where was the time lost, and what went wrong?"""

import json
import shutil

import numpy as np
import pytest

from browser import chromium, needs_chromium, visiting
from firefox import answer_of, needs_firefox
from fsai_sim.experiments.sweep.rows import Outcome, Row
from fsai_sim.experiments.sweep.standings import leaderboard_html, rank
from fsai_sim.report.city import city_report
from fsai_sim.report.corners import laps_of
from fsai_sim.report.events import events_of, explain_dnf
from fsai_sim.report.page import report_html
from fsai_sim.report.run import load_run
from helpers import ROOT, eufs_file, raced, stadium


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    common = {
        "track": eufs_file(folder / "oval.csv", *stadium()),
        "mission": "trackdrive",
        "laps": 3,
    }
    return {
        name: load_run(raced(folder / name, controller=f"drivers:{name}", **common))
        for name in ("Hesitates", "LeavesTheLane", "NeverStops")
    }


def test_the_sectors_add_up_and_show_where_lap_2_was_lost(runs):
    run = runs["Hesitates"]
    laps = laps_of(run)
    assert laps.apexes[:, :2] == pytest.approx(np.array([[23, 8], [-23, 8]]), abs=1.5)
    assert laps.sectors_s.sum(axis=1) == pytest.approx(run.outcome["lap_times_s"])
    first, second = laps.sectors_s[1] - laps.sectors_s[0]
    assert first > max(1, second)


def test_a_dnf_is_explained_at_the_moment_that_it_began(runs):
    run = runs["LeavesTheLane"]
    laps = laps_of(run)
    (left_at,), dnf = run.off_course_s, explain_dnf(run, laps)
    assert run.outcome["off_course"] == 1
    assert dnf["t"] == pytest.approx(left_at, abs=0.01)
    assert dnf["text"].startswith("The car was too far from the centre line")
    assert dnf["text"].endswith(f"at {left_at:.1f} s, lap 2, corner 1.")
    assert np.isnan(laps.sectors_s[1]).all()


def test_an_unsafe_stop_is_shown_although_the_race_is_finished(runs):
    run = runs["NeverStops"]
    assert (run.outcome["status"], events_of(run, laps_of(run))[-1]["kind"]) == (
        "finished",
        "unsafe stop",
    )
    assert '<div class="bad">unsafe stop</div>' in report_html([run])


@pytest.fixture
def pages(runs, tmp_path):
    (tmp_path / "report.html").write_text(report_html(list(runs.values())), "utf-8")
    (tmp_path / "other.html").write_text("<p>elsewhere")


@needs_firefox
def test_the_page_works_in_firefox(runs, pages, tmp_path):
    script = """
    const ready = "document.body?.dataset.ready === ''", click = (what) => inside(`document.querySelector("${what}").click()`);
    await visit("report.html");
    await until(ready);
    const height = inside("byId('cockpit').offsetHeight"), traces = inside("byId('traces').querySelectorAll('.js-line').length");
    click("#corners tbody tr:nth-child(2) td:nth-child(4)");
    click(".dnf button");
    const time = inside("player.time");
    await visit("other.html");
    inside("history.back()");
    await until(ready);
    const back = inside("[chosen.name, byId('run').value, byId('axis').value, shown.along]");
    frame.width = 420;
    await until("document.documentElement.scrollWidth <= 420");
    return { fits: height <= 650, drawn: traces >= 12, time, back };
    """  # noqa: E501
    assert answer_of(script, tmp_path) == {
        "fits": True,
        "drawn": True,
        "time": pytest.approx(runs["LeavesTheLane"].off_course_s[0] - 0.5, abs=0.01),
        "back": ["LeavesTheLane", "1", "lap", "into"],
    }


@needs_chromium
def test_the_page_answers(runs, pages, tmp_path):
    slow, lost = runs["Hesitates"], runs["LeavesTheLane"]
    with chromium() as browser, visiting(browser, tmp_path.as_uri(), True, "/report.html") as page:

        def time():
            return page.evaluate("player.time")

        page.set_viewport_size({"width": 1366, "height": 650})
        assert page.locator("#cockpit").bounding_box()["height"] <= 650
        page.select_option("#reference-run", "0")
        second_lap = page.locator("#corners tbody tr").nth(1).locator("td")
        assert second_lap.nth(1).inner_text() == "corner 1"
        second_lap.nth(3).click()
        assert time() == pytest.approx(
            laps_of(slow).starts_s[1] + laps_of(slow).sectors_s[1, 0], abs=0.05
        )
        laps, best = laps_of(slow), np.argmin(slow.outcome["lap_times_s"])
        page.evaluate("xval => Plotly.Fx.hover('traces', {xval}, 'xy')", laps.bounds_m[1])
        behind = laps.sectors_s[1, 0] - laps.sectors_s[best, 0]
        label = page.text_content("#traces .hovertext").removesuffix(" s")
        assert label.startswith("Hesitates, lap 2: lost ")
        assert float(label.split()[-1]) == pytest.approx(behind, abs=0.1)

        page.click(".dnf button")
        assert (page.input_value("#run"), time()) == (
            "1",
            pytest.approx(lost.off_course_s[0] - 0.5, abs=0.01),
        )
        assert page.locator("#hits button").count() == len(lost.hits) + 2
        page.evaluate("player.seek(0)")  # the cone was hit in lap 2, but lap 1 passes nearer
        spot = "([x, y]) => { const s = overview.scene; return { x: s.width / 2 + (x - s.centre[0]) / s.pixel, y: s.height / 2 - (y - s.centre[1]) / s.pixel }; }"  # noqa: E501
        hit_at, cone = lost.hits[0]
        page.click(
            "#track", position=page.evaluate(spot, lost.track.cones.positions[cone].tolist())
        )
        assert time() == pytest.approx(hit_at - 0.5, abs=0.01)

        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        page.wait_for_selector("body[data-ready]")
        state = "[chosen.name, byId('run').value, byId('axis').value, shown.along]"
        assert page.evaluate(state) == ["LeavesTheLane", "1", "lap", "into"]
        page.set_viewport_size({"width": 420, "height": 800})
        page.wait_for_function("document.documentElement.scrollWidth <= 420")


def test_the_skidpad_shows_and_ranks_what_counts(tmp_path):
    run = load_run(raced(tmp_path, track="skidpad"))
    page = report_html([run])
    assert all(words in page for words in ("right, counts", "left, counts", "mean that counts"))
    laps = [7.9, 7.80, 7.67, 7.682]
    outcome = Outcome(
        "finished", None, laps, 2, 1, mission="skidpad", track_warnings=("too <tight>",)
    )
    assert outcome.best_lap_s == 7.741
    board = leaderboard_html("t", rank([Row({}, "ours", "skidpad", 0, outcome, None)]), [])
    assert "mean of right 7.800 and left 7.682" in board
    assert all(words in board for words in ("2 cone(s), 1 off course", "too &lt;tight&gt;"))


def test_the_city_page_has_its_delay_rate_and_meetings(tmp_path):
    folder = shutil.copytree(ROOT / "test/released/city", tmp_path / "city")
    figures = {"trips": 4, "met_at_junction": 3, "mean_delay_s": 6.5, "sim_s": 60}
    result = json.loads((folder / "result.json").read_text()) | figures
    (folder / "result.json").write_text(json.dumps(result))
    page = city_report(folder, None)
    assert all(text in page for text in ("<td>240\n", ">6.5 s\n", "<td>3 trips (75 %)"))
    assert "trips.csv is cut short: it has 0 of 4 trips" in page
