"""The solids near a sensor, and which way it looks."""

import math

import numpy as np

from fsai_sim.inputs.optional_settings import BodyTilt
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.scene.clutter import LARGEST_RADIUS_M, clutter_of
from fsai_sim.sim.sensors.scene.cone_solids import HEIGHTS_M, cone_solids
from fsai_sim.sim.sensors.scene.solids import SOLID, Solids
from fsai_sim.support.geometry import Floats
from fsai_sim.support.nearby import Nearby
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import GRAVITY
from fsai_sim.vehicle.state import CarState

_BYTES = np.dtype((np.void, SOLID.itemsize))  # numpy copies records one field at a time


class Surroundings:
    """Those of one seed hold the same clutter, whichever sensor asks."""

    def __init__(
        self, settings: SensorSettings, track: Track, cones: LiveCones, seed: int, reach_m: float
    ) -> None:
        self.clutter = clutter_of(track, settings.lidar3d.clutter_per_100_m, seed)
        self._cone_reach_m = reach_m + max(HEIGHTS_M)
        self._clutter_reach_m = reach_m + LARGEST_RADIUS_M
        places = np.column_stack([self.clutter["x"], self.clutter["y"]])
        self._places, self._near_clutter = places @ (1, 1j), Nearby(places, self._clutter_reach_m)
        self.look_at(cones)
        self._cone_solids = cone_solids(cones, np.arange(len(cones.colours)))
        self._built_at, self._built_fallen = cones.positions @ (1, 1j), cones.fallen.copy()

    def look_at(self, cones: LiveCones) -> None:
        """The same cones, or a copy of them."""
        self.cones, self._near_cones = cones, cones.within(self._cone_reach_m)

    def around(self, x: float, y: float) -> Solids:
        """A cone's two solids are next to each other."""
        cones, near = self.cones, self._near_cones.around(x, y)
        places, here = cones.positions.take(near, axis=0).view(complex)[:, 0], complex(x, y)
        is_struck = cones.fallen[near] | self._built_fallen[near] | (places != self._built_at[near])
        if len(struck := near[is_struck]):
            self._cone_solids[struck] = cone_solids(cones, struck)
            self._built_at[near], self._built_fallen[near] = places, cones.fallen[near]
        # The index also gives some from beyond, and which depends on where it was last asked.
        near = near[abs(places - here) <= self._cone_reach_m]
        clutter = self._near_clutter.around(x, y)
        clutter = clutter[abs(self._places[clutter] - here) <= self._clutter_reach_m]
        found = (
            self._cone_solids.view(_BYTES).take(near, 0).ravel(),
            self.clutter.view(_BYTES)[clutter],
        )
        return np.concatenate(found).view(SOLID)


def body_tilt(tilt: BodyTilt, car: CarState) -> Floats:
    """The rotation from the body's axes to level ones: it dives in braking, and leans outwards."""
    pitch = math.radians(-tilt.pitch_deg_per_g * car.ax / GRAVITY)
    roll = math.radians(tilt.roll_deg_per_g * car.ay / GRAVITY)
    cp, sp, cr, sr = math.cos(pitch), math.sin(pitch), math.cos(roll), math.sin(roll)
    return np.array([[cp, sp * sr, sp * cr], [0.0, cr, -sr], [-sp, cp * sr, cp * cr]])
