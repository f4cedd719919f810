"""A vehicle from a log: hidden values come back, and a real car's unseen driving is predicted."""

import re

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
from random_cars import fit_of, misses, race_log, random_car

from fsai_sim.analysis.fitting.fit import Fit, fit_vehicle
from fsai_sim.analysis.fitting.plausibility import check_height
from fsai_sim.analysis.fitting.replay import predict
from fsai_sim.analysis.fitting.report import table, yaw_error
from fsai_sim.analysis.fitting.selection import Estimate
from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import SHARED, fsai, raced, read_telemetry

needs_real_log = pytest.mark.skipif(not PUTNAM_PARK.is_file(), reason="../shared/logs is absent")
FAST_CAR = SHARED.parent / "cars" / "fsg_electric.yaml"
NEEDED = "t", "vx", "steer", "yaw_rate"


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
    log = log_of(tmp_path, {name: driven[name] for name in NEEDED})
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


@pytest.mark.parametrize("seed", [1, 5], ids=["single_track", "four_wheel"])
def test_the_true_car_replays_its_own_race_at_the_limit(tmp_path, seed):
    car = random_car(seed)[1]
    log = read_log(raced(tmp_path, vehicle=car, track="random:1", controller="mpc", map="known"))
    actual = load_vehicle(**car)
    assert log.friction_used(actual).max() > 0.85 * actual.tyre.D
    assert rms(predict(log, actual)["yaw_rate"] - log.channels["yaw_rate"].values) < 0.002


def test_a_prediction_does_not_spin_where_the_logs_car_only_slid(tmp_path):
    log, car = read_log(race_log(0, tmp_path)), random_car(0)[1]
    car["rear_tyre"]["D"] *= 0.9
    error = yaw_error(log, predict(log, load_vehicle(**car))["yaw_rate"], 1.6)
    assert not error.is_worse_than_kinematic


@pytest.mark.skipif(not FAST_CAR.is_file(), reason="../shared/cars is absent")
@pytest.mark.slow
def test_a_fit_that_starts_from_the_true_car_stays_there(tmp_path):
    actual = load_vehicle(str(FAST_CAR))
    log = read_log(raced(tmp_path, vehicle=str(FAST_CAR), controller="mpc", map="known"))
    fit, truth = fit_vehicle(log, actual), true_values(actual)
    assert fit.vehicle.yaw_inertia_kgm2 == pytest.approx(110, rel=0.01)
    assert all(abs(e.value - truth[e.key]) <= (e.uncertainty or 1e-3) for e in fit.estimates)
    blind = read_log(tmp_path, ["throttle=", "brake="])
    assert rms(predict(blind, actual)["yaw_rate"] - log.channels["yaw_rate"].values) < 0.01


@pytest.mark.slow
def test_determined_values_of_random_cars_lie_within_their_stated_errors(tmp_path):
    """A slice of `benchmarks/vehicle_fit.py --cars`."""
    fits = {seed: fit_of(seed, race_log(seed, tmp_path / str(seed))) for seed in (3, 9, 22)}
    sure = [m for seed, fit in fits.items() for m in misses(seed, fit) if m.status == "determined"]
    assert len(sure) >= 18
    assert np.mean([each.is_within for each in sure]) >= 0.9
    assert max(each.share for each in sure) < 0.15


@pytest.fixture(scope="module")
def gentle():
    driven = simulate(load_vehicle(), 12, 4.0)
    return {name: driven[name] for name in NEEDED}


