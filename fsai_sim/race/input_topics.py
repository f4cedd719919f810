"""Which topics a controller reads in a race, and how often they come."""

from fsai_sim.inputs.topic_names import CONES, EVERY_TICK, RAYS, SIMULATED_CONES, TRUTH
from fsai_sim.race.config import RunConfig
from fsai_sim.sim.events.kinds import disturbs
from fsai_sim.sim.events.timeline import Timeline
from fsai_sim.sim.sensors.arrivals import Arrivals, arrivals_of
from fsai_sim.sim.setup import schedule_of
from fsai_sim.stack.registry import SIMULATED

_MOTION = {"odom": "odometry", "imu": "imu", "wheel_speeds": "wheels"}  # as events name them


def every_tick_topics(config: RunConfig) -> list[str]:
    """The inputs that a controller gets anew at each control tick."""
    steady = [topic for topic in EVERY_TICK if topic not in _disturbed_motion(config)]
    return [*steady, *[TRUTH] * (config.map == "known")]


def cones_topic(config: RunConfig) -> str:
    """Of the simulator's own detections. Another detector takes over the usual one."""
    return CONES if config.detector in (None, SIMULATED) else SIMULATED_CONES


def frame_schedules(config: RunConfig, timeline: Timeline) -> dict[str, Arrivals]:
    """Its other inputs, which come at their own rates, or as the events let them."""
    steps = config.control.schedule
    return {
        cones_topic(config): arrivals_of(schedule_of(config, "cones"), timeline, "cones"),
        RAYS: arrivals_of(config.sensors.rays.schedule(steps.period), timeline, "rays"),
        **{t: arrivals_of(steps, timeline, _MOTION[t]) for t in _disturbed_motion(config)},
    }


def _disturbed_motion(config: RunConfig) -> list[str]:
    return [topic for topic, name in _MOTION.items() if disturbs(config.events, name)]
