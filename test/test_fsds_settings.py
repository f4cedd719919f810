"""The sensors of a team's settings.json for FSDS."""

import json
import shutil

import numpy as np
import pytest
import yaml

from fsai_sim.inputs.mount import MountPose
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.extra_sensors import sensor_alone
from fsai_sim.race.settings.fsds_file import read_fsds_sensors
from fsai_sim.race.settings.fsds_sensors import STOCK
from fsai_sim.sim.sensors.suite import live_cones_of
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import settings_text
from fsai_sim.vehicle.state import CarState
from helpers import ROOT

SETTINGS = ROOT / "test" / "fsds_settings.json"


def fsds_race(file=None, **overrides):
    given = {"interface": "fsds", "track": "acceleration", **overrides}
    return prepare_race(load_config(file, [given]))


def test_names_mounts_and_shapes_are_read_past_comments():
    sensors = read_fsds_sensors(SETTINGS)
    assert sensors.names == ["Nose", "left", "ranger"]
    assert (sensors.gnss, sensors.ground_speed) == (False, True)
    found = sensors.laid_over(load_config().sensors, 0.75)
    nose, left = found["Nose"], found["left"]
    assert nose.mount == MountPose(2.0, 0.125, 0.25, 0, 2, -10)
    assert nose.elevations_deg == (0, -2, -4, -6, -8)
    assert (nose.azimuth_step_deg, nose.rate_hz, nose.motion_distortion) == (0.25, 20, False)
    assert (left.width, left.height, left.view_deg, left.mount.y_m) == (96, 64, 70, 0.25)
    assert [camera.depth for camera in sensors.cameras] == [False, True]


def test_a_run_keeps_the_sensors_and_does_not_need_the_file(tmp_path):
    shutil.copy(SETTINGS, tmp_path / "settings.json")
    (file := tmp_path / "race.yaml").write_text("bridge: {fsds: {settings: settings.json}}")
    race = fsds_race(file)
    file.write_text(settings_text(race.asked))
    (tmp_path / "settings.json").unlink()
    assert fsds_race(file).config == race.config
    assert race.config.bridge.fsds.fitted == read_fsds_sensors(SETTINGS)
    assert (race.config.sensors.gnss.enabled, race.config.sensors.ground_speed.enabled) == (
        None,
        True,
    )


def test_the_stock_car_has_gps_and_ground_speed_unless_they_are_turned_off():
    config = fsds_race(sensors={"gnss": {"enabled": False}}).config
    assert (config.sensors.gnss.enabled, config.sensors.ground_speed.enabled) == (False, True)
    assert config.bridge.fsds.fitted.names == ["Lidar1", "Lidar2", "cam1", "cam2"]


def test_a_stored_run_keeps_its_names_its_frames_and_its_lack_of_sensors(tmp_path):
    stored = yaml.safe_load((ROOT / "test/released_38205f7/recorded/config.yaml").read_text())
    (file := tmp_path / "config.yaml").write_text(yaml.safe_dump(stored | {"interface": "fsds"}))
    config = prepare_race(load_config(file)).config
    fsds = config.bridge.fsds
    assert (fsds.prefixed, fsds.optical_frames, fsds.fitted.names) == (True, False, [])
    assert not config.sensors.ground_speed.enabled


def test_two_cameras_share_the_scene_but_not_their_noise():
    race = fsds_race(bridge={"fsds": {"settings": str(SETTINGS)}})
    camera = race.config.bridge.fsds.fitted.laid_over(race.config.sensors, 0.0)["left"]
    car, cones = CarState(0, *race.track.start), live_cones_of(race)
    one, again, other = (
        sensor_alone(race, cones, name, camera).step(car).camera.colour.astype(int)
        for name in "aab"
    )
    assert np.array_equal(one, again)
    assert 1 < np.std(one - other) < 2 * camera.pixel_noise


def test_the_stock_lidars_fire_4096_beams():
    lidar = STOCK.laid_over(load_config().sensors, 0.0)["Lidar2"]
    assert len(lidar.elevations_deg) * lidar.view_deg / lidar.azimuth_step_deg == 4096


LIDAR = {"SensorType": 6, "Enabled": True, "Z": 0.3}


@pytest.mark.parametrize(
    ("car", "cause"),
    [
        ({"Sensors": {"L": LIDAR | {"Z": -1}}}, "L: Z is the height above the ground"),
        ({"Sensors": {"L": LIDAR | {"X": "far"}}}, "L: X: Expected `float`"),
        ({"Sensors": {"L": LIDAR | {"PointsPerScan": 10**6}}}, "L: azimuth_step_deg"),
        ({"Sensors": {"L": LIDAR | {"HorizontalFOVEnd": -5}}}, "L: the horizontal view"),
        ({"Sensors": {"my lidar": LIDAR}}, "my lidar: name"),
        ({"Sensors": []}, "Sensors: Expected `object`"),
        ({"Sensors": {"L": LIDAR}, "Cameras": {"L": {"Z": 1}}}, "two sensors are named L"),
        ({"Cameras": {"C": {"Z": 1, "CaptureSettings": [{"ImageType": 5}]}}}, "C: ImageType"),
        ({"Cameras": {"C": {"Z": 1, "CaptureSettings": [{"Width": 9000}]}}}, "C: width"),
        (None, "has no FSCar"),
    ],
)
def test_a_mistake_is_named(tmp_path, car, cause):
    (file := tmp_path / "s.json").write_text(
        json.dumps({"Vehicles": {"FSCar": car} if car else {}})
    )
    with pytest.raises(InputError, match=cause):
        fsds_race(bridge={"fsds": {"settings": str(file)}})
