"""What the actuators make of a whole log's requests. A delay here may be a part of a tick."""

import numpy as np
from scipy.signal import lfilter

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.actuators import Limits, turn_rack


def delayed(by_tick: Floats, delay_s: float) -> Floats:
    ticks = np.arange(len(by_tick), dtype=float)
    return np.interp(ticks - delay_s / TICK_S, ticks, by_tick)


def lagged(by_tick: Floats, lag: float) -> Floats:
    """`lag` is as in `Limits`."""
    return lfilter([1 - lag], [1, -lag], by_tick - by_tick[0]) + by_tick[0]


@kernel
def wheel_angles(limits: Limits, requests: Floats, angles: Floats) -> None:
    angle = limits.steer_gain * requests[0] + limits.steer_offset
    for tick in range(len(requests)):
        angles[tick] = angle = turn_rack(limits, angle, requests[tick])
