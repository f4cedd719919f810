"""The line midway between the two rows of cones, as far as they are known."""

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.planning.lane_finder import LaneFinder, along
from fsai_sim.stack.protocols import Estimate, Trajectory
from fsai_sim.stack.tuning import StackTuning, own_tuning


class CentreLinePlanner:
    def reset(self, briefing: Briefing) -> None:
        track = briefing.known_track
        self._unsent = track.lane.route if track else None
        recalls = briefing.laps > 1 and own_tuning(briefing.tuning, StackTuning).recall_last_lap
        self._finder = None if track else LaneFinder(briefing, whole_track=False, recalls=recalls)

    def step(self, observation: Observation, estimate: Estimate) -> Trajectory | None:
        route, self._unsent = self._unsent, None
        if self._finder:
            route = self._finder.update(observation, estimate)
        return None if route is None else along(route)
