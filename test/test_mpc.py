"""The mpc controller in whole races. benchmarks/mpc.py runs every circuit, seed and fault."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from fsai_sim.controllers.driver import Driver
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.race.view import read_views
from fsai_sim.sim import Simulation
from fsai_sim.sim.sensors.motion import true_odometry
from fsai_sim.sim.setup import briefing_for
from fsai_sim.stack.tracking.mpc.qp import QpSolver
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.tyres import magic_formula
from helpers import (
    SHARED,
    is_clean,
    needs_shared,
    race_of,
    reference_laps,
    reference_results,
    result_of,
)

TRACKDRIVE = {"controller": "mpc", "mission": "trackdrive"}


@pytest.mark.slow
@needs_shared
def test_the_reference_circuits_on_the_known_map():
    results, ratios = reference_results(**TRACKDRIVE, laps=2, map="known")
    assert [name for name, result in results.items() if not is_clean(result)] == []
    assert np.median(list(ratios.values())) <= 1.06


@needs_shared
def test_it_maps_a_circuit_and_then_races_it(tmp_path):
    name = "pacsim/FSG19.yaml"
    race = race_of(**TRACKDRIVE, laps=3, track=str(SHARED / name), tuning__heed_flag=False)
    folder = RunFolder.create(race, tmp_path)
    result, reference = run_race(race, folder), float(reference_laps()[name]["reference_lap_s"])
    assert (is_clean(result), result.map, result.unsafe_stop) == (True, "perceived", False)
    assert result.lap_times_s[0] <= 1.6 * reference
    assert min(result.lap_times_s) <= 1.1 * reference
    mapped = load_track(folder.map)
    errors = KDTree(race.track.cones.positions).query(mapped.cones.positions)[0]
    assert np.sqrt(np.mean(errors**2)) < 0.15
    assert mapped.length_m == pytest.approx(race.track.length_m, rel=0.01)
    assert any(view.mapped and view.line for view in read_views(folder.view))


@pytest.mark.parametrize("mode", ["known", "perceived"])
@pytest.mark.parametrize(("event", "limit_s"), [("acceleration", 6.2), ("skidpad", 7.0)])
def test_the_timed_events(mode, event, limit_s):
    result = result_of(controller="mpc", track=event, map=mode)
    assert is_clean(result)
    assert result.total_s < limit_s


hardships = pytest.mark.parametrize(
    "hardship",
    [
        {"vehicle__tyre__D": 0.68, "tuning__assumed_grip": 0.8},
        {"sensors__cones__range_noise_m": 0.1, "sensors__cones__bearing_noise_rad": 0.014},
        {"vehicle": "ads_dv_2026"},
        {"vehicle": "fs_prototype"},
    ],
    ids=str,
)


@pytest.mark.slow
@needs_shared
@hardships
def test_it_finishes_the_reference_circuits_through(hardship):
    results, _ = reference_results(**TRACKDRIVE, laps=2, **hardship)
    print([(name, result.cones_hit) for name, result in results.items() if not is_clean(result)])
    assert [name for name, result in results.items() if result.status != "finished"] == []


@hardships
def test_it_races_through(hardship, oval):
    assert is_clean(result_of(**TRACKDRIVE, laps=3, track=oval, **hardship))


@pytest.mark.parametrize("tyre", [{}, {"B": 20, "C": 1.9, "E": 0.9}, {"B": 6, "C": 1.1}], ids=str)
def test_its_slip_angles_end_where_more_slip_still_gives_more_force(tyre):
    vehicle = race_of(vehicle__tyre=tyre, vehicle__rear_tyre__B=25).config.vehicle
    for each, most in zip(
        vehicle.axle_tyres, vehicle_limits_of(vehicle, 1.0).most_slips, strict=True
    ):
        forces = magic_formula(each, np.linspace(0, 0.5, 200))
        at, past = magic_formula(each, np.array([most, most + 0.005]))
        assert 0.99 * forces.max() < at < past


def test_the_constraints_that_are_left_out_do_not_change_the_answer(oval, monkeypatch):
    improve, gaps, added = QpSolver.improve, [], []

    def also_with_every_constraint(solver, *problem):
        *given, guess, iterations = problem
        whole, of_states = deepcopy(guess), solver._of_states
        errors, every = of_states(*given, guess, solver._condense(given[0], guess))
        first = every._replace(is_given=every.is_given.copy())
        every.is_given[:], count = True, first.is_given.sum()
        solved = []
        for constraints, changed in (every, whole), (first, guess):
            solver._of_states = lambda *_, constraints=constraints: (errors, constraints)
            solved.append(improve(solver, *given, changed, iterations))
        solver._of_states = of_states
        if all(solved):
            gaps.append(np.abs(whole.controls - guess.controls).max())
            added.append(first.is_given.sum() > count)
        return solved[1]

    monkeypatch.setattr(QpSolver, "improve", also_with_every_constraint)
    assert is_clean(result_of(controller="mpc", track=oval, map="known"))
    assert sum(added) > 5
    assert max(gaps) < 1e-3


def test_when_every_solve_fails_it_gets_home_slowly(oval, monkeypatch):
    monkeypatch.setattr("daqp.solve", lambda hessian, *_, **__: (0 * hessian[0], 0, -1, {}))
    result = result_of(controller="mpc", track=oval)
    assert is_clean(result)
    assert result.total_s > load_track(oval).length_m / 3.1


@pytest.mark.parametrize("controller", ["mpc", "lookahead"])
def test_perceived_reads_no_ground_truth(controller, oval):
    """A second driver, given another track and no true pose, sends the very same commands."""
    race = race_of(controller=controller, track=oval, mission="trackdrive", laps=2)
    sim, informed, misled = Simulation(race), Driver(controller), Driver(controller)
    informed.reset(sim.briefing)
    elsewhere = briefing_for(race.config, load_track("random"))
    misled.reset(replace(elsewhere, before_go=sim.briefing.before_go))
    while not sim.status.lap_times_s[1:]:
        command = informed.step(replace(sim.observation, ground_truth=true_odometry(sim.car)))
        assert misled.step(sim.observation) == command
        sim.step(command)
        assert not sim.is_over