@pytest.mark.parametrize(
    ("channel", "header", "factor", "unit"),
    [
        ("vx", "vx", 1 / 0.44704, "[mph]"),
        ("vx", "vx", 3.6, "[km/h]"),
        ("vx", "vx (km/h)", 1, "[m/s]"),
        ("steer", "steer", 1 / np.radians(21), "[deg]*21"),
        ("steer", "steer", 1 / np.radians(27), "[deg]*2"),
        ("steer", "steer (deg)", np.degrees(4), "[deg]*0.2"),
        ("steer", "steer", np.degrees(1), "[deg]"),
        ("steer", "steer (deg)", 1, "[rad]"),
        ("yaw_rate", "yaw_rate", np.degrees(1), "[deg/s]"),
    ],
)
def test_a_wrong_unit_is_refused_with_the_flag_that_settles_it(
    tmp_path, gentle, channel, header, factor, unit
):
    others = {name: values for name, values in gentle.items() if name != channel}
    path = write_csv(tmp_path / "log.csv", others | {header: factor * gentle[channel]})
    with pytest.raises(InputError) as refusal:
        fit_vehicle(read_log(path), load_vehicle())
    flags = re.findall(r"--column '(.*?)'", str(refusal.value))
    flag = next(each for each in flags if each.startswith(f"{channel}={channel}{unit}"))
    settled = read_log(path, [flag]).channels[channel].values
    np.testing.assert_allclose(settled, gentle[channel], rtol=0.1, atol=1e-4)


def test_a_race_in_mph_is_not_taken_for_a_sliding_car(tmp_path):
    driven = read_telemetry(race_log(4, tmp_path).with_name("race"))
    columns = {name: driven[name] for name in NEEDED} | {"vx": driven["vx"] / 0.44704}
    with pytest.raises(InputError, match=r"'vx=vx\[mph\]'"):
        fit_of(4, write_csv(tmp_path / "log.csv", columns))


def test_a_race_steered_from_minus_1_to_1_is_not_taken_for_mph(tmp_path):
    driven = read_telemetry(race_log(4, tmp_path).with_name("race"))
    columns = {name: driven[name] for name in NEEDED} | {"steer": driven["steer"] / np.radians(27)}
    with pytest.raises(InputError, match=r"likely steer is from -1 to 1, of a lock such as 2[5-9]"):
        fit_of(4, write_csv(tmp_path / "log.csv", columns))


def test_a_prediction_checks_the_units_too(tmp_path, gentle):
    write_csv(tmp_path / "log.csv", gentle | {"vx": gentle["vx"] / 0.44704})
    done = fsai("vehicle", "predict", "log.csv", cwd=tmp_path)
    assert (done.returncode, "'vx=vx[mph]'" in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


def test_a_fit_may_not_move_the_measured_height_far(tmp_path):
    driven = simulate(load_vehicle(**HIDDEN | {"cog_height_m": 0.2}), 15)
    log = log_of(tmp_path, {name: driven[name] for name in (*NEEDED, "vy")})
    start = load_vehicle(**HIDDEN | {"cog_height_m": 0.5})
    with pytest.raises(InputError, match=r"cog_height_m would move from 0\.50 to 0\.[12]"):
        check_height(start, fit_vehicle(log, start).vehicle)


def test_the_tables_columns_stay_apart():
    row = Estimate("steering.offset_deg", -1.234e-5, -5.369e-5, 1.2e-5, "rough")
    cells = table(Fit(load_vehicle(), [row], {}, []))[1].split()
    assert cells == [row.key, "-1.234e-05", "-5.369e-05", "1.2e-05", "rough"]


def test_a_low_gain_that_the_start_declares_is_fitted(tmp_path, gentle):
    log = log_of(tmp_path, gentle | {"steer": 2 * gentle["steer"]})
    fit = fit_vehicle(log, load_vehicle(steering={"gain": 0.55}))
    assert fit.vehicle.steering.gain == pytest.approx(0.5, rel=0.05)


def test_a_fit_worse_than_the_kinematic_model_fails_and_writes_nothing(tmp_path, gentle):
    at_once = gentle["vx"] * np.tan(gentle["steer"]) / 1.53  # no car with mass turns so
    write_csv(tmp_path / "log.csv", gentle | {"yaw_rate": at_once})
    done = fsai("vehicle", "fit", "log.csv", cwd=tmp_path)
    assert done.returncode == 1
    assert "worse than the kinematic model, so it is not written. Check" in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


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
