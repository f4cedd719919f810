"""Places on a race's track, with the corners numbered as in its report."""

import numpy as np

from fsai_sim.race.entry import Race
from fsai_sim.track.corners import corners_of

_CORNER_M = 15.0  # either side of the apex


class Places:
    def __init__(self, race: Race) -> None:
        track = self._track = race.track
        line = track.timing_stations[0]
        self._origin = track.start_station + race.actual_vehicle.body.nose_m
        self.apexes = corners_of(track, line, track.length_m)[1]
        self._apexes_m = line + self.apexes[:, 4] - self._origin

    @property
    def apex_shares(self) -> list[float]:
        """Of a lap, as an event's `along_m` counts it."""
        return (self._apexes_m / self._track.length_m % 1).tolist()

    def point_at(self, along_m: float) -> tuple[float, float]:
        return self._track.lane.pose_at(self._origin + along_m)[:2]

    def words(self, along_m: float) -> str:
        """Such as "in corner 4"."""
        if not len(self._apexes_m):
            return f"at {along_m:.0f} m"
        lane = self._track.lane
        ahead = self._apexes_m - (along_m % lane.length_m if lane.closed else along_m)
        nearest = int(np.argmin(np.abs(ahead)))
        side = "before" if ahead[nearest] > 0 else "after"
        return f"{'in' if abs(ahead[nearest]) < _CORNER_M else side} corner {nearest + 1}"
