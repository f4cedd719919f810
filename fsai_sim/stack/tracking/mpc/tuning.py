"""The settings of the mpc controller. One set serves every track."""

from typing import Annotated

from msgspec.structs import replace

from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.parameters import Vehicle

_Share = Annotated[float, within(0.1, 1.2)]
_Clearance = Annotated[float, within(0, 1)]


class MpcTuning(Settings, frozen=True):
    assumed_grip: Annotated[float, within(0.05, 3)] | None = None  # None: the car's tyre.D
    grip_share: _Share = 0.96
    exploring_share: _Share = 0.72
    clearance_m: _Clearance = 0.1
    map_error_m: _Clearance = 0.07  # more clearance, on a map of its own
    max_speed_mps: Annotated[float, within(1, 100)] = 100.0
    stages: Annotated[int, within(5, 60)] = 17
    stage_s: Annotated[float, within(0.04, 0.3)] = 0.08
    solve_every_s: Annotated[float, within(0, 0.2)] = 0.04
    max_iterations: Annotated[int, within(1, 100_000)] = 400  # of the QP solver
    heed_flag: bool = True  # false: stop by its own count of laps

    def assume(self, vehicle: Vehicle) -> Vehicle:
        return replace(vehicle, tyre=replace(vehicle.tyre, D=self.assumed_grip or vehicle.tyre.D))
