"""The leaderboard of a default sweep, and the labels of the reports that it leads to."""

import csv
import shlex

import pytest
import yaml

from browser import MARKUP, chromium, needs_chromium, visiting
from fsai_sim.experiments.sweep.rows import Outcome, Row
from fsai_sim.experiments.sweep.standings import leaderboard_html, rank, titles_of
from fsai_sim.experiments.sweep.table_text import standings_text
from fsai_sim.inputs.briefing import StageNames
from fsai_sim.scoring.score_table import Cell, Scored, score_table, scores_by_stage
from fsai_sim.sim.results.score_types import Scores, SlamScores
from helpers import fsai

ALIKE = "the same first thirty characters"
ENTRANTS = {
    f"{ALIKE} one": {},
    f"{ALIKE} {MARKUP}": {"tracker": "stages:Straight", "tuning.ekf_calibrates": False},
}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    (folder / "s.yaml").write_text(yaml.safe_dump({"grid": {"stack": ENTRANTS}}, sort_keys=False))
    done = fsai("sweep", "s.yaml", "--out", "out", "-j1", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "…" not in done.stdout
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def sections_that_scroll(page, selector):
    wide, script = [], "all => all.filter(s => s.scrollWidth > s.clientWidth).map(s => s.id)"
    for width in 1280, 960:
        page.set_viewport_size({"width": width, "height": 900})
        wide += [(width, name) for name in page.eval_on_selector_all(selector, script)]
    return wide


@needs_chromium
def test_a_failed_race_leads_to_its_report(swept, browser):
    with (swept / "results.csv").open(encoding="utf-8-sig") as file:
        (failed,) = [row for row in csv.DictReader(file) if row["status"] == "dnf"]
    with visiting(browser, swept.as_uri(), offline=True, path="/leaderboard.html") as page:
        assert sections_that_scroll(page, "section") == []
        headings = page.locator("#tracks th").all_inner_texts()[1:]
        assert headings == [f"{place}. stack={name}" for place, name in enumerate(ENTRANTS, 1)]
        assert "tracker stages:Straight" in page.inner_text("#ranking")
        assert page.locator("#scores .name wbr").count() >= 2  # a name breaks between its parts
        assert "tuning.ekf_calibrates: false" in page.inner_text("#failures .settings")
        assert shlex.split(page.inner_text("#failures pre")) == shlex.split(failed["command"])

        page.click("text=Open its report")
        page.wait_for_selector("body[data-ready]")
        assert page.url == (swept / failed["run_folder"] / "report.html").as_uri()
        assert page.locator("#result .name .dim").first.inner_text() == "tracker stages:Straight"
        assert "lookahead" not in page.inner_text("#result")
        assert "forgets on purpose" in page.inner_text("#scores")
        assert page.locator("#scores .unusual").count() > 0
        assert "missing" not in page.inner_text("#map-panel")
        assert sections_that_scroll(page, "#scores") == []


def row_of(controller, labels, **stages):
    named = StageNames(**{"tracker": controller} | stages)
    return Row(labels, controller, "oval", 0, Outcome("dnf", "no_lane"), None, stages=named)


def test_an_entrant_is_shown_by_its_stages_and_keeps_its_key():
    own = row_of("lookahead", {}, planner="ours:Midpoints")
    assert (own.title, own.columns([])["entrant"]) == ("planner ours:Midpoints", "lookahead")
    page = leaderboard_html("", rank([own]), [])
    assert "<b>planner ours:Midpoints</b> on oval" in page
    assert ">no lane<" in page
    assert "To get its report, run the command below" in page
    axes = {"controller": "mpc", "planner": "ours:Midpoints"}
    assert row_of("mpc", axes, planner="ours:Midpoints").title == "mpc, planner=ours:Midpoints"


@pytest.mark.parametrize(("width", "lines"), [(120, 3), (80, 6), (52, 7)])
def test_the_terminal_breaks_no_name(width, lines):
    name = "our_team.planning.midpoints:MidpointPlanner"
    axes = {"controller": "mpc", "planner": name}
    shown = standings_text(rank([row_of("mpc", axes), row_of("lookahead", {})]), width)
    assert f"planner={name}" in shown.split()
    assert len(shown.splitlines()) == lines
    assert max(map(len, shown.splitlines())) <= width


def test_two_stacks_with_one_stage_of_the_teams_are_told_apart():
    rows = [row_of(name, {"controller": name}, slam="a:S") for name in ("lookahead", "mpc")]
    assert [*titles_of(rank(rows)).values()] == ["SLAM a:S (lookahead)", "SLAM a:S (mpc)"]


def test_forgotten_cones_are_not_missing_and_missing_ones_are_unusual():
    scores = Scores(slam=SlamScores(missing_cones=205))
    table = score_table([Scored("", scores.by_name(), s) for s in ("local_ekf", "a:S", "ekf")])
    assert [cell for _, (cell,) in table.rows] == [
        Cell("-", "forgets on purpose"),
        Cell("205", "missed or forgotten"),
        Cell("205", "usually ≤\u00a030", is_unusual=True),
    ]
    cluttered = [Scored("", {"slam.false_cones": 98}, "graph", clutter) for clutter in (20, 104)]
    assert [cell.is_unusual for _, (cell,) in score_table(cluttered).rows] == [True, False]
    assert scores_by_stage(scores, "local_ekf") == []
    assert scores_by_stage(scores, "ekf") == [("slam", [("Missing cones", "205")])]
