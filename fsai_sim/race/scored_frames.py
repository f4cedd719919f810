"""Which published frames of cones count, so that the graph and its bag score as one process."""

from itertools import count

from fsai_sim.controllers.registry import OUTSIDE
from fsai_sim.race.config import RunConfig


def is_overtaken(config: RunConfig, tick: int) -> bool:
    """Whether a newer simulated frame than this tick's arrives before our controller steps."""
    if config.controller in OUTSIDE or not config.has_simulated_cones:
        return False
    frames, steps = config.sensors.cones.schedule, config.control.schedule
    step = next(filter(steps.is_due, count(tick + frames.delay)))
    return frames.newest_delivered(step) > tick
