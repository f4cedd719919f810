"""Where the lidar is as each column of its beams fires, and the cloud that results."""

import math

import numpy as np
from msgspec.structs import replace

from fsai_sim.inputs.optional_readings import PointCloud
from fsai_sim.inputs.optional_settings import Lidar3dSettings
from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.sim.sensors.errors import NO_ERRORS
from fsai_sim.sim.sensors.lidar3d.echoes import (
    FORWARD,
    LEFT,
    ORIGIN,
    Beams,
    Echoes,
    cast_at_ground,
    cast_at_solids,
    gather_points,
)
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.optics import pose_after
from fsai_sim.sim.sensors.scene.surroundings import Surroundings, body_tilt
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.model import Track
from fsai_sim.vehicle.state import CarState

# A sweep reads its draws from a random place in a table, which beats drawing anew.
_STARTS = 1 << 18


class Lidar3d:
    """A sweep depends only on the seed, the car's state and the cones."""

    def __init__(
        self,
        settings: SensorSettings,
        track: Track,
        cones: LiveCones,
        seed: int,
        errors: SensorErrors = NO_ERRORS,
        label: str = "",
    ) -> None:
        lidar, self._errors = _as_mounted(settings.lidar3d, errors), errors
        self._settings, self._tilt, self._seed = lidar, settings.tilt, seed
        self._label = label
        self.surroundings = Surroundings(settings, track, cones, seed, lidar.range_m)
        self._beams = beams = _beams_of(lidar)
        self._shape = len(beams.azimuths), len(beams.elevations)
        self._echoes = Echoes(np.zeros((2, *self._shape)), np.zeros((2, *self._shape)))
        rng, size = random_stream(seed, "lidar3d"), _STARTS + math.prod(self._shape)
        self._draws = rng.random(size, np.float32), rng.standard_normal(size, np.float32)
        self._fans, self._mounting = (
            np.zeros((len(beams.azimuths), 4, 3)),
            lidar.mount.rotation.as_matrix(),
        )
        self.sweep(CarState(0, *track.start))  # compiles, before any clock starts

    def sweep(self, car: CarState) -> PointCloud:
        """The one that ends now."""
        beams, echoes, fans = self._beams, self._echoes, self._fans
        column_s = float(beams.times[-1] - beams.times[0]) / max(len(fans) - 1, 1)
        mount, spin = self._settings.mount, abs(car.yaw_rate)
        turn = math.radians(self._settings.azimuth_step_deg) + spin * column_s
        travel = (math.hypot(car.vx, car.vy) + spin * math.hypot(mount.x_m, mount.y_m)) * column_s
        self._aim(car)
        solids = self.surroundings.around(*fans[-1, 0, :2].tolist())
        cast_at_solids(fans, beams, turn, travel, solids, echoes)

        rng, size = (
            random_stream(self._seed, f"lidar3d{self._label} {car.tick}"),
            math.prod(self._shape),
        )
        chances, noise = (
            draws[start : start + size].reshape(self._shape)
            for draws, start in zip(self._draws, rng.integers(_STARTS, size=2), strict=True)
        )
        most = size * (2 if beams.dual_return else 1)
        points, rings = np.empty((most, 3), np.float32), np.empty(most, np.uint16)
        intensities, times = np.empty(most, np.float32), np.empty(most, np.float32)
        n = gather_points(beams, echoes, chances, noise, (points, intensities, rings, times))
        return PointCloud(car.tick, points[:n], intensities[:n], rings[:n], times[:n])

    def as_swept(self, car: CarState, places: Floats) -> tuple[Floats, Floats]:
        """Where (n, 2) places on the ground lie in the cloud of `sweep`, and which way is up."""
        self._aim(car)
        fans, grounded = self._fans, np.pad(places, ((0, 0), (0, 1)))
        ahead, left = (
            grounded @ fans[:, axis].T - np.sum(fans[:, ORIGIN] * fans[:, axis], axis=1)
            for axis in (FORWARD, LEFT)
        )
        columns = (ahead / np.hypot(ahead, left)).argmax(axis=1)  # the one that points at each
        local = np.einsum("nij,nj->ni", fans[columns, FORWARD:], grounded - fans[columns, ORIGIN])
        level = (local[:, :2] @ (1, 1j)) * (self._beams.azimuths[columns] @ (1, 1j))
        up = (body_tilt(self._tilt, car) @ self._mounting)[2]
        return np.column_stack([level.real, level.imag, local[:, 2]]), up

    def _aim(self, car: CarState) -> None:
        axes = body_tilt(self._tilt, car) @ self._mounting
        position = np.array(self._settings.mount.position, float)
        motion = np.array([*self._pose_at_end(car), car.vx, car.vy, car.yaw_rate], float)
        cast_at_ground(self._beams, position, axes, motion, self._fans, self._echoes)

    def _pose_at_end(self, car: CarState) -> Pose:
        """Which is not quite when the sweep's stamp says."""
        late_s = self._errors.time_offset_s
        if jitter_s := self._errors.stamp_jitter_s:
            late_s += random_stream(self._seed, f"lidar3d stamp {car.tick}").normal(0, jitter_s)
        return Pose(*pose_after((car.x, car.y, car.yaw, car.vx, car.vy, car.yaw_rate), late_s))


def _as_mounted(lidar: Lidar3dSettings, errors: SensorErrors) -> Lidar3dSettings:
    x_m, yaw_deg = lidar.mount.x_m + errors.mount_x_m, lidar.mount.yaw_deg + errors.mount_yaw_deg
    return replace(lidar, mount=replace(lidar.mount, x_m=x_m, yaw_deg=yaw_deg))


def _beams_of(lidar: Lidar3dSettings) -> Beams:
    """It spins clockwise, seen from above, and one column points straight ahead."""
    columns = np.arange(round(lidar.view_deg / lidar.azimuth_step_deg))
    azimuths = np.radians((len(columns) // 2 - columns) * lidar.azimuth_step_deg)
    elevations = np.radians(sorted(lidar.elevations_deg))
    column_s = lidar.azimuth_step_deg / 360 / lidar.rate_hz if lidar.motion_distortion else 0.0
    return Beams(
        np.column_stack([np.cos(azimuths), np.sin(azimuths)]),
        np.column_stack([np.cos(elevations), np.sin(elevations)]),
        (columns - columns[-1]) * column_s,
        float(lidar.beam_divergence_rad),
        float(lidar.min_range_m),
        float(lidar.range_m),
        float(lidar.range_noise_m),
        float(lidar.dropout),
        lidar.dual_return,
    )
