"""Stand-ins for the stages that are a team's own nodes: each answers with that node's topic."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from fsai_sim.analysis.bags import decoding
from fsai_sim.controllers.driver import NO_CONES
from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.race.controller.stage_inbox import StageInbox
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import GraphSettings
from fsai_sim.stack.protocols import Estimate, Trajectory
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import TICKS_PER_SECOND, to_seconds, to_ticks
from fsai_sim.support.geometry import Pose

_FRESH_TICKS = 3  # an older velocity is worse than the odometry's
_HISTORY_STEPS = 250


class OutsideStage:
    listens_to: tuple[topics.Topic, ...]
    origin = decoding.FIRST_ORIGIN  # the stamp of the run's tick 0

    def __init__(self, node: SimNode, graph: GraphSettings, publish: Callable[[], None]) -> None:
        """`publish` sends what the stages before it have made of this tick."""
        self.inbox, self._publish = StageInbox(node, graph, *self.listens_to), publish

    def reset(self, briefing: Briefing) -> None:
        self._briefing, self._frame_tick = briefing, -1

    def _begin(self, observation: Observation) -> tuple[int, int | None]:
        """This tick's stamp, and that of its frame of cones if it is a new one."""
        self._publish()
        is_new = observation.cones.tick != self._frame_tick
        self._frame_tick = observation.cones.tick
        now = self.origin + to_ticks(observation.time_s)
        return now, self.origin + self._frame_tick if is_new else None


class OutsideDetector(OutsideStage):
    listens_to = (topics.CONES,)

    def step(self, observation: Observation) -> DetectedCones | None:
        taken = self.inbox.take(*self._begin(observation))
        if taken is None or taken[0] < self.origin:
            return None
        stamp, message = taken
        cones = decoding.detections_from(message, self.origin, self._briefing.sensors)
        return cones._replace(tick=stamp - self.origin)


class OutsideSlam(OutsideStage):
    """Between its poses, the odometry carries the newest one on."""

    listens_to = (topics.ESTIMATE,)
    frame_id = messages.MAP

    def __init__(self, node: SimNode, graph: GraphSettings, publish: Callable[[], None]) -> None:
        super().__init__(node, graph, publish)
        self._maps = StageInbox(node, graph, topics.MAPPED, holds_go=False)

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self._history, self._cones = OdometryHistory(), NO_CONES
        self._correction: Pose | None = None

    def step(self, observation: Observation) -> Estimate | None:
        (now, frame), odometry = self._begin(observation), observation.odometry
        self._history.add(observation.time_s, odometry)
        period = round(self._briefing.period_s * TICKS_PER_SECOND, 6)  # not always whole
        every_step = (
            abs(self.inbox.gap - period) < 1
            and period < self._briefing.sensors.cones.schedule.period - 1e-6
        )
        velocity = odometry[1:]
        taken = self.inbox.take(now, now if every_step else frame)
        if taken and taken[0] >= self.origin:
            stamp, message = taken
            own, self.frame_id = decoding.odometry_from(message), message.header.frame_id
            then = self._history.pose_at(to_seconds(stamp - self.origin))
            self._correction = own.pose.compose(then.inverse())
            velocity = own[1:] if now - stamp <= _FRESH_TICKS and any(own[1:]) else velocity
        if (mapped := self._maps.take(now, frame)) and mapped[0] >= self.origin:
            self._cones = decoding.cones_from(mapped[1])
        if self._correction is None:
            return None
        return Estimate(Odometry(self._correction.compose(odometry.pose), *velocity), self._cones)


class OutsidePlanner(OutsideStage):
    listens_to = topics.PATH, topics.TRAJECTORY
    # Where the stack's own frame lies in each fixed one, by its name.
    frames: Callable[[Estimate], dict[str, Pose]]

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self._history: deque[tuple[int, Pose, Pose]] = deque(maxlen=_HISTORY_STEPS)

    def step(self, observation: Observation, estimate: Estimate) -> Trajectory | None:
        now, frame = self._begin(observation)
        self._history.append((now, estimate.odometry.pose, observation.odometry.pose))
        taken = self.inbox.take(now, None if frame is None else now)
        if taken is None or taken[0] < self.origin:
            return None
        stamp, message = taken
        given, to_own = decoding.trajectory_from(message), self._to_own(message, stamp, estimate)
        rows = given.boundaries and tuple(map(to_own.to_parent, given.boundaries))
        with np.errstate(invalid="ignore"):  # the stack names a NaN
            return Trajectory(to_own.to_parent(given.points), given.speeds, given.closed, rows)  # type: ignore[arg-type]

    def _to_own(self, message: Any, stamp: int, estimate: Estimate) -> Pose:
        name, fixed = message.header.frame_id, self.frames(estimate)
        if name in fixed or name not in (messages.BASE_LINK, messages.ODOM):
            return fixed.get(name, fixed[messages.MAP]).inverse()
        _, pose, odometry = min(self._history, key=lambda row: abs(row[0] - stamp))
        return pose if name == messages.BASE_LINK else pose.compose(odometry.inverse())


STAND_INS = {"detector": OutsideDetector, "slam": OutsideSlam, "planner": OutsidePlanner}
