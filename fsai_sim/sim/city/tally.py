"""The trips that have ended, counted by how."""

from fsai_sim.sim.city import cars as fates
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import Vehicle

COUNTED_AS = {
    fates.ARRIVED: "trips",
    fates.COLLIDED: "collisions",
    fates.HIT_KERB: "kerb_hits",
    fates.TIPPED: "kerb_hits",
    fates.LOST: "timeouts",
    fates.TIMED_OUT: "timeouts",
}


class Tally:
    def __init__(self, vehicle: Vehicle) -> None:
        self.counts = dict.fromkeys(COUNTED_AS.values(), 0)
        self.met = 0  # trips, however they ended, on which the car met another at a junction
        self.seconds = self.metres = 0.0  # of the completed ones
        self._top_speed = max(vehicle.drive.max_rpm / vehicle.rpm_per_mps, 1e-9)

    def add(self, trips: Floats) -> None:
        for fate, seconds, metres, _, meetings in trips[trips[:, 0] != fates.DRIVING].tolist():
            self.counts[COUNTED_AS[int(fate)]] += 1
            self.met += meetings > 0
            if fate == fates.ARRIVED:
                self.seconds, self.metres = self.seconds + seconds, self.metres + metres

    @property
    def ended(self) -> int:
        return sum(self.counts.values())

    @property
    def delay_s(self) -> float:
        """What a completed trip took, on average, beyond its length at top speed."""
        return (self.seconds - self.metres / self._top_speed) / max(self.counts["trips"], 1)
