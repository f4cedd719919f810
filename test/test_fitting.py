"""A vehicle from a log: hidden values come back, and a real car's unseen driving is predicted."""

import numpy as np
import pytest
from driven_logs import (
    AV21,
    HIDDEN,
    PUTNAM_PARK,
    TEXTBOOK,
    TEXTBOOK_START,
    halves,
    relative_errors,
    simulate,
    textbook_log,
    true_values,
    write_csv,
)

from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.vehicle.fitting.fit import fit_vehicle
from fsai_sim.vehicle.fitting.replay import predict
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import fsai

needs_real_log = pytest.mark.skipif(not PUTNAM_PARK.is_file(), reason="../shared/logs is absent")


def log_of(folder, columns):
    return read_log(write_csv(folder / "log.csv", columns))


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize(
    "model", ["single_track", pytest.param("four_wheel", marks=pytest.mark.slow)]
)
def test_hidden_values_come_back_within_5_percent(tmp_path, model):
    actual = load_vehicle(model=model, **HIDDEN)
    start = load_vehicle(model=model, downforce_kg_per_m=2)
    fit = fit_vehicle(log_of(tmp_path, simulate(actual, 40)), start)
    assert {key: e for key, e in relative_errors(fit, actual).items() if abs(e) > 0.05} == {}
    truth = true_values(actual)
    unknown = [each.key for each in fit.estimates if each.uncertainty is None]
    assert unknown == ["steering.rate_rad_per_s"]
    for each in fit.estimates:
        assert abs(each.value - truth[each.key]) <= 2 * (each.uncertainty or 0), each


@pytest.mark.slow
def test_another_models_values_come_back_from_four_columns(tmp_path):
    log = log_of(tmp_path, textbook_log(60))
    found = true_values(fit_vehicle(log, load_vehicle(**TEXTBOOK_START)).vehicle)
    assert {key: found[key] for key in TEXTBOOK} == pytest.approx(TEXTBOOK, rel=0.05)


def test_a_gentle_log_leaves_the_peak_and_the_pedals_alone(tmp_path):
    driven = simulate(load_vehicle(tyre={"B": 8, "D": 1.2}, steering={"offset_deg": 1}), 20, 1.5)
    log = log_of(tmp_path, {name: driven[name] for name in ("t", "vx", "steer", "yaw_rate")})
    start = load_vehicle()
    fit = fit_vehicle(log, start)
    assert [tyre.D for tyre in fit.vehicle.axle_tyres] == [0.8, 0.8]
    assert (fit.vehicle.drive, fit.vehicle.brakes) == (start.drive, start.brakes)
    assert fit.vehicle.cog_height_m == start.cog_height_m
    assert fit.vehicle.steering.offset_deg == pytest.approx(1, rel=0.05)
    assert any("peak is not determined" in note for note in fit.notes)


def test_a_replay_of_the_true_car_is_within_the_gyros_noise(tmp_path):
    actual = load_vehicle(**HIDDEN)
    driven = simulate(actual, 15, 6.0)
    assert rms(predict(log_of(tmp_path, driven), actual)["yaw_rate"] - driven["yaw_rate"]) < 0.008


@needs_real_log
def test_half_of_a_real_log_predicts_the_other_half(tmp_path):
    seen, unseen = halves(PUTNAM_PARK, tmp_path)
    (tmp_path / "start.yaml").write_text(AV21)
    done = fsai("vehicle", "fit", seen, "--vehicle", "start.yaml", "--out", "av.yaml", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "the tyres' peak is not determined" in done.stdout
    assert (tmp_path / "av.png").read_bytes().startswith(b"\x89PNG")
    assert [tyre.D for tyre in load_vehicle(str(tmp_path / "av.yaml")).axle_tyres] == [0.8, 0.8]

    t, vx, steer, measured = np.loadtxt(unseen, delimiter=",", usecols=(0, 3, 6, 7)).T
    blind = write_csv(tmp_path / "blind.csv", {"t": t, "vx": vx, "steer": steer})
    done = fsai("vehicle", "predict", blind, "--vehicle", "av.yaml", "--out", "p.csv", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    rows = np.genfromtxt(tmp_path / "p.csv", delimiter=",", names=True)
    np.testing.assert_allclose(rows["t"], t, rtol=0, atol=1e-5)
    kinematic = vx * np.tan(steer) / 2.981
    assert rms(rows["yaw_rate"] - measured) < 0.4 * rms(kinematic - measured)


@needs_real_log
@pytest.mark.slow
def test_a_real_cars_quirks_do_not_move_its_peak_or_its_height():
    sizes = {"mass_kg": 790, "cog_to_front_m": 1.248, "cog_to_rear_m": 1.733}
    car = fit_vehicle(read_log(PUTNAM_PARK), load_vehicle(yaw_inertia_kgm2=1000, **sizes)).vehicle
    assert [*(tyre.D for tyre in car.axle_tyres), car.cog_height_m] == [0.8, 0.8, 0.3]


def test_a_bad_log_is_one_line_and_writes_nothing(tmp_path):
    (tmp_path / "log.csv").write_text("t,vx,steer,yaw_rate\n0,0,0,0\n0.1,0,0,0\n")
    done = fsai("vehicle", "fit", "log.csv", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "log.csv: the car never moves" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]
