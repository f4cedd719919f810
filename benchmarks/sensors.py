"""The 3D lidars and the camera against real time on one core, and on larger tracks."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tracks import USUAL_PAIRS, write_ring

from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.sim.sensors.camera import Camera
from fsai_sim.sim.sensors.lidar3d import Lidar3d
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.track.model import Track
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.state import CarState

SPEED_MPS = 12.0
FRAMES = 100
Sense = Callable[[CarState], object]


def sensors_on(track: Track) -> dict[str, tuple[Sense, float]]:
    """By name: what takes a frame, and its rate."""
    cones, settings = LiveCones(track.cones), load_sensors()
    found: dict[str, tuple[Sense, float]] = {}
    for name in ("vlp16", "pandar40p"):
        chosen = load_sensors(lidar3d=name)
        found[name] = Lidar3d(chosen, track, cones, 0).sweep, chosen.lidar3d.rate_hz
    found["camera"] = Camera(settings, track, cones, 0).capture, settings.camera.rate_hz
    return found


def frame_s(sense: Sense, rate_hz: float, track: Track) -> float:
    times = np.arange(FRAMES) / rate_hz
    cars = [
        CarState(round(100 * t), *track.lane.pose_at(SPEED_MPS * t), vx=SPEED_MPS, yaw_rate=0.3)
        for t in times
    ]
    start = time.process_time()
    for car in cars:
        sense(car)
    return (time.process_time() - start) / FRAMES


def main(path: Path) -> None:
    usual: dict[str, float] = {}
    for scale in (1, 10, 100):
        write_ring(path, scale * USUAL_PAIRS)
        track = load_track(path)
        for name, (sense, rate_hz) in sensors_on(track).items():
            cost_s = min(frame_s(sense, rate_hz, track) for _ in range(3))
            print(
                f"{len(track.cones):6} cones, {name:9}: {1e3 * cost_s:.2f} ms a frame, "
                f"{1 / (rate_hz * cost_s):3.0f} x real time, "
                f"{cost_s / usual.setdefault(name, cost_s):.2f} x as long"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "ring.csv"))
