"""`fsai diagnose`: the first failure, its cause, and the stored answer."""

import json
import subprocess
import sys

import pytest
from planted_faults import planted

from fsai_sim.experiments.diagnose.output_errors import errors_of
from fsai_sim.experiments.diagnose.run import diagnose_folder
from fsai_sim.experiments.diagnose.trial import run_trial
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.tables import read_table
from fsai_sim.report.page import report_html
from fsai_sim.report.run import load_run
from fsai_sim.stack import Command
from fsai_sim.stack.planning.centre_line import CentreLinePlanner
from fsai_sim.stack.tracking.lookahead import LookaheadTracker
from fsai_sim.support.errors import InputError
from helpers import ROOT, race_of, raced

DROPOUT = {"at": {"time_s": 4}, "for_s": 0.4, "drop": "cones"}


class Stands(LookaheadTracker):
    from_s = 4

    def step(self, observation, *inputs):
        command = super().step(observation, *inputs)
        return command if observation.time_s < self.from_s else Command(brake=1.0)


class NeverStops(LookaheadTracker):
    def step(self, observation, *inputs):
        flag, observation.chequered_flag = observation.chequered_flag, False
        command = super().step(observation, *inputs)
        return Command(command.steering_angle, 0.1) if flag else command


class SwervesOnOldCones(LookaheadTracker):
    def step(self, observation, *inputs):
        is_old = observation.time_s - observation.cones.tick / 100 > 0.3
        self.swerves = is_old or getattr(self, "swerves", False)
        return Command(0.4, 0.2) if self.swerves else super().step(observation, *inputs)


class Raises(CentreLinePlanner):
    def step(self, observation, estimate):
        if observation.time_s >= 3:
            print("not part of the answer")
            raise KeyError("<b>gate</b>")
        return super().step(observation, estimate)


class Straight:
    def reset(self, briefing):
        pass

    def step(self, observation):
        return Command(0.0, 0.3)


def diagnosed(path, **settings):
    return diagnose_folder(RunFolder(raced(path, seed=1, **settings)))


@pytest.mark.parametrize("fault", ["detector.bias", "slam.delay", "planner.bias", "tracker.delay"])
def test_of_four_stages_of_a_team_the_faulty_one_is_named(tmp_path, fault):
    found = diagnosed(tmp_path, **planted(fault))
    assert (found.stage, found.cause) == (fault.partition(".")[0], "stage")
    rows = read_table(tmp_path / "telemetry.csv", ("t", "cones_hit"))
    assert found.time_s == pytest.approx(rows["t"][rows["cones_hit"] > 0][0], abs=0.021)
    assert "does not repeat" not in found.why


@pytest.mark.slow
def test_a_planners_speeds_are_not_blamed_on_the_tracker(tmp_path):
    assert diagnosed(tmp_path, **planted("planner.speeds", "mpc")).stage == "planner"


def test_a_car_that_stands_failed_when_it_stopped(tmp_path):
    found = diagnosed(tmp_path, tracker="test_diagnose:Stands")
    assert found.stage == "tracker"
    assert "stood still" in found.why
    assert 4 < found.time_s < 6


def test_an_unsafe_stop_is_a_failure(tmp_path):
    found = diagnosed(tmp_path, tracker="test_diagnose:NeverStops", mission="acceleration")
    assert found.stage == "tracker"
    assert "did not stop safely" in found.why


@pytest.mark.parametrize(
    ("settings", "stage", "cause"),
    [
        ({"mission": "acceleration"}, None, "none"),
        ({"controller": "test_diagnose:Straight"}, "controller", "stage"),
        ({"actual__steering__delay_s": 0.5}, None, "limits"),
        ({"actual__steering__delay_s": 0.5, "controller": "fuzzy"}, None, "limits"),
        ({"sensors__cones__miss_rate": 0.95}, "detector", "stage"),
    ],
)
def test_causes_outside_a_teams_stages(tmp_path, settings, stage, cause):
    found = diagnosed(tmp_path, **settings)
    assert (found.stage, found.cause) == (stage, cause)


