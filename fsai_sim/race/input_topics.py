"""Which topics a controller reads in a race, and how often they come."""

from fsai_sim.inputs.topic_names import CONES, EVERY_TICK, RAYS, SIMULATED_CONES, TRUTH
from fsai_sim.race.config import RunConfig
from fsai_sim.sim.sensors.errors import FrameSchedule
from fsai_sim.sim.setup import schedule_of
from fsai_sim.stack.registry import SIMULATED


def every_tick_topics(config: RunConfig) -> list[str]:
    """The inputs that a controller gets anew at each control tick."""
    return [*EVERY_TICK, *[TRUTH] * (config.map == "known")]


def cones_topic(config: RunConfig) -> str:
    """Of the simulator's own detections. Another detector takes over the usual one."""
    return CONES if config.detector in (None, SIMULATED) else SIMULATED_CONES


def frame_schedules(config: RunConfig) -> dict[str, FrameSchedule]:
    """Its other inputs, which come at their own rates."""
    return {
        cones_topic(config): schedule_of(config, "cones"),
        RAYS: config.sensors.rays.schedule(config.control.schedule.period),
    }
