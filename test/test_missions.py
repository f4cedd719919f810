"""The inspections and the demonstration, a controller's requests, points and the events' lanes."""

import numpy as np
import pytest

from fsai_sim.controllers import Command
from fsai_sim.controllers.inspection import InspectionController
from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.race.config import load_config
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.report.page import report_html
from fsai_sim.report.run import load_run
from fsai_sim.sim.referee.points import points_of
from fsai_sim.sim.results.result import read_result
from fsai_sim.support.errors import InputError
from fsai_sim.track.events import Skidpad
from fsai_sim.track.sources import load_track
from helpers import race_of, read_telemetry, result_of

STEPS = {
    "inspection_a": ["sweep", "straighten", "spin_up", "spin_down", "finish"],
    "inspection_b": ["spin_up", "ebs"],
    "demo": ["sweep", "straighten", "drive", "stop", "drive_again", "ebs"],
}


class SkipsSweep(InspectionController):
    def _steer_to(self, *_):
        return None


class Coasts(InspectionController):
    def _brake(self, *_):
        return Command()


class NeverFinishes(InspectionController):
    finish_request = property(lambda _: False, lambda *_: None)


class FinishesAtSpeed(InspectionController):
    def _brake(self, *_):
        return None

    _hold = _brake


class Straight:
    def reset(self, briefing):
        pass

    def step(self, observation):
        return Command(brake=1.0) if observation.chequered_flag else Command(throttle=1.0)


class Undecided(Straight):
    finish_request = False


class OnlyEbs(Straight):
    ebs_request = False


class Panics(Straight):
    ebs_request = True


class DeclaresInReset(Straight):
    def reset(self, briefing):
        self.finish_request = False


@pytest.mark.parametrize("vehicle", ["ads_dv", "ads_dv_2026", "fs_prototype"])
@pytest.mark.parametrize("mission", STEPS)
def test_the_bundled_driver_passes(mission, vehicle):
    result = result_of(mission=mission, vehicle=vehicle)
    assert (result.status, result.controller, result.cones_hit) == ("finished", "inspection", 0)
    assert [(step.name, step.verdict) for step in result.steps] == [
        (name, "passed") for name in STEPS[mission]
    ]
    assert (result.total_s, result.points, result.track) == (None, None, "acceleration")


def test_on_stands_the_car_stays_put_and_the_steps_are_stored_and_reported(tmp_path):
    race = race_of(mission="inspection_a")
    folder = RunFolder.create(race, tmp_path / "run")
    result = run_race(race, folder)
    rows = read_telemetry(folder.path)
    assert (np.ptp(rows["x"]), np.ptp(rows["y"])) == (0, 0)
    assert read_result(folder.result).steps == result.steps
    for text in (result.summary(), report_html([load_run(folder.path)])):
        assert all(step.measured in text for step in result.steps)
    assert Outcome("finished").best_lap_s is None


@pytest.mark.parametrize(
    ("mission", "settings", "step", "measured"),
    [
        ("inspection_a", {"controller": f"{__name__}:SkipsSweep"}, "sweep", "then drove"),
        ("inspection_a", {"tuning__ramp_rpm_per_s": 15}, "spin_up", "rpm in 10.0"),
        ("inspection_a", {"controller": f"{__name__}:Coasts"}, "spin_down", "for 5.0"),
        ("inspection_a", {"controller": f"{__name__}:NeverFinishes"}, "finish", "not done in 30"),
        ("demo", {"controller": f"{__name__}:SkipsSweep"}, "sweep", "0.0 deg left"),
        ("demo", {"controller": f"{__name__}:Coasts"}, "stop", "for 10.0 m"),
    ],
)
def test_a_failed_step_says_what_was_measured(mission, settings, step, measured):
    result = result_of(mission=mission, **settings)
    assert (result.status, result.reason) == ("dnf", f"failed_{step}")
    index = STEPS[mission].index(step)
    assert measured in result.steps[index].measured
    assert {each.verdict for each in result.steps[index + 1 :]} <= {"not_reached"}


def test_the_vcu_watches_the_wheels_on_stands_and_an_early_ebs_fails():
    spinning = result_of(mission="inspection_a", controller=f"{__name__}:FinishesAtSpeed")
    assert spinning.reason == "finished_while_moving"
    early = result_of(mission="inspection_b", tuning__inspection_b_rpm=30)
    assert (early.reason, early.steps[0].verdict) == ("ai_emergency_stop", "failed")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Straight", None),
        ("OnlyEbs", None),
        ("Undecided", "unsafe_stop"),
        ("Panics", "ai_emergency_stop"),
        ("DeclaresInReset", "controller_error"),
    ],
)
def test_the_simulator_declares_only_for_a_controller_that_cannot(name, reason):
    assert result_of(track="acceleration", controller=f"{__name__}:{name}").reason == reason


def test_the_default_driver_gives_way_to_any_that_is_named():
    for named, expected in (
        ({"controller": "lookahead"}, "lookahead"),
        ({"interface": "can"}, "none"),
    ):
        assert load_config(None, [named, {"mission": "demo"}]).controller == expected
    with pytest.raises(InputError, match="steps, not laps"):
        race_of(mission="demo", laps=2)


@pytest.mark.parametrize(
    ("mission", "best_s", "total_s", "points"),
    [
        ("acceleration", None, 6, 3.5),
        ("acceleration", 4, 5, 46.4),
        ("acceleration", 4, 3, 75),
        ("acceleration", 4, 9, 3.5),
        ("acceleration", 4, None, 0),
        ("skidpad", 5, 5, 75),
        ("skidpad", 5, 6, 35.675),
        ("autocross", 20, 20, 100),
        ("autocross", 20, 500, 10),
        ("trackdrive", 200, 250, 140),
        ("trackdrive", 200, None, 50),
    ],
)
def test_points(mission, best_s, total_s, points):
    race = race_of(mission=mission, rules={mission: {"best_s": best_s}})
    assert points_of(race, total_s, 10, False) == pytest.approx(points, abs=0.01)


def test_points_reach_the_result_and_an_unsafe_stop_costs_fifty():
    straight = {"track": "acceleration", "controller": f"{__name__}:Straight"}
    assert "3.50     (none for the time" in result_of(**straight).summary()
    assert result_of(**straight, rules__acceleration__best_s=60).points == 75
    assert (
        points_of(race_of(mission="trackdrive", rules__trackdrive__best_s=99), 99, 10, True) == 150
    )


def test_the_events_lanes_are_three_metres_clear():
    cones = load_track("acceleration").cones
    assert np.abs(cones.positions[:, 1]) - cones.radii == pytest.approx(1.5)
    cones = load_track("skidpad").cones
    from_circle = np.abs(Skidpad(None).from_centre_line(cones.positions))
    clear = np.minimum(from_circle, np.abs(cones.positions[:, 1])) - cones.radii
    assert clear.min() == pytest.approx(1.5)
