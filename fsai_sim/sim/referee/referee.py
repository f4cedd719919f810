"""Laps, penalties and the verdict, from the true state of the car alone."""

import numpy as np

from fsai_sim.race.entry import Race
from fsai_sim.sim.referee.contacts import Contacts
from fsai_sim.sim.referee.excursions import Excursions
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.referee.steps import StepResult
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.track.lane_rules import is_stuck, note_progress
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

_SLOWEST_MPS = 1.0
_GRACE_S = 60.0
_BACKING_M = 0.3  # behind its staging place, from where the clock runs
# Asked every tick, and looking up an enum's member costs as much as a call.
_WAITING, _RACING, _STOPPING = Phase.WAITING, Phase.RACING, Phase.STOPPING
_VCU_BRAKING, _VCU_FINISHED = State.EMERGENCY_BRAKE, State.FINISHED


class Referee:
    steps: list[StepResult] | None = None

    def __init__(self, race: Race, placed: bool = False) -> None:
        """A car that was `placed` by hand drives on to the flag, but is not timed."""
        self._placed = placed
        track = race.track
        self._rules = race.config.rules
        self._mission_rules = self._rules.of(race.mission)
        self._contacts = Contacts(track, race.actual_vehicle)

        self._lines = list(track.timing_stations)
        if track.lane.closed:
            self._lines += [
                self._lines[0] + (lap + 1) * track.lane.length_m for lap in range(race.laps)
            ]
        self._start = self._station = self._best_station = self._contacts.station
        if placed:
            self._lines = [at for at in self._lines if at > self._start] or [self._start]
        allowed_s = (
            self._rules.timeout_s or (self._lines[-1] - self._start) / _SLOWEST_MPS + _GRACE_S
        )
        self._ticks_left = to_ticks(allowed_s)
        self._ticks_without_progress = 0.0
        self._excursions = Excursions(
            track.length_m, self._rules.rejoin_within_m, self._mission_rules.off_course_s or 0.0
        )
        self._backed_at_s: float | None = None
        self._contacts.update(CarState(0, *track.start))
        self._staged = self._contacts.station  # short of `_start`, for a car that stands askew
        self._crossings: list[float] = []  # in seconds

        self._phase, self._reason = Phase.WAITING, ""
        self._lap_times: tuple[float, ...] = ()
        self.unsafe_stop = False
        self.status = self._announce(0)

    def observe(self, car: CarState) -> RaceStatus:
        """Call once a tick, until the status says that the race is over."""
        if self.status.is_over:
            return self.status
        contacts, previous = self._contacts, self._station
        contacts.update(car)
        self._station = contacts.station

        if self._phase is _WAITING and car.vcu_state is State.DRIVING:
            self._phase = Phase.RACING
        if car.vcu_state is _VCU_BRAKING:
            # The record ends at the halt itself, which can come a tick after `at_rest`.
            if car.at_rest and car.vx == 0:
                self._retire(car.fault.name.lower())
        elif self._phase is not _WAITING:
            self._judge_course(self._station - previous)
            self._time_laps(car.tick, previous)
            self._judge_stop(car)
            self._judge_progress(contacts.offset)
        self.status = self._announce(car.tick)
        return self.status

    def abandon(self, reason: str) -> None:
        """End a race that is cut short from outside."""
        self._retire(reason)
        self.status = self.status._replace(phase=self._phase, reason=self._reason)

    def _time_laps(self, tick: int, previous: float) -> None:
        """Each line counts once, in order, so rocking over it or going backwards gains nothing."""
        if self._backed_at_s is None and self._station < self._staged - _BACKING_M:
            self._backed_at_s = to_seconds(tick)  # a longer run-up must not be free
        if self._phase is not _RACING or self._station < self._lines[len(self._crossings)]:
            return
        overshoot = self._station - self._lines[len(self._crossings)]
        now_s = to_seconds(tick - overshoot / max(self._station - previous, overshoot, 1e-9))
        self._crossings.append(now_s if self._crossings else self._backed_at_s or now_s)
        self._excursions.begin_lap()
        if not self._placed:
            self._lap_times = tuple(np.diff(self._crossings).round(3).tolist())
        if len(self._crossings) == len(self._lines):
            self._phase = Phase.STOPPING

    def _judge_course(self, gained_m: float) -> None:
        excursions = self._excursions
        excursions.follow(self._contacts.on_course, gained_m, self._contacts.moved_m)
        if excursions.count and self._mission_rules.off_course_s is None:
            self._retire("off_course")
        elif self._phase is _RACING and excursions.count and excursions.missed_the_course:
            self._retire("short_cut")

    def _judge_stop(self, car: CarState) -> None:
        if self._phase is _STOPPING:
            is_far = self._station > self._lines[-1] + self._mission_rules.stop_within_m
            is_late = to_seconds(car.tick) > self._crossings[-1] + self._rules.finish_within_s
            has_finished = car.vcu_state is _VCU_FINISHED
            if is_far or is_late or (has_finished and not self._contacts.on_course):
                self._stop_unsafely()
            elif has_finished:
                self._finish()
        elif car.vcu_state is _VCU_FINISHED:
            self._retire("finished_early")

    def _stop_unsafely(self) -> None:
        self.unsafe_stop = True
        if self._mission_rules.unsafe_stop_is_dnf:
            self._retire("unsafe_stop")
        else:
            self._finish()

    def _finish(self) -> None:
        if self._placed:
            self._retire("placed")
        else:
            self._phase = Phase.FINISHED

    def _judge_progress(self, offset: float) -> None:
        self._ticks_left -= 1
        self._best_station, self._ticks_without_progress = note_progress(
            self._station, self._best_station, self._ticks_without_progress + 1
        )
        if max(offset, self._best_station - self._station) > self._rules.lost_m:
            failure = "lost"
        elif self._phase is not _RACING:
            return
        elif is_stuck(to_seconds(self._ticks_without_progress), self._rules.stuck_s):
            failure = "stuck"
        elif self._ticks_left <= 0:
            failure = "timeout"
        else:
            return
        if self._phase is _STOPPING:
            self._stop_unsafely()
        else:
            self._retire(failure)

    def _retire(self, reason: str) -> None:
        if self._phase < Phase.FINISHED:
            self._phase, self._reason = Phase.DNF, reason

    def _announce(self, tick: int) -> RaceStatus:
        crossings, contacts, rules = self._crossings, self._contacts, self._mission_rules
        off_course = self._excursions.count
        timing = 0 < len(crossings) < len(self._lines) and not self._placed
        return RaceStatus(
            tick,
            self._phase,
            min(len(crossings), len(self._lines) - 1),
            to_seconds(tick) - crossings[-1] if timing else 0.0,
            self._station - self._start,
            contacts.checkpoint_angle,
            self._lap_times,
            contacts.hit_cones,
            off_course,
            len(contacts.hit_cones) * rules.cone_s + off_course * (rules.off_course_s or 0.0),
            self._reason,
        )
