"""What a report's panels show, in windows of a laptop's widths."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from browser import chromium, needs_chromium, picture, visiting
from fsai_sim.race.outputs import PlannedPath
from fsai_sim.report.city import city_report
from fsai_sim.report.corners import laps_of
from fsai_sim.report.foreign_laps import lay_on_track
from fsai_sim.report.model import Run
from fsai_sim.report.page import report_html
from fsai_sim.report.planned_paths import add_paths
from fsai_sim.report.run import load_run
from fsai_sim.support.geometry import Pose
from fsai_sim.track.sources import load_track
from helpers import ROOT, eufs_file, raced, stadium

WIDTHS = 960, 1280
# Of each text that a redraw puts on a canvas: its words, and its centre's pixels from a cone.
TEXTS_DRAWN = """() => {
  const drawn = [], fillText = CanvasRenderingContext2D.prototype.fillText;
  CanvasRenderingContext2D.prototype.fillText = (...given) => drawn.push(given);
  overview = undefined;
  player.seek(player.time);
  CanvasRenderingContext2D.prototype.fillText = fillText;
  return drawn.map(([words, offsetX, baseline]) => {
    const [x, y] = overview.scene.pointOf({ offsetX, offsetY: baseline - 5 });
    const gaps = chosen.cones.map((cone) => Math.hypot(cone[0] - x, cone[1] - y));
    return [words, Math.min(...gaps) / overview.scene.pixel];
  });
}"""
POSES_DRAWN = """(time) => {
  const drawn = [], draw = drawCar;
  drawCar = (scene, run, at) => drawn.push(poseAt(run.samples, at));
  player.seek(time);
  drawCar = draw;
  return drawn;
}"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    oval = {"track": eufs_file(folder / "oval.csv", *stadium()), "mission": "trackdrive"}
    settings = {
        "fast": oval,
        "slow": oval | {"laps": 2, "tuning__max_speed_mps": 5},
        "skidpad": {"track": "skidpad"},
    }
    return {name: load_run(raced(folder / name, **each)) for name, each in settings.items()}


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def showing(browser, tmp_path):
    @contextmanager
    def show(html):
        (tmp_path / "report.html").write_text(html, "utf-8")
        with visiting(browser, (tmp_path / "report.html").as_uri(), offline=True) as page:
            yield page

    return show


def at_each_width(page):
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 700})
        page.evaluate("new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))")
        yield width


def laps_in_view(page):
    is_shown = "(lap) => lap.getBoundingClientRect().right <= lap.closest('.scrolls').getBoundingClientRect().right"  # noqa: E501
    return page.locator(".lap-times li").evaluate_all(f"(laps) => laps.filter({is_shown}).length")


def from_time(run, first_s):
    return {key: values[run.telemetry["t"] >= first_s] for key, values in run.telemetry.items()}


def test_the_cross_track_trace_agrees_with_the_trackers_score(runs):
    for run in runs.values():
        followed = run.followed
        is_scored = np.interp(followed.times_s, run.telemetry["t"], run.telemetry["vx"]) > 0
        rms = np.sqrt(np.mean(followed.cross_track_m[is_scored] ** 2))
        assert rms == pytest.approx(run.scores.tracker.cross_track_rms_m, rel=0.05)


@pytest.mark.parametrize("frame", ["map", "odom", "start", "base_link"])
def test_errors_are_to_the_left_of_the_path_in_any_frame(frame):
    """The car stands 0.3 m left of a path, turned 0.1 rad to the left. Its estimate is far off."""
    track, believed = load_track("skidpad"), Pose(40, -7, 2.0)
    car, line = Pose(5, 0.3, 0.1), np.array([[0.0, 0], [4, 0], [4, 0], [np.nan, 0], [9, 0]])
    rows = {key: np.full(2, value) for key, value in car._asdict().items()} | {"t": np.arange(2.0)}
    run, on_car = Run("run", None, track, rows), car.to_local(line)
    given = {"start": track.start.to_local(line), "base_link": on_car}
    path = PlannedPath(given.get(frame, believed.to_parent(on_car)), frame)
    add_paths(run, {0.0: path}, {"map": {0.0: believed}, "odom": {0.0: believed}})
    assert run.followed.cross_track_m == pytest.approx(0.3)
    assert run.followed.heading_error == pytest.approx(0.1)
    assert run.followed.paths[0][-1] == pytest.approx([9, 0])


def test_our_own_recording_that_begins_mid_lap_keeps_its_laps(runs):
    whole = laps_of(runs["fast"])
    late = laps_of(replace(runs["fast"], telemetry=from_time(runs["fast"], whole.starts_s[2] + 2)))
    assert late.starts_s == pytest.approx(whole.starts_s, abs=0.02)
    assert late.sectors_s[3:] == pytest.approx(whole.sectors_s[3:], abs=0.03)
    assert np.isnan(late.sectors_s[:3, 0]).all()


