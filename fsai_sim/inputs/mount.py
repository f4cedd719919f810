"""Where a sensor sits on the car."""

from typing import Annotated

import numpy as np
from scipy.spatial.transform import Rotation

from fsai_sim.support.geometry import Floats
from fsai_sim.support.settings import Settings, within

_Offset = Annotated[float, within(-5, 5)]
_Angle = Annotated[float, within(-180, 180)]


class MountPose(Settings, frozen=True):
    """From `base_link`, on the ground under the rear axle. A positive pitch looks down."""

    x_m: _Offset = 0.0
    y_m: _Offset = 0.0
    z_m: Annotated[float, within(0, 5)] = 0.0
    roll_deg: _Angle = 0.0
    pitch_deg: _Angle = 0.0
    yaw_deg: _Angle = 0.0

    @property
    def position(self) -> Floats:
        return np.array([self.x_m, self.y_m, self.z_m])

    @property
    def rotation(self) -> Rotation:
        """Takes a vector from the sensor's axes (x forward, y left, z up) to the car's."""
        angles = self.roll_deg, self.pitch_deg, self.yaw_deg
        return Rotation.from_euler("xyz", angles, degrees=True)
