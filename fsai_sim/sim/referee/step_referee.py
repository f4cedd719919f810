"""The verdict on an inspection or the demonstration: each step in order, from the true state."""

import math

from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.contacts import Contacts
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.referee.steps import Memory, StepResult, Truth, steps_of
from fsai_sim.sim.setup import RaceSetup, track_objects, wheel_model_of
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.clock import to_seconds
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State


class StepReferee:
    unsafe_stop = False
    clearance = None

    def __init__(self, race: RaceSetup) -> None:
        vehicle = race.actual_vehicle
        self._rules, self._truth = race.config.rules.steps, Truth()
        self._model, self._rpm_per_mps = wheel_model_of(race), vehicle.rpm_per_mps
        self._contacts = Contacts(race.track, vehicle, track_objects(race))
        self.scene = self._contacts.scene
        self._start = self._contacts.station
        steps = steps_of(race.mission, self._rules, vehicle.max_steer_rad)
        self._judges = steps
        self._memory: Memory | None = None  # of the step that is being judged
        self.steps = [StepResult(name, "not_reached") for name in steps]
        self._passed, self._began_s, self._measured = 0, 0.0, ""
        self._phase, self._reason = Phase.WAITING, ""
        self.status = self._announce()

    @property
    def tick(self) -> int:
        return self.status.tick

    @property
    def phase(self) -> Phase:
        return self.status.phase

    def judge(self, log: TickLog, first: int) -> None:
        """The rows from `first` on, until the mission is over. The log loses any after that."""
        for index in range(first, log.count):
            if self.status.is_over:
                log.count = index
                return
            status = self._observe(log.car_at(index))
            columns = *status[1:6], len(status.hit_cones)
            log.rows[index, tick_log.PHASE : tick_log.EXTRA] = columns

    def _observe(self, car: CarState) -> RaceStatus:
        self._follow(car)
        if self._phase is Phase.WAITING and car.vcu_state is State.DRIVING:
            self._phase, self._began_s = Phase.RACING, self._truth.time_s
        if self._phase is not Phase.WAITING and self._is_judging:
            self._judge_step()
        if car.fault and self._is_judging:
            self._fail(f"the EBS came on ({car.fault.name.lower()})", car.fault.name.lower())
        # As in a race, the record follows the EBS to the halt.
        if not self._is_judging and not (car.fault and (self._truth.rpm or car.vx)):
            self._phase = Phase.DNF if self._reason else Phase.FINISHED
        self.status = self._announce()
        return self.status

    def abandon(self, reason: str) -> None:
        """End a mission that is cut short from outside."""
        if not self.status.is_over:
            if self._is_judging:
                self._fail(reason, reason)
            self._phase, self._reason = Phase.DNF, self._reason or reason
            self.status = self._announce()

    @property
    def _is_judging(self) -> bool:
        return self._passed < len(self.steps) and not self._reason

    def _follow(self, car: CarState) -> None:
        truth = self._truth
        speeds = self._model.wheel_speeds(car.vx, car.vy, car.yaw_rate, car.steer, car.extra)
        truth.driven_m += math.hypot(car.vx, car.vy) * to_seconds(car.tick - truth.car.tick)
        truth.car, truth.time_s = car, to_seconds(car.tick)
        truth.rpm = max(map(abs, speeds)) * self._rpm_per_mps
        self._contacts.update(car)

    def _judge_step(self) -> None:
        name, now_s = self.steps[self._passed].name, self._truth.time_s
        self._memory = self._memory or Memory(now_s, self._truth.driven_m)
        self._measured, passed, failed = self._judges[name](self._truth, self._rules, self._memory)
        if failed:
            self._fail()
        elif passed:
            self.steps[self._passed] = StepResult(name, "passed", now_s, self._measured)
            self._passed, self._began_s, self._measured = self._passed + 1, now_s, ""
            self._memory = None
            if self._is_judging and self.steps[self._passed].name == "finish":
                self._phase = Phase.STOPPING
        elif self._truth.car.vcu_state is State.FINISHED:
            self._fail("the mission was declared finished")
        elif not self._contacts.on_course:
            self._fail("the car left the lane")
        elif now_s - self._began_s > self._rules.timeout_s:
            self._fail(f"not done in {self._rules.timeout_s:g} s")

    def _fail(self, why: str = "", reason: str = "") -> None:
        name, measured = self.steps[self._passed].name, filter(None, (self._measured, why))
        self.steps[self._passed] = StepResult(
            name, "failed", self._truth.time_s, "; ".join(measured)
        )
        self._reason = reason or f"failed_{name}"

    def _announce(self) -> RaceStatus:
        contacts = self._contacts
        return RaceStatus(
            tick=self._truth.car.tick,
            phase=self._phase,
            lap=0,
            lap_time_s=0.0,
            progress_m=contacts.station - self._start,
            checkpoint_angle=contacts.checkpoint_angle,
            lap_times_s=(),
            hit_cones=contacts.hit_cones,
            off_course=int(not contacts.on_course),
            penalty_s=0.0,
            reason=self._reason if self._phase is Phase.DNF else "",
        )