def test_the_event_that_a_sound_stack_fails_is_named(tmp_path):
    found = diagnosed(tmp_path, events=[DROPOUT, {"at": {"time_s": 6}, "drop": "command"}])
    assert (found.stage, found.cause) == (None, "event")
    assert "command" in found.why
    assert "the EBS stopped the car (controller silent)" in found.why
    assert "cones" not in found.why


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        pytest.param(
            {"conditions__wet": [{"from_m": 20, "to_m": 150, "grip": 0.4}]},
            "limits",
            marks=pytest.mark.slow,
        ),
        ({"events": [{"at": {"along_m": 20}, "set": {"grip": 0.3}}]}, "event"),
    ],
)
def test_a_healthy_tracker_is_not_blamed_for_low_grip(tmp_path, settings, cause):
    found = diagnosed(tmp_path, tracker="pure_pursuit", **settings)
    assert (found.stage, found.cause) == (None, cause)
    assert "low grip" in found.why


def test_low_grip_does_not_excuse_a_fault(tmp_path):
    found = diagnosed(tmp_path, **planted("tracker.delay"), scenario="rain")
    assert found.stage == "tracker"


def test_to_see_what_events_did_to_the_cones_is_no_error():
    events = [
        {"neighbour": {"gap_m": 2}},
        {"at": {"time_s": 1}, "missing_cone": {"along_m": 8, "side": "left"}},
    ]
    race = race_of(track="acceleration", sensors="noiseless", vcu__ready_s=0.2, events=events)
    assert errors_of("detector", race, run_trial(race, until_s=2).samples, 0.5, 2).max() < 0.02


def test_an_event_that_a_sound_stage_survives_only_triggers_the_fault(tmp_path):
    found = diagnosed(tmp_path, events=[DROPOUT], tracker="test_diagnose:SwervesOnOldCones")
    assert found.stage == "tracker"
    assert "triggered by" in found.why


@pytest.mark.parametrize(("from_s", "stage"), [(1e9, None), (6, "tracker")])
def test_code_that_has_changed_is_noticed(tmp_path, monkeypatch, from_s, stage):
    raced(tmp_path, tracker="test_diagnose:Stands")
    monkeypatch.setattr(Stands, "from_s", from_s)
    found = diagnose_folder(RunFolder(tmp_path))
    assert found.stage == stage
    assert found.why.startswith("The run does not repeat")


def test_an_outside_node_is_not_guessed_at(tmp_path):
    config = raced(tmp_path, tracker="test_diagnose:Stands") / "config.yaml"
    config.write_text(config.read_text().replace("test_diagnose:Stands", "none"))
    found = diagnose_folder(RunFolder(tmp_path))
    assert (found.stage, found.cause) == (None, "unknown")
    assert "outside" in found.why


def test_a_stored_program_is_not_run_and_its_failure_is_quoted(tmp_path):
    folder = RunFolder(raced(tmp_path, planner="test_diagnose:Raises"))
    ran = tmp_path / "ran"
    config = folder.config.read_text()
    assert "program: null" in config
    folder.config.write_text(config.replace("program: null", f"program: touch {ran}"))
    report = {"repeatable": True, "failure": "exited with status 3"}
    result = json.loads(folder.result.read_text()) | {"error": None, "program": report}
    folder.result.write_text(json.dumps(result))
    assert diagnose_folder(folder).why.endswith("the program exited with status 3.")
    assert not ran.exists()


def test_a_folder_with_no_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="not the folder of a finished run"):
        diagnose_folder(RunFolder(tmp_path))


def test_the_answer_is_printed_stored_reported_and_dropped(tmp_path, monkeypatch):
    folder = RunFolder(raced(tmp_path, planner="test_diagnose:Raises"))
    assert "<code>fsai diagnose</code>" in report_html([load_run(tmp_path)])

    command = [sys.executable, "-m", "fsai_sim", "diagnose", tmp_path, "--json"]
    done = subprocess.run(command, cwd=ROOT / "test", capture_output=True, text=True, check=True)
    answer = json.loads(done.stdout)
    assert list(answer) == ["stage", "time_s", "why"]
    assert (answer["stage"], answer["time_s"]) == ("planner", 3.0)
    assert "KeyError" in answer["why"]

    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "test_diagnose", None)  # so that it cannot be imported
        page = report_html([load_run(tmp_path)])
    assert page.index("The planner is to blame") < page.index('id="result"')
    assert "<b>gate" not in page

    folder.diagnosis.write_text(folder.diagnosis.read_text().replace('"format": 1', '"format": 9'))
    assert "the diagnosis is left out" in load_run(tmp_path).notes[-1]
    RunFolder.create(prepare_race(load_config()), tmp_path, force=True)
    assert not folder.diagnosis.exists()
