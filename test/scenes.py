"""Small scenes for the tests of the 3D lidar and the camera."""

from dataclasses import replace
from functools import cache

from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.track.cones import Cones
from fsai_sim.track.sources import load_track

track_named = cache(load_track)

EXACT_LIDAR = {
    "mount": {"x_m": 0, "z_m": 1},
    "range_noise_m": 0,
    "dropout": 0,
    "beam_divergence_rad": 0,
    "clutter_per_100_m": 0,
}
EXACT_CAMERA = {
    "mount": {"x_m": 0, "z_m": 1, "pitch_deg": 0},
    "view_deg": 90,  # a focal length of 320 pixels
    "pixel_noise": 0,
    "depth_noise_per_m": 0,
}


def exact(sensor, rows=(), *, fallen=None, seed=0, lidar3d=(), camera=()):
    """A noiseless sensor 1 m above the origin, among only these cones of x, y and colour.

    With `fallen`, the first is knocked down afterwards, with its tip on that heading.
    """
    track = replace(track_named("acceleration"), cones=Cones.from_rows(list(rows)))
    settings = load_sensors(lidar3d=EXACT_LIDAR | dict(lidar3d), camera=EXACT_CAMERA | dict(camera))
    cones = LiveCones(track.cones)
    built = sensor(settings, track, cones, seed)
    if fallen is not None:
        cones.fallen[0], cones.headings[0] = True, fallen
    return built


def on_track(sensor, name, seed=0, **settings):
    track = track_named(name)
    return sensor(load_sensors(**settings), track, LiveCones(track.cones), seed), track
