import numpy as np
import pytest

from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.stack.planning.gate_scores import END_FIELDS, REAL
from fsai_sim.stack.planning.last_lap import LastLap
from fsai_sim.stack.tracking.corner_cutting import Cutting, cut_corners
from helpers import (
    HUNDRED_SEEDS,
    SHARED,
    is_clean,
    needs_shared,
    race_of,
    read_telemetry,
    reference_results,
    result_of,
    shared_files,
)


@pytest.mark.parametrize("seeds", HUNDRED_SEEDS, ids=str)
def test_a_hundred_generated_tracks_without_a_cone(seeds):
    assert [seed for seed in seeds if not is_clean(result_of(seed=seed))] == []


@needs_shared
def test_the_reference_circuits():
    results, ratios = reference_results()
    pacsim = [name for name in results if name.startswith("pacsim")]
    assert len(pacsim) == 7
    assert {result.status for result in results.values()} == {"finished"}
    assert sum(map(is_clean, results.values())) >= 12
    assert sum(is_clean(results[name]) for name in pacsim) >= 5
    assert np.median([ratios[name] for name in pacsim]) <= 1.3


@pytest.mark.parametrize(
    ("event", "limit_s", "best_s"), [("acceleration", 7, 5.9), ("skidpad", 8, 6.4)]
)
def test_the_timed_events(event, limit_s, best_s):
    imported = [str(SHARED / name) for name in shared_files() if event in name]
    for track in (event, *imported):
        result = result_of(track=track)
        assert is_clean(result), track
        assert result.mission == event
        assert best_s < result.total_s < limit_s
    if event == "skidpad":
        assert result.total_s == pytest.approx(np.mean(result.lap_times_s[1::2]), abs=1e-3)


@pytest.mark.parametrize("speed", [3, 5, 7])
def test_the_steering_is_calm_at_a_steady_speed(tmp_path, oval, speed):
    race = race_of(track=oval, map="known", tuning__max_speed_mps=speed)
    run_race(race, RunFolder.create(race, tmp_path / "run"))
    assert np.median(np.abs(np.diff(read_telemetry(tmp_path / "run")["steer"][::2]))) < 0.002


@pytest.mark.slow
def test_trackdrive_is_ten_laps():
    result = result_of(mission="trackdrive", seed=2)
    assert is_clean(result)
    assert len(result.lap_times_s) == 10
    assert result.total_s == pytest.approx(sum(result.lap_times_s))


@pytest.mark.parametrize("vehicle", ["ads_dv_2026", "fs_prototype"])
def test_the_other_cars(vehicle):
    assert is_clean(result_of(vehicle=vehicle))


@needs_shared
def test_an_open_track():
    assert is_clean(result_of(track=str(SHARED / "fsds/VSV_cones.csv")))


def test_cut_corners_bend_less_and_keep_clear_of_the_cones(oval):
    route = race_of(track=oval).track.lane.route
    cutting = Cutting(2.0, 5.0, 1.2, 2.2, 4.0)
    cut, spacing = cut_corners(route, np.inf, route.left, route.right, cutting)
    bends = [np.linalg.norm(np.diff(points, 2, axis=0), axis=1) for points in (cut, route.points)]
    assert np.mean(bends[0] ** 2) / spacing**4 < 0.95 * np.mean(bends[1] ** 2) / route.spacing**4
    assert np.linalg.norm(cut[:, None] - np.vstack([route.left, route.right]), axis=2).min() > 1.19


@pytest.mark.parametrize("grip", [0.6, 0.8])
def test_it_crosses_a_fast_finish_slowly_enough_to_stop(grip):
    result = result_of(track="random:0", map="known", vehicle__tyre__D=grip)
    assert (is_clean(result), result.unsafe_stop) == (True, False)


@pytest.mark.parametrize("yaw_deg", [-2, 4])
def test_acceleration_is_clean_after_a_crooked_start(yaw_deg):
    assert is_clean(result_of(track="acceleration", events=[{"start": {"yaw_deg": yaw_deg}}]))


def gates_round_a_circuit(count):
    """Sixty to a lap, unevenly spaced, with their ends as complex numbers."""
    angles = (np.arange(count) + 0.3 * np.sin(np.arange(count) % 60 * 2.0)) * np.pi / 30
    return np.exp(1j * angles)[:, None] * np.array([28.0, 31.5])


def as_gates(ends):
    gates = np.zeros((len(ends), 2, END_FIELDS))
    gates[..., 0], gates[..., 1], gates[..., REAL] = ends.real, ends.imag, 1
    return gates


@pytest.mark.parametrize("drift", [0, 1j, 3 - 2j])
def test_the_last_lap_is_laid_on_a_map_that_has_drifted(drift):
    ends = gates_round_a_circuit(120)
    ends[45:] = ends[45:] * np.exp(0.02j) + drift
    gates = as_gates(ends)
    ahead = LastLap().extend(gates[:70], gates[70:74])
    assert len(ahead) > 15
    assert ahead == pytest.approx(gates[70 : 70 + len(ahead)], abs=0.01)


def test_other_cones_in_the_same_place_are_not_taken_for_the_last_lap():
    ends = gates_round_a_circuit(74)
    ends[60:, 1] *= 1.05
    gates = as_gates(ends)
    assert len(LastLap().extend(gates[:70], gates[70:])) == 4