@needs_chromium
def test_a_fast_run_against_a_slow_one(runs, showing):
    with showing(report_html([runs["fast"], runs["slow"]])) as page:
        for _ in at_each_width(page):
            assert laps_in_view(page) == 12
            most_lost = page.locator("#corners td:nth-child(3)").all_inner_texts()
            assert [text[:6] for text in most_lost] == ["corner"] * 3
            texts = page.evaluate(TEXTS_DRAWN)
            assert [(words, pixels > 12) for words, pixels in texts] == [(1, True), (2, True)]
            # The plots follow a new width a moment later.
            page.wait_for_function("() => cockpit.scrollHeight <= cockpit.clientHeight")
        for number, name in enumerate(("fast", "slow")):
            page.select_option("#run", str(number))
            for panel in ("track", "replay", "map", "pose"):
                assert page.locator(f"#{panel}-title .run-name").all_inner_texts() == [name]
            most_lost = page.locator("#corners td:nth-child(3)").all_inner_texts()
            assert all(text.startswith(("corner", "none; gained most")) for text in most_lost)
        assert "keeps only nearby cones" in page.inner_text("#map-legend")
        for panel in ("traces", "gg", "limits"):
            assert page.locator(f"#{panel}-title .run-name").all_inner_texts() == ["fast", "slow"]
        page.evaluate("""() => {
          for (const row of byId('corners').rows) {
            while (row.cells.length < 3 + 10) row.append(row.lastChild.cloneNode(true));
          }
        }""")
        page.set_viewport_size({"width": 960, "height": 900})
        ten_corners = page.locator("#compare .scrolls")
        assert ten_corners.evaluate("(each) => each.scrollWidth - each.clientWidth") == 0

        for axis in ("t", "lap"):
            page.select_option("#axis", axis)
            hovers = page.evaluate("byId('traces').data.map((trace) => trace.hovertemplate)")
            assert sum("left of the planner's path" in each for each in hovers) == 4
        with_path = picture(page, "replay")
        page.evaluate("() => { chosen.planned = null; player.seek(player.time); }")
        assert picture(page, "replay") != with_path


@needs_chromium
def test_a_bag_and_a_run_replay_from_a_common_start(runs, showing):
    """The bag is the run from the middle of its first lap, on a clock that is 500 s ahead."""
    run, laps = runs["slow"], laps_of(runs["slow"])
    rows = from_time(run, laps.starts_s[0] + 8)
    kept = {key: rows[key] for key in ("x", "y", "yaw", "vx")} | {"t": rows["t"] + 500}
    lay_on_track(bag := Run("bag", None, None, kept, is_foreign=True), [run.track])
    with showing(report_html([run, bag])) as page:
        page.select_option("#run", "0")
        for _ in at_each_width(page):
            for since_s in (0, 10):
                theirs, ours = page.evaluate(POSES_DRAWN, laps.starts_s[0] + since_s)
                assert theirs[:2] == pytest.approx(ours[:2], abs=1.5)
        page.select_option("#axis", "t")
        assert page.evaluate("byId('traces').layout.xaxis.range[1]") < 100


@needs_chromium
def test_a_skidpad_shows_its_counted_laps_and_is_compared_with_them(runs, showing):
    with showing(report_html([runs["skidpad"]])) as page:
        assert [laps_in_view(page) for _ in at_each_width(page)] == [5, 5]
        offered = page.locator("#reference-lap option").all_inner_texts()
        assert offered[1:] == ["right, counts", "left, counts"]
        assert page.evaluate("[0, 1, 2, 3].map((lap) => reference.lapFor(lap))") == [1, 1, 3, 3]


@needs_chromium
def test_events_are_in_order_of_time(runs, showing):
    run = replace(runs["slow"], hits=[(20.0, 1), (6.0, 2)], off_course_s=[9.5])
    with showing(report_html([run])) as page:
        events = [text.split(" s")[0] for text in page.locator("#hits button").all_inner_texts()]
        assert events == ["cone at 6.0", "off course at 9.5", "cone at 20.0"]


@needs_chromium
def test_the_city_lists_each_crash_once_and_says_what_it_counts(showing, tmp_path):
    folder = shutil.copytree(ROOT / "test/released/city", tmp_path / "city")
    (folder / "result.json").unlink()
    failed = [(0.4, x, "collisions") for x in (0, 60, 2, 62, 64)] + [(0.2, 0, "kerb_hits")]
    with (folder / "trips.csv").open("a") as trips:
        trips.writelines(f"{t},0,{x},0,{outcome},1,1,0,0\n" for t, x, outcome in failed)
    with showing(city_report(folder, None)) as page:
        for _ in at_each_width(page):
            assert page.locator("#hits button").all_inner_texts() == [
                "kerb hit at 0.2 s",
                "crash of 2 cars at 0.4 s",
                "crash of 3 cars at 0.4 s",
            ]
            assert "a crash of two cars counts as two" in page.inner_text("#result")


@needs_chromium
def test_a_dnf_beside_a_finish_leaves_the_points_in_view(runs, showing):
    run = runs["skidpad"]
    dnf = run.outcome | {"status": "dnf", "reason": "controller_timeout", "total_s": None}
    with showing(report_html([run, replace(run, name="failed", outcome=dnf)])) as page:
        table = page.locator("#result .scrolls")
        for _ in at_each_width(page):
            assert table.evaluate("(each) => each.scrollWidth - each.clientWidth") == 0
