"""sensors.yaml, from simulated drives whose sensors are hidden, and from a real one."""

import dataclasses

import numpy as np
import pytest
from hidden_sensors import RANGES, found_in, round_trip

from fsai_sim.analysis.drives.recorded_drive import RecordedDrive
from fsai_sim.analysis.mapping.frame_timing import frame_timing
from fsai_sim.analysis.mapping.mapped_drive import Detections, MappedDrive
from fsai_sim.analysis.mapping.sensor_fit import fit_sensors
from fsai_sim.analysis.mapping.sightings import length_covered_m
from fsai_sim.analysis.mapping.smoothing import smooth_drive
from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.errors import with_errors
from fsai_sim.sim.setup import briefing_for, schedule_of
from fsai_sim.stack.slam.graph.calibration import Calibration
from fsai_sim.support.clock import Schedule, period_of
from fsai_sim.track.cones import Cones
from helpers import SHARED, race_of

TWO_LAPS = SHARED.parent / "drives/two_laps"
WITHIN = {
    "cones.rate_hz": 0.05,
    "cones.range_m": 0.4,
    "cones.view_deg": 3,
    "cones.colour_range_m": 0.5,
    "cones.range_noise_m": 0.005,
    "cones.bearing_noise_rad": 0.001,
    "cones.miss_rate": 0.02,
    "cones.wrong_colour_rate": 0.015,
    "cones.false_per_frame": 0.1,
    "errors.mount_yaw_deg": 0.3,
    "errors.mount_x_m": 0.2,
    "errors.skew_s_per_rad": 0.002,
    "errors.time_offset_s": 0.005,
    "errors.stamp_jitter_s": 0.004,
    "errors.uneven_rate": 0.1,
    "errors.lost_frames": 0.05,
    "errors.gap_s": 0.15,
    "errors.gaps_per_minute": 2.5,
    "errors.min_range_m": 0.4,
    "errors.clutter_per_100_m": 2,
}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_it_finds_hidden_settings(seed):
    hidden, found = round_trip(seed)
    for key in RANGES:
        assert found[key] == pytest.approx(hidden[key], abs=WITHIN[key]), key


def times_of(schedule, seconds):
    return np.array([tick for tick in range(100 * seconds) if schedule.is_due(tick)]) / 100


@pytest.mark.parametrize("rate_hz", [1, 10, 13, 20, 30, 50])
@pytest.mark.parametrize("lost", [0, 0.5])
def test_lost_frames_are_neither_a_slower_rate_nor_gaps(rate_hz, lost):
    schedule = with_errors(Schedule(period_of(rate_hz)), SensorErrors(lost_frames=lost), 1)
    timing = frame_timing(times := times_of(schedule, 100))
    lost = 1 - (len(times) - 1) / (times[-1] * rate_hz)
    assert timing.rate_hz == pytest.approx(rate_hz, rel=0.005)
    assert (timing.lost_frames, timing.gaps_per_minute) == (pytest.approx(lost, abs=0.01), 0)


def test_stamps_with_no_beat_keep_their_mean_rate():
    times = np.cumsum(np.random.default_rng(0).gamma(3, 0.05, 500) + 0.01).round(2)
    timing = frame_timing(times)
    assert not timing.has_beat
    assert timing.rate_hz * (1 - timing.lost_frames) == pytest.approx(1 / 0.16, rel=0.1)


def test_a_lap_that_is_driven_again_counts_once():
    turns = np.linspace(0, 5.3 * 2 * np.pi, 2000)
    path = (30 + np.sin(1.3 * turns))[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    assert length_covered_m(path) == pytest.approx(2 * np.pi * 30, rel=0.03)


def test_a_drive_that_shows_nothing_says_so_and_keeps_what_was_stated(tmp_path):
    none = np.zeros(0, np.intp), np.zeros((0, 2)), np.zeros(0, np.uint8), np.zeros(0, np.intp)
    drive = MappedDrive(
        np.arange(3) / 10,
        *np.zeros((2, 3, 3)),
        Cones(*none[1:3]),
        Detections(*none),
        Calibration(mount_yaw_rad=2.0),
        Calibration(0.0, *[np.inf] * 7),
        0.0,
        (),
    )
    stated = load_sensors(cones={"mount": {"x_m": 1.5}}, rays={"angles_deg": [-10, 10]})
    (tmp_path / "sensors.yaml").write_text(text := fit_sensors(drive, np.zeros(0, bool), stated))
    assert load_sensors(str(tmp_path / "sensors.yaml")) == stated
    for key in "rate_hz", "range_m", "mount_yaw_deg", "skew_s_per_rad", "wheel_scale_error":
        assert f"# {key}: not determined" in text


def real_file():
    bag = RecordedDrive(TWO_LAPS)
    told = briefing_for(race_of(track="acceleration").config, None)
    briefing = dataclasses.replace(told, sensors=bag.sensors, absent=bag.absent)
    drive = smooth_drive(bag.observations(), briefing)
    return fit_sensors(drive, np.ones(len(drive.objects), bool), bag.sensors)


@pytest.mark.skipif(not TWO_LAPS.is_dir(), reason="../shared/drives is absent")
def test_a_real_drives_file_has_its_measured_errors(tmp_path):
    found = found_in(text := real_file())
    assert found["errors.mount_yaw_deg"] == pytest.approx(1.2, abs=0.3)
    assert found["errors.skew_s_per_rad"] == pytest.approx(-0.02, abs=0.003)
    assert (found["errors.min_range_m"], found["cones.range_m"]) == pytest.approx((3, 20), abs=0.6)
    assert found["cones.view_deg"] == pytest.approx(2 * 57, abs=10)
    (tmp_path / "sensors.yaml").write_text(text)
    config = race_of(track="acceleration", sensors=str(tmp_path / "sensors.yaml")).config
    intervals = np.diff(times_of(schedule_of(config, "cones"), 760))
    assert np.quantile(intervals, [0.05, 0.5, 0.95]) == pytest.approx([0.04, 0.15, 0.44], abs=0.05)
    assert np.sum(intervals > 0.5) / 10 == pytest.approx(16, abs=6)
