"""Finished, clean and error; and a sweep's gate against its thresholds and its baseline."""

import csv
import math
import shutil

import pytest
import yaml

from fsai_sim.experiments.sweep.baseline import read_baseline
from fsai_sim.experiments.sweep.folder import SweepFolder
from fsai_sim.experiments.sweep.gate import judge
from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.experiments.sweep.rows import Outcome, Row
from fsai_sim.experiments.sweep.standings import leaderboard_html, rank
from fsai_sim.experiments.sweep.thresholds import Thresholds
from fsai_sim.experiments.tune.costs import Costs, Scale
from fsai_sim.experiments.tune.verdict import Showing, Verdict
from fsai_sim.stack import Command
from fsai_sim.stack.answers import checked_command
from fsai_sim.support.errors import InputError
from fsai_sim.support.spreadsheet import csv_text
from helpers import ROOT, fsai, result_of

STORED = ROOT / "test/released_38205f7"


def finish(*laps, penalty_s=0.0, **faults):
    total_s = sum(laps) + penalty_s if laps else None
    return Outcome("finished", None, list(laps), penalty_s=penalty_s, total_s=total_s, **faults)


def skidpad(*laps):
    return Outcome("finished", None, list(laps), total_s=sum(laps[1::2]) / 2, mission="skidpad")


def rows_of(*outcomes, entrant="ours"):
    return [Row({}, entrant, "oval", seed, each, None) for seed, each in enumerate(outcomes)]


def failures(outcomes, baseline=None, **limits):
    checks = judge(rank(rows_of(*outcomes))[0], Thresholds(**limits), baseline)
    return {check.name: check.finding for check in checks if not check.passed}


def baseline_of(folder, text):
    (folder / "results.csv").write_text(text)
    return read_baseline(load_sweep(STORED / "sweep.yaml"), folder)


@pytest.mark.parametrize(
    ("outcome", "verdict", "finished", "clean"),
    [
        (finish(30), "clean", 1, 1),
        (finish(), "clean", 1, 1),  # a passed inspection
        (finish(30, cones_hit=1), "finished", 1, 0),
        (finish(30, off_course=1), "finished", 1, 0),
        (finish(30, unsafe_stop=True), "finished", 1, 0),
        (Outcome("dnf", "stuck"), "dnf", 0, 0),
        (Outcome("dnf", "controller_error: ValueError: brake is NaN"), "error", 0, 0),
        (Outcome("error", "cannot import ours"), "error", 0, 0),
    ],
)
def test_every_table_gives_the_same_verdict(outcome, verdict, finished, clean):
    (standing,), columns = rank(rows_of(outcome)), rows_of(outcome)[0].columns([])
    assert (columns["verdict"], columns["unsafe_stop"]) == (verdict, outcome.unsafe_stop)
    assert (standing.finished, standing.clean, not standing.faults) == (finished, clean, clean)
    assert f">{finished} of 1" in leaderboard_html("", [standing], [])
    assert (
        Showing([outcome], [1], [1]).describe().endswith(f"{finished} of 1 finished, {clean} clean")
    )
    missed = {"finish_rate": not finished, "clean_rate": not clean, "no_errors": verdict == "error"}
    failed = failures([outcome], min_finish_rate=1, min_clean_rate=1)
    assert failed.keys() == {name for name, is_missed in missed.items() if is_missed}
    assert "_error" not in failed.get("no_errors", "")


def test_thresholds_cover_off_courses_and_unsafe_stops():
    races = finish(30, off_course=3), finish(30, unsafe_stop=True)
    assert not failures(races, max_off_courses_per_race=1.5, max_unsafe_stops_per_race=0.5)
    assert failures(races, max_off_courses_per_race=1, max_unsafe_stops_per_race=0) == {
        "off_courses": "1.5 off courses a race; the most is 1",
        "unsafe_stops": "0.5 unsafe stops a race; the most is 0",
    }


def test_an_unsafe_stop_does_not_win_the_leaderboard():
    rows = rows_of(finish(29, unsafe_stop=True), entrant="fast") + rows_of(finish(30))
    assert [each.name for each in rank(rows)] == ["ours", "fast"]


@pytest.mark.parametrize(
    ("before", "now", "finding"),
    [
        (finish(30, 28), finish(30, 28.5), None),
        (finish(30, 28), finish(27, 26, penalty_s=63), "2.0000 times"),
        (finish(30, 28), finish(60, 27), "1.5000 times"),
        (finish(30, 28, penalty_s=10), finish(33, 31), None),
        (finish(30, 28), finish(28), "races 1 lap(s) on oval, seed 0, and the baseline 2"),
        (skidpad(6, 5, 6, 5), skidpad(9, 5, 9, 5), None),
        (skidpad(6, 5, 6, 5), skidpad(4, 5, 4, 6), "1.1000 times"),
        (finish(30), finish(30, unsafe_stop=True), "stops unsafely"),
        (finish(30, unsafe_stop=True), finish(30, unsafe_stop=True), None),
        (finish(30), Outcome("dnf", "lost"), "no longer finishes"),
        (finish(), Outcome("dnf", "failed_steering"), ": failed steering"),
        (finish(), finish(), None),
        (Outcome("dnf", "lost"), finish(90), None),
    ],
)
def test_a_baseline_compares_what_the_rules_count(tmp_path, before, now, finding):
    baseline = baseline_of(tmp_path, csv_text([rows_of(before)[0].columns([])]))
    failed = failures([now], baseline)
    assert finding in failed["lap_time"] if finding else not failed


