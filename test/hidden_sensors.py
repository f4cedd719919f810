"""A simulated drive with sensors that nobody is told of, and what sensors.yaml makes of it."""

import dataclasses

import numpy as np
import yaml
from scipy.spatial import KDTree

from fsai_sim.analysis.mapping.sensor_fit import fit_sensors
from fsai_sim.analysis.mapping.smoothing import smooth_drive
from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim import Simulation
from fsai_sim.support.settings import flatten
from helpers import race_of

RANGES = {
    "cones.rate_hz": (6, 15),
    "cones.range_m": (14, 24),
    "cones.view_deg": (100, 180),
    "cones.colour_range_m": (6, 12),
    "cones.range_noise_m": (0.02, 0.08),
    "cones.bearing_noise_rad": (0.002, 0.008),
    "cones.miss_rate": (0.02, 0.3),
    "cones.wrong_colour_rate": (0, 0.1),
    "cones.false_per_frame": (0, 1),
    "errors.mount_yaw_deg": (-2, 2),
    "errors.mount_x_m": (-0.3, 0.3),
    "errors.skew_s_per_rad": (-0.03, 0.03),
    "errors.time_offset_s": (-0.04, 0.04),
    "errors.stamp_jitter_s": (0, 0.015),
    "errors.uneven_rate": (0, 0.5),
    "errors.lost_frames": (0, 0.35),
    "errors.gap_s": (0.7, 1.2),
    "errors.gaps_per_minute": (4, 10),
    "errors.min_range_m": (2.5, 4),
    "errors.clutter_per_100_m": (0, 20),
}


def round_trip(seed, laps=2):
    """The hidden settings, and those found, by dotted key. The car is driven on a known map."""
    rng = np.random.default_rng(seed)
    hidden = {key: round(float(rng.uniform(*span)), 4) for key, span in RANGES.items()}
    mount = {"x_m": round(float(rng.uniform(0, 1.5)), 2)}
    race = race_of(
        track="competition",
        seed=seed,
        laps=laps,
        map="known",
        conditions="race_day",
        sensors__cones__mount=mount,
        **{f"sensors.{key}": value for key, value in hidden.items()},
    )
    sim, driver, observations = Simulation(race), Driver("lookahead"), []
    driver.reset(sim.briefing)
    first = sim.car.pose
    while not sim.is_over:
        observations.append(sim.observation)
        sim.step(driver.answer(sim.observation, False))
    stated = load_sensors(cones={"mount": mount})
    drive = smooth_drive(observations, briefing_with(sim.briefing, stated))
    return hidden, found_in(fit_sensors(drive, on_track(drive, race.track, first), stated))


def briefing_with(briefing, sensors):
    return dataclasses.replace(briefing, sensors=sensors, track=None)


def on_track(drive, track, first_pose):
    """Clutter stands a metre or more from every cone, once the map is turned onto the track."""
    places = first_pose.to_parent(drive.objects.positions) @ (1, 1j)
    cones, tree = track.cones.positions @ (1, 1j), KDTree(track.cones.positions)
    for _ in range(20):
        gaps, nearest = tree.query(np.column_stack([places.real, places.imag]))
        paired = gaps <= np.quantile(gaps, 0.6)
        turn, shift = np.polyfit(places[paired], cones[nearest[paired]], 1)
        places = turn * places + shift
    return gaps < 0.7


def found_in(text):
    return flatten(yaml.safe_load(text))
