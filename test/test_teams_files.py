"""Other simulators' cars, and teams' logs, clouds and maps."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from driven_logs import write_csv
from test_detect_files import CONES, scene
from test_logs import CLEAN, T, assert_is_clean

from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.cli.detect import detect
from fsai_sim.race.config import load_config
from fsai_sim.support.errors import InputError
from fsai_sim.support.kitti import read_kitti
from fsai_sim.support.pcd import read_pcd
from fsai_sim.track.cones import Colour
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import sorted_cones

CASES = Path(__file__).resolve().parents[2] / "shared" / "cases"
needs_cases = pytest.mark.skipif(not (CASES / "files").is_dir(), reason="needs ../shared")
FSSIM = {
    "inertia": {"m": 200, "m_driver": 70, "I_z": "1e2"},
    "kinematics": {"l": 1.5, "b_F": 1.2, "b_R": 1.1, "w_front": 0.4},
    "tire": {"tire_coefficient": 0.5, "B": 10, "C": -1.5, "D": 1.6, "E": 0},
    "aero": {"C_Down": {"a": 2, "b": 3, "c": 0.5}, "C_drag": 0.9},
    "drivetrain": {"Cm1": 2000, "Cr0": 98.1, "r_dyn": 0.2},
}


def car_from(folder, tree):
    (folder / "car.yaml").write_text(yaml.safe_dump(tree))
    return load_vehicle(str(folder / "car.yaml"))


@needs_cases
@pytest.mark.parametrize(
    ("name", "downforce", "drag"),
    [("eufs", 1.1, 0.8), ("fssim", 1.08, 0.8), ("pacsim", 1.135, 0.851)],
)
def test_each_simulators_file_gives_the_same_car(name, downforce, drag):
    car = load_config(overrides=[{"vehicle": str(CASES / "files" / f"car_{name}.yaml")}]).vehicle
    sizes = car.mass_kg, car.yaw_inertia_kgm2, car.cog_to_front_m, car.cog_to_rear_m
    assert sizes == pytest.approx((240, 130, 0.88, 0.72))
    assert (car.tyre.B, car.tyre.C, car.tyre.D) == (11, 1.4, 1.2)
    assert (car.wheel_track_m, car.wheel_radius_m) == (1.25, 0.23)
    assert (car.downforce_kg_per_m, car.drag_kg_per_m) == pytest.approx((downforce, drag), abs=1e-3)


def test_fssims_keys_mean_what_its_dynamics_do_and_the_rest_is_said_once(tmp_path, caplog):
    for _ in range(2):
        car = car_from(tmp_path, {"car": FSSIM})
    assert (car.mass_kg, car.yaw_inertia_kgm2, car.wheel_track_m) == (200, 100, 1.15)
    assert (car.tyre.B, car.tyre.D, car.downforce_kg_per_m) == (20, 0.8, 3)
    assert (car.drive.axle_torque_nm, car.drive.torque_caps) == (200, ())
    assert (car.rolling_resistance, car.brakes.deceleration_mps2) == (0.05, 10)
    assert caplog.messages == [
        "vehicle: read as a file of FSSIM. Taken from ads_dv: cog_height_m, body, steering, "
        "drive.max_rpm, brakes.front_share. Not used: inertia.m_driver."
    ]


def test_eufs_ranges_are_the_cars_limits_and_distances_to_the_axles_are_no_track(tmp_path):
    ranges = {
        "acceleration": {"max": 3, "min": -7},
        "velocity": {"max": 20},
        "steering": {"max": 0.5, "min": -0.5},
    }
    kinematics = FSSIM["kinematics"] | {"b_F": 0.9, "b_R": 0.6}
    car = car_from(tmp_path, FSSIM | {"input_ranges": ranges, "kinematics": kinematics})
    assert (car.drive.axle_torque_nm, car.brakes.deceleration_mps2) == (60, 7)
    assert (car.drive.max_rpm / car.rpm_per_mps, car.max_steer_rad) == pytest.approx((20, 0.5))
    assert car.wheel_track_m == load_vehicle().wheel_track_m


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inertia": {"m": 200}}, "missing key `inertia.I_z`"),
        ({"inertia": {"m": "2,5", "I_z": 90}}, "inertia.m: '2,5' is not a plain number"),
        ({"inertia": {"m": 0, "I_z": 90}}, "inertia.m: must be above zero"),
        ({"kinematics": {"l": 1.5, "w_front": 45}}, "w_front: must be a share"),
        ({"vehicle_model": {"m": 200}}, "simple_bicycle_model"),
    ],
)
def test_a_bad_car_is_refused_under_its_own_key(tmp_path, change, message):
    with pytest.raises(InputError, match=f"car.yaml: .*{message}"):
        car_from(tmp_path, FSSIM | change)


@needs_cases
@pytest.mark.parametrize("name", ["log_T_is_throttle.csv", "log_nanoseconds_since_boot.csv"])
def test_the_shared_logs_are_the_clean_one(name):
    log, clean = read_log(CASES / "files" / name), read_log(CASES / "verdicts" / "gentle_ok.csv")
    assert log.t == pytest.approx(clean.t, abs=1e-5)
    assert log.channels.keys() == clean.channels.keys()
    for channel, series in clean.channels.items():
        assert log.channels[channel].values == pytest.approx(series.values, abs=1e-4)


@pytest.mark.parametrize(
    "times",
    [
        {"T": T / 10, "time": T},
        {"t": np.cos(T), "stamp": T},
        {"T": np.cos(T), "t": T},
        {"time": 0 * T, "T": T},
        *({"time": (T + boot) * unit} for boot in (0, 900, 2e5) for unit in (1e6, 1e9)),
    ],
)
def test_the_time_is_the_column_that_counts_up_in_the_unit_of_its_steps(tmp_path, times):
    channels = {name: values for name, values in CLEAN.items() if name != "t"}
    assert_is_clean(read_log(write_csv(tmp_path / "log.csv", times | channels)))


def kitti(path, points, *more):
    np.column_stack([points, *more]).astype("<f4").tofile(path)
    return path


@pytest.mark.parametrize("width", [4, 5])
@pytest.mark.parametrize("most", [0, 1, 255])
def test_a_kitti_cloud_whose_size_fits_either_width(tmp_path, width, most):
    rng = np.random.default_rng(0)
    points = rng.permutation(scene())[:1000]
    more = [most * rng.random(1000), np.arange(1000) % 32][: width - 3]
    read = read_kitti(kitti(tmp_path / "a.bin", points, *more), ("intensity",))
    assert read == pytest.approx(np.column_stack([points, more[0]]), rel=1e-6)


def test_other_bytes_are_no_kitti_cloud(tmp_path):
    path, points = tmp_path / "a.bin", scene()
    for data, message in [
        (b"", "empty"),
        (kitti(path, points).read_bytes(), "not a KITTI cloud"),
        (np.random.default_rng(0).bytes(80_000), "not a KITTI cloud"),
        (kitti(path, points, 0 * points[:, 0]).read_bytes()[:-4], "cut short"),
    ]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=message):
            read_kitti(path)


@needs_cases
def test_the_shared_kitti_cloud_is_the_pcd():
    cloud = read_kitti(CASES / "files" / "cloud_kitti.bin")
    assert np.array_equal(cloud, read_pcd(CASES / "verdicts" / "cloud_ok.pcd"))


def test_detect_leaves_out_the_cars_own_wheels(tmp_path, capsys, caplog):
    near = [(0.7, 0.65), (0.7, -0.65), (0.7, 2.2)]
    sides = [(x, y + dy, z) for x, y in near for dy in (-0.04, 0.04) for z in (-0.9, -0.75)]
    points = np.vstack([scene(), sides])
    file = str(kitti(tmp_path / "a.bin", points, np.ones(len(points))))
    for keep_wheels, expected in (True, [*near, *CONES]), (False, [near[2], *CONES]):
        detect([file], as_json=True, keep_wheels=keep_wheels)
        found = [(cone["x"], cone["y"]) for cone in json.loads(capsys.readouterr().out)[file]]
        assert len(found) == len(expected)
        assert all(min(math.dist(place, each) for each in found) < 0.1 for place in expected)
    assert "left out 2" in caplog.text


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("legend", ["", "# C x y colour\n"])
def test_a_map_whose_rows_start_with_a_letter(tmp_path, separator, legend):
    track = load_track("random:1")
    cones = zip(track.cones.positions.tolist(), track.cones.colours.tolist(), strict=True)
    rows = [("L", 1, 2, 3, 4, 5), ("P", *map(float, track.start)), ("W", 0.5, 0.5), ("P", 9, 9, 0)]
    rows += [("C", x, y, f"{Colour(colour).label}_cone") for (x, y), colour in cones]
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    (tmp_path / "map.txt").write_text(legend + text)
    read = load_track(tmp_path / "map.txt")
    assert np.array_equal(sorted_cones(read.cones), sorted_cones(track.cones))
    assert read.start == pytest.approx(track.start)
    assert any(note.endswith("1 of L, 1 of W, 1 of P") for note in read.warnings)
