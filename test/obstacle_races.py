"""Races with one thing in the lane, and whether there was room to pass it."""

import numpy as np

from fsai_sim.race.runner import run_race
from fsai_sim.support.geometry import distances_to_segments
from helpers import FAST_CAR, race_of

AMPLE_ROOM_M = 0.6  # more than the car's width: with so much, it must not stop
THINGS = (
    {"obstacle": {"size_m": 0.3}},
    {"obstacle": {"size_m": 0.6}},
    {"obstacle": {"size_m": 1.2}},
    {"obstacle": {"size_m": 2.5}},
    {"cone": {"colour": "blue"}},
    {"cone": {"colour": "yellow"}},
    {"cone": {"colour": "orange"}},
    {"cone": {"colour": "blue", "fallen": True}},
)
LATER = {"mission": "trackdrive", "laps": 2}
DRIVERS = {
    "lookahead": {"controller": "lookahead"},
    "mpc": {"controller": "mpc"},
    "mpc, from lap 2": {"controller": "mpc", **LATER},
    "pure_pursuit": {"tracker": "pure_pursuit"},
}


def drawn_race(driver, seed, car="ads_dv", conditions="race_day"):
    """The thing, its place and the circuit all follow from the seed."""
    rng = np.random.default_rng(seed)
    ((kind, thing),) = THINGS[seed % len(THINGS)].items()
    place = {"along_m": round(rng.uniform(25, 110)), "left_m": round(rng.uniform(-1.4, 1.4), 1)}
    when = {"at": {"along_m": 150}} if "laps" in DRIVERS[driver] else {}
    return race_of(
        track=f"competition:{seed}",
        seed=seed,
        conditions=conditions,
        vehicle=str(FAST_CAR) if car == "fast" else car,
        events=[{**when, kind: thing | place}],
        vcu__ready_s=2,
        **DRIVERS[driver],
    )


def spare_room_m(race):
    """Of the wider gap between the thing and an edge, beyond the car's width."""
    (event,) = race.config.events
    thing, track, body = event.cone or event.obstacle, race.track, race.actual_vehicle.body
    pose = track.lane.pose_at(track.start_station + body.nose_m + thing.along_m)
    place = pose.to_parent(np.array([0.0, thing.left_m]))
    wider = max(distances_to_segments(place, r[:-1], r[1:]).min() for r in track.lane.rows())
    radius = event.obstacle.size_m / 2 if event.obstacle else track.cones.radii.min()
    return wider - radius - track.cones.radii.min() - body.width_m


def outcome_of(race):
    """`passed`, `stopped`, `stopped needlessly`, `hit` or `failed`; and the result."""
    result = run_race(race)
    if result.cones_hit or result.off_course:
        return "hit", result
    if result.status == "finished":
        return "passed", result
    if "blocks it" not in (result.error or ""):
        return "failed", result
    return "stopped" if spare_room_m(race) < AMPLE_ROOM_M else "stopped needlessly", result
