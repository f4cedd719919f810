"""Logs for the vehicle fit: a real one, and those of a simulated car with noisy sensors."""

from pathlib import Path

import numpy as np
from scipy.integrate import odeint

from fsai_sim.analysis.fitting.quantities import cornering_quantities, pedal_quantities
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Fleet

PUTNAM_PARK = Path(__file__).resolve().parents[2] / "shared" / "logs" / "putnam_park.csv"
AV21 = "mass_kg: 790\ncog_to_front_m: 1.248\ncog_to_rear_m: 1.733\n"
HIDDEN = {
    "yaw_inertia_kgm2": 210,
    "drag_kg_per_m": 0.7,
    "rolling_resistance": 0.035,
    "downforce_kg_per_m": 2,
    "aero_front_share": 0.4,
    "tyre": {"B": 9, "D": 0.95},
    "rear_tyre": {"B": 13, "D": 1.1},
    "steering": {"gain": 0.9, "offset_deg": 1.2, "lag_s": 0.08, "delay_s": 0.03},
    "drive": {"axle_torque_nm": 160, "lag_s": 0.15, "delay_s": 0.04},
    "brakes": {"deceleration_mps2": 7.5, "lag_s": 0.1, "delay_s": 0.06},
}
TEXTBOOK_START = {
    "mass_kg": 240,
    "cog_to_front_m": 0.85,
    "cog_to_rear_m": 0.7,
    "drive": {"axles": "rear"},
}
TEXTBOOK = {
    "front_stiffness": 17.4,
    "rear_stiffness": 22.8,
    "tyre.D": 1.4,
    "rear_tyre.D": 1.5,
    "yaw_inertia_kgm2": 120,
    "steering.offset_deg": -0.8,
    "steering.lag_s": 0.12,
}
_SENSORS = {
    "vx": (rows.VX, 0.03),
    "yaw_rate": (rows.YAW_RATE, 0.005),
    "vy": (rows.VY, 0.02),
    "ay": (rows.AY, 0.1),
    "ax": (rows.AX, 0.1),
    "steer": (rows.STEER_REQUEST, 0.0),
    "throttle": (rows.THROTTLE, 0.0),
    "brake": (rows.BRAKE, 0.0),
}
SENSOR_NOISE = {name: noise for name, (_, noise) in _SENSORS.items()}


def simulate(vehicle, seconds, lateral_mps2=9.0, seed=0):
    """From rest, weaving at up to about that acceleration, between 5 and 17 m/s."""
    rng, fleet = np.random.default_rng(seed), Fleet(vehicle, 1)
    fleet.place(0, Pose(0, 0, 0))
    t = np.arange(seconds * 100) / 100
    phases = rng.uniform(0, 6, 3)
    weave = np.sin(2 * np.pi * np.outer(t, [0.13, 0.47, 1.3]) + phases) @ [0.75, 0.3, 0.2]
    levels = rng.uniform(0.1, 1, seconds * 2)
    states, is_slowing = [], False
    for tick, swing in enumerate(weave):
        speed, level = fleet.state[rows.VX, 0], levels[tick // 50]
        is_slowing = speed > (5 if is_slowing else 17)
        steer = np.clip(lateral_mps2 * vehicle.wheelbase_m / max(speed, 1) ** 2, 0, 0.25) * swing
        pedals = (0, 0.5 * level * (level > 0.4)) if is_slowing else (level * (tick > 100), 0)
        fleet.step(np.array([[steer], [pedals[0]], [pedals[1]]]))
        states.append(fleet.state[:, 0].copy())
    truth = np.array(states).T
    noisy = {name: rng.normal(truth[row], noise) for name, (row, noise) in _SENSORS.items()}
    return {"t": t, **noisy}


def write_csv(path, columns, delimiter=","):
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, "%.6f", delimiter, header=delimiter.join(columns), comments="")
    return path


def halves(path, folder):
    header, *lines = path.read_text().splitlines(keepends=True)
    parts = folder / "first.csv", folder / "second.csv"
    parts[0].write_text("".join([header, *lines[: len(lines) // 2]]))
    parts[1].write_text("".join([header, *lines[len(lines) // 2 :]]))
    return parts


def true_values(actual):
    return {q.key: q.start for q in cornering_quantities(actual) + pedal_quantities(actual)}


def relative_errors(fit, actual):
    truth, found = true_values(actual), true_values(fit.vehicle)
    return {key: (found[key] - value) / (value or 1) for key, value in truth.items()}


def textbook_log(seconds, lateral_mps2=12.0, seed=0):
    """Of TEXTBOOK's car, by a single track that shares no code with ours and has static loads."""
    rng, t = np.random.default_rng(seed), np.arange(seconds * 50) / 50
    phases, known = rng.uniform(0, 6, 3), TEXTBOOK | TEXTBOOK_START
    mass, a, b = (known[key] for key in ("mass_kg", "cog_to_front_m", "cog_to_rear_m"))

    def speed(t):
        return 13 + 6 * np.sin(0.11 * t)

    def steer(t):
        waves = zip((0.7, 0.3, 0.25), (0.8, 3.1, 7.9), phases, strict=True)
        weave = sum(size * np.sin(pace * t + phase) for size, pace, phase in waves)
        return lateral_mps2 * (a + b) / speed(t) ** 2 * weave

    def force(slip, stiffness, peak, lever):
        x = slip * known[stiffness] / (1.38 * known[peak])
        grip = known[peak] * np.sin(1.38 * np.arctan(1.58 * x - 0.58 * np.arctan(x)))
        return grip * mass * 9.81 * lever / (a + b)

    def rates(state, t):
        (v, r, angle), u = state, speed(t)
        slip = angle - np.arctan((v + a * r) / u)
        front = force(slip, "front_stiffness", "tyre.D", b) * np.cos(angle)
        rear = force(-np.arctan((v - b * r) / u), "rear_stiffness", "rear_tyre.D", a)
        target = steer(t) + np.radians(known["steering.offset_deg"])
        turning = (a * front - b * rear) / known["yaw_inertia_kgm2"]
        return (front + rear) / mass - u * r, turning, (target - angle) / known["steering.lag_s"]

    yaw_rate = odeint(rates, [0, 0, 0], t, rtol=1e-6, atol=1e-8)[:, 1]
    noisy = {"vx": rng.normal(speed(t), 0.02), "yaw_rate": rng.normal(yaw_rate, 0.003)}
    return {"t": t, "steer": steer(t), **noisy}
