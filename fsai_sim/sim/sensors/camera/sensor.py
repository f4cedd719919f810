"""The camera on the car."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.optional_readings import CameraFrame, TrueBoxes
from fsai_sim.inputs.pinhole import intrinsics_of, optical_axes
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.sim.sensors.camera.background import draw_background, ground_tiles
from fsai_sim.sim.sensors.camera.drawing import Canvas, View, draw_solids, shrink_to_visible
from fsai_sim.sim.sensors.camera.noise import FrameNoise
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.scene.solids import NOT_A_CONE, Solids
from fsai_sim.sim.sensors.scene.surroundings import Surroundings, body_tilt
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.model import Track
from fsai_sim.vehicle.state import CarState

DRAWN_WITHIN_M = 100.0  # or the depth range, if that is more


class Camera:
    """A frame depends only on the seed, the car's state and the cones, so any may be skipped."""

    def __init__(
        self, settings: SensorSettings, track: Track, cones: LiveCones, seed: int, label: str = ""
    ) -> None:
        camera, rng = settings.camera, random_stream(seed, "camera")
        self._settings, self._tilt, self._seed = camera, settings.tilt, seed
        self._label = label
        reach_m, self._colours = max(DRAWN_WITHIN_M, camera.depth_range_m), cones.colours
        self.surroundings = Surroundings(settings, track, cones, seed, reach_m)
        self._intrinsics, self._axes = intrinsics_of(camera), optical_axes(camera)
        self._tiles = ground_tiles(rng)
        self._noise = FrameNoise(camera.width, camera.pixel_noise, camera.depth_noise_per_m, rng)
        self._shown = np.empty((camera.height, camera.width), np.int32)
        self.capture(CarState(0, *track.start))  # compiles, before any clock starts

    def capture(self, car: CarState) -> tuple[CameraFrame, TrueBoxes]:
        view, shape = self._view(car), self._shown.shape
        x, y, _ = view.origin
        solids = self.surroundings.around(x, y)
        colour, depth = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32)
        canvas = Canvas(colour.reshape(len(depth), -1), depth, self._shown)
        windows = np.empty((len(solids), 4), np.int64)
        draw_background(view, self._tiles, canvas)
        draw_solids(view, solids, canvas, windows)
        rng = random_stream(self._seed, f"camera{self._label} {car.tick}")
        self._noise.add(canvas.colour, depth, self._settings.depth_range_m, rng)
        frame = CameraFrame(car.tick, colour, depth, self._intrinsics.copy())
        return frame, self._boxes(car.tick, solids, windows)

    def _view(self, car: CarState) -> View:
        cos, sin = math.cos(car.yaw), math.sin(car.yaw)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        origin = turn @ self._settings.mount.position + (car.x, car.y, 0)
        right, down, forward = (self._axes @ (turn @ body_tilt(self._tilt, car)).T).tolist()
        focal = float(self._intrinsics[0, 0])
        return View(tuple(origin.tolist()), tuple(right), tuple(down), tuple(forward), focal)

    def _boxes(self, tick: int, solids: Solids, windows: NDArray[np.int64]) -> TrueBoxes:
        is_cone = solids["cone"] != NOT_A_CONE
        which, parts = solids["cone"][is_cone], windows.compress(is_cone, axis=0)
        shrink_to_visible(parts, which, self._shown)
        bases, bodies = parts[::2], parts[1::2]
        corners = np.where(
            [True, True, False, False], np.minimum(bases, bodies), np.maximum(bases, bodies)
        )
        shows = corners[:, 2] > 0
        return TrueBoxes(tick, corners[shows].astype(float), self._colours[which[::2][shows]])