@pytest.mark.parametrize(
    ("cells", "cause"),
    [("done,3,3,0", "status: 'done'"), ("finished,3,,0", "no total_s"), ("dnf,,,x", "unsafe_stop")],
)
def test_a_spoilt_baseline_is_refused(tmp_path, cells, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        baseline_of(
            tmp_path, f"entrant,track,seed,status,lap_times_s,total_s,unsafe_stop\na,b,0,{cells}\n"
        )


def test_a_baseline_with_a_spreadsheets_decimals(tmp_path):
    text = "entrant;track;seed;status;lap_times_s;total_s;unsafe_stop\na;b;0;finished;3;3,50;1,00\n"
    assert baseline_of(tmp_path, text) == {("a", "b", "0"): (True, 3.5, 1, True, "")}


def test_tune_counts_the_skidpads_timed_laps_and_trusts_no_winner_with_an_error():
    scale = Scale("mean_lap", Costs(), [], [skidpad(6, 5, 6, 5)])
    assert scale.cost(0, skidpad(3, 6, 3, 6)) == pytest.approx(1.2)
    start = Showing([Outcome("dnf", "lost")] * 2, [None] * 2, [3, 3])
    winner = Showing([finish(30), Outcome("dnf", "slam_error: oops")], [30, None], [1, 3])
    assert "slam error: oops" in Verdict(start, winner).fault("mean_lap")


@pytest.mark.parametrize("field", Command._fields)
@pytest.mark.parametrize(("value", "word"), [(math.nan, "NaN"), (-math.inf, "infinite")])
def test_a_command_that_is_not_finite_names_its_field(field, value, word):
    with pytest.raises(ValueError, match=f"^{field} is {word}$"):
        checked_command(Command(**{field: value}))


def test_the_terminal_does_not_hide_an_unsafe_stop(oval):
    result = result_of(track=oval, mission="trackdrive", laps=1, controller="drivers:NeverStops")
    assert (result.verdict, result.reason, result.exit_status) == ("finished", None, 0)
    assert result.summary().startswith("FINISHED with an unsafe stop")


def test_a_sweep_passes_an_inspection_and_fails_a_nan(tmp_path):
    cases = {
        "inspected": {"mission": "inspection_b", "controller": "inspection"},
        "nan": {"track": "acceleration", "controller": "drivers:Stutters"},
    }
    tree = {"base": {"vcu.ready_s": 0.2}, "grid": {"case": cases}}
    (tmp_path / "sweep.yaml").write_text(yaml.safe_dump(tree))
    done = fsai("sweep", "sweep.yaml", "--out", "out", "-j", 1, cwd=tmp_path)
    inspected, nan = csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines())
    assert (done.returncode, inspected["verdict"], nan["verdict"]) == (1, "clean", "error")
    assert "1/1" in done.stdout
    assert "throttle is NaN" in (tmp_path / "out/junit.xml").read_text()


def test_a_stored_sweep_serves_as_a_baseline():
    baseline = read_baseline(load_sweep(STORED / "sweep.yaml"), STORED / "sweep")
    assert {key[1]: race for key, race in baseline.items()} == {
        "acceleration": (True, 6.005, 1, False, ""),
        "skidpad": (True, 7.407, 4, False, ""),
    }


def test_a_stored_search_goes_on(tmp_path):
    pytest.importorskip("optuna")
    shutil.copytree(STORED / "search", tmp_path / "out")
    done = fsai("tune", STORED / "search.yaml", "--out", "out", "-j", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/trials.csv").read_text() == (STORED / "search/trials.csv").read_text()


def test_a_sweep_that_was_cut_short_keeps_its_own_folder_as_its_baseline(tmp_path):
    (tmp_path / "sweep.yaml").write_text("base: {track: acceleration, conditions: ideal}\n")
    sweep, out = load_sweep(tmp_path / "sweep.yaml"), tmp_path / "out"
    out.mkdir()
    shutil.copy(ROOT / "test/released/sweep/results.csv", out)
    expected = read_baseline(sweep, out, out)
    SweepFolder(out, "sweep", force=True).journal.close()
    assert expected
    assert read_baseline(sweep, out, out) == expected
    with pytest.raises(InputError, match="its sweep is unfinished"):
        read_baseline(sweep, out, tmp_path / "other")
