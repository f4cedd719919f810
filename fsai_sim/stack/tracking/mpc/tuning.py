"""The settings of the mpc tracker. One set serves every track."""

from typing import Annotated

from fsai_sim.stack.tuning import ClearanceTuning
from fsai_sim.support.settings import within


class MpcTuning(ClearanceTuning, frozen=True):
    max_speed_mps: Annotated[float, within(1, 100)] = 100.0
    line_error_m: Annotated[float, within(0.02, 2)] = 0.19  # these two cost the same
    speed_error_mps: Annotated[float, within(0.05, 5)] = 0.5
    stages: Annotated[int, within(5, 60)] = 17
    stage_s: Annotated[float, within(0.04, 0.3)] = 0.1
    solve_every_s: Annotated[float, within(0, 0.2)] = 0.04
    max_iterations: Annotated[int, within(1, 100_000)] = 400  # of the QP solver
