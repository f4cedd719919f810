"""Seeded random cars, each with a noisy log of one ordinary lap, and how true their fits are."""

from typing import NamedTuple

import numpy as np
import yaml
from driven_logs import SENSOR_NOISE, true_values, write_csv

from fsai_sim.analysis.fitting.fit import fit_vehicle
from fsai_sim.analysis.fitting.start import load_start
from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.support.settings import merge
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import raced, read_telemetry

_NEEDED = "vx", "yaw_rate"
_CHANNELS = _NEEDED, (*_NEEDED, "ay"), (*_NEEDED, "ay", "ax", "throttle", "brake"), SENSOR_NOISE


class Miss(NamedTuple):
    """Of one value that a fit gave an error for."""

    key: str
    status: str
    is_within: bool  # its stated error
    share: float  # of the true value; of the quantity's floor if that is zero


def random_car(seed):
    """What a team can weigh and measure, and the whole car."""
    rng = np.random.default_rng([seed, 0])
    mass, wheelbase, front = rng.uniform(170, 320), rng.uniform(1.53, 1.7), rng.uniform(0.45, 0.55)
    radius, grip, axles = rng.uniform(0.2, 0.26), rng.uniform(0.8, 1.6), rng.integers(1, 3)
    measured = {
        "model": "four_wheel" if seed % 3 == 2 else "single_track",
        "mass_kg": mass,
        "cog_to_front_m": front * wheelbase,
        "cog_to_rear_m": (1 - front) * wheelbase,
        "cog_height_m": rng.uniform(0.24, 0.32),
        "wheel_radius_m": radius,
        "downforce_kg_per_m": max(rng.uniform(-1, 2.5), 0.0),
        "drive": {"axles": "all" if axles == 2 else "rear"},
    }

    def timing():
        return {"lag_s": max(rng.uniform(-0.03, 0.12), 0.0), "delay_s": int(rng.integers(7)) / 100}

    stiffness, push = rng.uniform(8, 14), rng.uniform(0.4, 0.8) * grip * 9.81
    hidden = {
        "yaw_inertia_kgm2": rng.uniform(0.7, 1.3) * mass * front * (1 - front) * wheelbase**2,
        "drag_kg_per_m": rng.uniform(0.2, 1.2),
        "rolling_resistance": rng.uniform(0.01, 0.04),
        "aero_front_share": rng.uniform(0.38, 0.52),
        "tyre": {"B": stiffness, "D": grip},
        "rear_tyre": {"B": stiffness * rng.uniform(1, 1.3), "D": grip * rng.uniform(1, 1.15)},
        "steering": {
            "max_deg": rng.uniform(23, 28),
            "rate_rad_per_s": rng.uniform(0.8, 3),
            "gain": rng.uniform(0.85, 1.1),
            "offset_deg": rng.uniform(-1.5, 1.5),
            **timing(),
        },
        "drive": {"axle_torque_nm": float(push * mass * radius / axles), "torque_caps": []}
        | timing(),
        "brakes": {"deceleration_mps2": rng.uniform(1, 1.5) * grip * 9.81, **timing()},
    }
    return measured, merge(measured, hidden)


def race_log(seed, folder):
    """The log's file. Seeds take the channels, the driver and the logger's rate in turn."""
    controller = "mpc" if seed % 5 < 2 else "lookahead"
    car = random_car(seed)[1]
    settings = {"track": f"random:{seed}", "controller": controller, "map": "known"}
    truth = read_telemetry(raced(folder / "race", vehicle=car, seed=seed, **settings))
    truth, rng = truth[:: 1 + (seed % 7 < 3)], np.random.default_rng([seed, 1])
    names = _CHANNELS[seed % 4]
    columns = {name: rng.normal(truth[name], SENSOR_NOISE[name]) for name in names}
    columns["yaw_rate"] += rng.normal(0, 0.002)  # the gyro's bias
    return write_csv(folder / "log.csv", {"t": truth["t"], **columns, "steer": truth["steer_cmd"]})


def fit_of(seed, log):
    start = log.with_name("start.yaml")
    start.write_text(yaml.safe_dump(random_car(seed)[0]))
    return fit_vehicle(read_log(log), load_start(str(start))[0])


def misses(seed, fit):
    truth = true_values(load_vehicle(**random_car(seed)[1]))
    return [
        Miss(key, status, error <= uncertainty, error / (abs(truth[key]) or 0.1))
        for key, _, value, uncertainty, status, _ in fit.estimates
        if uncertainty is not None
        for error in [abs(value - truth[key])]
    ]
