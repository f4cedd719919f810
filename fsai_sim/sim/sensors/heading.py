"""The white noise on the heading that an IMU's message has."""

from fsai_sim.sim.setup import SimConfig
from fsai_sim.support.random_streams import random_stream

_TICKS = 1 << 16  # after which it repeats


class HeadingNoise:
    """It follows from the tick, so a message that is sent again, or on two topics, is the same."""

    def __init__(self, config: SimConfig) -> None:
        deviation = config.sensors.motion.heading_noise_rad
        self.variance = deviation**2
        self._draws = random_stream(config.seed, "heading").normal(0.0, deviation, _TICKS)

    def at(self, tick: int) -> float:
        return float(self._draws[tick % _TICKS])
