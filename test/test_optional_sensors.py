"""What a Python stage gets from the sensors that are off unless asked for."""

import math

import numpy as np
import pymap3d
import pytest
from sensor_users import Watcher, optional_readings

from fsai_sim.inputs.optional_readings import NO_READINGS
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS, enabled_sensors, load_sensors
from fsai_sim.sim.sensors.gnss import Gnss
from fsai_sim.sim.sensors.ground_speed import GroundSpeedSensor
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.state import CarState
from helpers import fsai, race_of, result_of

SHORT = {"track": "acceleration", "controller": "drivers:Parked", "rules__stuck_s": 1}
SMALL = {"sensors__camera": {"width": 64, "height": 48}}


def shown(**settings):
    result_of(detector="sensor_users:Watcher", **SHORT, **SMALL, **settings)
    return list(Watcher.seen)


def test_a_stage_gets_each_sensor_that_it_needs_at_its_rate_and_delay():
    seen = shown(sensors__lidar3d__delay_s=0.3, sensors__gnss__rate_hz=5)
    assert seen[0].cloud is None
    cloud, frame, *_ = optional_readings(seen[-1])
    assert (cloud.points.shape[1], len(cloud.points) > 10_000) == (3, True)
    assert (frame.colour.shape, frame.depth.shape) == ((48, 64, 3), (48, 64))
    assert not any(array.flags.writeable for array in (*cloud[1:], *frame[1:]))
    for name, ages in ("cloud", (30, 38)), ("camera", (0, 6)), ("gnss", (0, 18)):
        found = [round(100 * o.time_s) - getattr(o, name).tick for o in seen if getattr(o, name)]
        assert (min(found), max(found)) == ages
    assert all(o.ground_speed.tick == round(100 * o.time_s) for o in seen)


def test_they_are_off_by_default_and_the_user_overrules_a_stage():
    assert enabled_sensors(race_of(controller="mpc").config.sensors) == []
    assert enabled_sensors(race_of(detector="lidar").config.sensors) == ["lidar3d", "camera"]
    off = {f"sensors__{name}__enabled": False for name in OPTIONAL_SENSORS}
    assert {optional_readings(each) for each in shown(**off)} == {NO_READINGS}


def test_they_leave_the_other_sensors_noise_as_it_was():
    off = {f"sensors__{name}__enabled": False for name in OPTIONAL_SENSORS}
    one, other = shown()[-1], shown(**off)[-1]
    assert one.imu == other.imu
    assert np.array_equal(one.cones.positions, other.cones.positions)


def test_the_noiseless_preset_covers_them():
    first, *_, last = shown(sensors__preset="noiseless")
    assert first.cloud.tick < last.cloud.tick
    for one, other in zip(optional_readings(first), optional_readings(last), strict=True):
        assert all(map(np.array_equal, one[1:], other[1:]))


def test_ground_speed_is_that_of_its_mount_along_its_own_axes():
    mount = {"x_m": 2, "y_m": 0.5, "yaw_deg": 90}
    settings = load_sensors("noiseless", ground_speed={"mount": mount}).ground_speed
    sensor = GroundSpeedSensor(settings, np.random.default_rng(0))
    assert sensor.measure(CarState(3, vx=10.0, vy=-0.5, yaw_rate=1.0)) == pytest.approx(
        (3, 1.5, -9.5)
    )


def test_a_fix_is_that_of_the_antenna():
    settings = load_sensors("noiseless", gnss={"mount": {"x_m": 2, "z_m": 1}}).gnss
    car = CarState(0, 100.0, 50.0, math.pi / 2, vx=10.0, yaw_rate=1.0)
    fix = Gnss(settings, np.random.default_rng(0)).measure(car)
    place = pymap3d.geodetic2enu(*fix[1:4], 52.0786, -1.0169, 150)
    assert place == pytest.approx((100, 52, 1), abs=1e-3)
    assert (fix.east_mps, fix.north_mps) == pytest.approx((-2, 10))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"gnss": {"rate_hz": 200}}, "gnss.rate_hz.* <= 100"),
        ({"gnss": {"latitude_deg": 91}}, "gnss.latitude_deg.* <= 89"),
        ({"gnss": {"mount": {"x_m": 1530}}}, "gnss.mount.x_m.* <= 5"),
        ({"ground_speed": {"delay_s": 0.015}}, "ground_speed.*whole number of 10 ms ticks"),
        ({"ground_speed": {"noise_mps": math.nan}}, "ground_speed.noise_mps"),
        ({"tilt": {"pitch_deg_per_g": 11}}, "tilt.pitch_deg_per_g.* <= 10"),
        ({"camera": {"delay_s": 2, "rate_hz": 100}}, "camera.*holds back 323 MB"),
        (
            {"lidar3d": {"delay_s": 2, "rate_hz": 100, "dual_return": True}},
            "lidar3d.*holds back 253 MB",
        ),
    ],
)
def test_a_set_up_past_a_limit_gets_a_one_line_cause(settings, cause):
    with pytest.raises(InputError, match=rf"^sensors\.{cause}.*\Z"):
        load_sensors(**settings)


def test_a_need_for_an_unknown_sensor_is_named():
    with pytest.raises(InputError, match=r"NeedsRadar: needs: .*radar"):
        race_of(controller="sensor_users:NeedsRadar")


def test_the_command_refuses_before_it_writes_anything(tmp_path):
    run = fsai("race", "--set", "sensors.camera.width=9000", "--out", "run", cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert "sensors.camera.width" in run.stderr
    assert not (tmp_path / "run").exists()
