"""Laps, penalties and the verdict of a timed mission, from the true state of the car alone."""

import numpy as np

from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.contacts import hit_cones_of, scene_of
from fsai_sim.sim.referee.excursions import REJOINED_TICKS, allowance_of
from fsai_sim.sim.referee.judging import REASONS, TALLY, Course, judge_ticks
from fsai_sim.sim.referee.status import Clearance, Phase, RaceStatus
from fsai_sim.sim.referee.steps import StepResult
from fsai_sim.sim.setup import RaceSetup, track_objects
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.support.compiling import compiled_for
from fsai_sim.vehicle.vcu_codes import Fault

_SLOWEST_MPS = 1.0
_GRACE_S = 60.0
_PHASES, _OVER = tuple(Phase), int(Phase.FINISHED)


class Referee:
    steps: list[StepResult] | None = None

    def __init__(self, race: RaceSetup, placed: bool = False) -> None:
        """A car that was `placed` by hand drives on to the flag, but is not timed."""
        track, rules = race.track, race.config.rules
        own = self._rules = rules.of(race.mission)
        start = track.start_station + race.actual_vehicle.body.nose_m
        lines = list(track.timing_stations)
        if track.lane.closed:
            lines += [lines[0] + (lap + 1) * track.lane.length_m for lap in range(race.laps)]
        if placed:
            lines = [at for at in lines if at > start] or [start]
        self.scene = scene_of(track, race.actual_vehicle, track_objects(race))
        self._course = Course(
            np.array(lines, float),
            float(start),
            not placed,
            own.off_course_s is None,
            own.unsafe_stop_is_dnf,
            allowance_of(track.length_m, rules.rejoin_within_m, own.off_course_s or 0.0),
            *map(float, (own.stop_within_m, rules.finish_within_s, rules.lost_m, rules.stuck_s)),
        )
        tally = self._tally = np.zeros(1, TALLY)
        tally["station"] = tally["best_station"] = start
        tally["closest_least_m"] = np.inf
        tally["ticks_on_course"] = REJOINED_TICKS
        allowed_s = rules.timeout_s or (lines[-1] - start) / _SLOWEST_MPS + _GRACE_S
        tally["ticks_left"] = to_ticks(allowed_s)
        self._crossed_s = np.zeros(len(lines))
        self.tick, self.phase, self._reason = 0, Phase.WAITING, ""
        self._lap_times: tuple[float, ...] = ()
        self._hit_cones: tuple[int, ...] = ()
        state = self._tally, self._crossed_s, TickLog(0).rows
        self._judge = compiled_for(judge_ticks, self.scene, self._course, *state, 0, 0)

    def judge(self, log: TickLog, first: int) -> None:
        """The rows from `first` on, until the race is over. The log loses any after that."""
        if self.phase >= _OVER:
            log.count = first
            return
        log.count, self.tick, phase = self._judge(
            self.scene, self._course, self._tally, self._crossed_s, log.rows, first, log.count
        )
        self.phase = _PHASES[phase]
        if phase > _OVER:
            fault = Fault(int(log.rows[log.count - 1, tick_log.FAULT]))
            self._reason = REASONS[self._tally["reason"][0]] or fault.name.lower()

    def abandon(self, reason: str) -> None:
        """End a race that is cut short from outside."""
        if self.phase < _OVER:
            self._tally["phase"], self.phase, self._reason = Phase.DNF, Phase.DNF, reason

    @property
    def unsafe_stop(self) -> bool:
        return bool(self._tally["unsafe_stop"][0])

    @property
    def gone_back_m(self) -> float:
        return float(self._tally["best_station"][0] - self._tally["station"][0])

    @property
    def past_finish_m(self) -> float:
        return float(self._tally["station"][0] - self._course.lines[-1])

    @property
    def since_finish_s(self) -> float:
        return float(to_seconds(self.tick) - self._crossed_s[-1])

    @property
    def clearance(self) -> Clearance | None:
        figures = [self._tally[f"closest_{name}"].item() for name in Clearance.__struct_fields__]
        return Clearance(*(round(each, 3) for each in figures)) if figures[0] < np.inf else None

    @property
    def status(self) -> RaceStatus:
        tally, course, rules = (
            dict(zip(TALLY.fields or (), self._tally.item(), strict=True)),
            self._course,
            self._rules,
        )
        crossed, off_course = tally["lines_crossed"], tally["excursions"]
        if course.is_timed and crossed > len(self._lap_times) + 1:
            self._lap_times = tuple(np.diff(self._crossed_s[:crossed]).round(3).tolist())
        if tally["cones_hit"] > len(self._hit_cones):
            self._hit_cones = hit_cones_of(self.scene)
        return RaceStatus(
            self.tick,
            self.phase,
            min(crossed, len(course.lines) - 1),
            tally["lap_time_s"],
            tally["station"] - course.start,
            tally["checkpoint_angle"],
            self._lap_times,
            self._hit_cones,
            off_course,
            len(self._hit_cones) * rules.cone_s + off_course * (rules.off_course_s or 0.0),
            self._reason,
        )
