"""Steps a controller on a real car's observations, and reports to the guard."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.driver import NO_CONES, Driver
from fsai_sim.inputs.briefing import Briefing, Observation, StageNames
from fsai_sim.race.drive.flag import ChequeredFlag
from fsai_sim.race.drive.frozen_inputs import FrozenInputs
from fsai_sim.race.drive.guard import AT_REST_MPS
from fsai_sim.race.drive.rays import CastRays
from fsai_sim.race.drive.record import DriveRecord
from fsai_sim.race.drive.reports import Picture, StackReport
from fsai_sim.race.drive.settings import DriveSettings
from fsai_sim.race.entry import Race
from fsai_sim.race.settings.controller_settings import makes_own_map
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.registry import REAL_CARS_SLAM
from fsai_sim.stack.stage import StageError, start_stage
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.command import Command

_FLAG_SLAM = StageNames(slam=REAL_CARS_SLAM)
_PAST_FLAG_M = 10.0  # after which the guard stops a controller that has not stopped itself
_FRAMES = "cones", "cloud"
_ENDED_BY_EBS = "inspection_b", "demo"
_ON_STANDS = "inspection_a", "inspection_b"
_FROZEN = "the odometry is frozen: the car moves, and it does not show it"
_BY_WHEEL = "the controller gave wheel torques, and a real car's outputs take only pedals"
_log = logging.getLogger(__name__)


class DriveRunner:
    """A stage's failure is not raised: every report from then on carries it."""

    def __init__(self, race: Race, briefing: Briefing, settings: DriveSettings) -> None:
        """It loads or compiles every kernel, so that none is left for after Go."""
        self.briefing, self._settings, self._driver = (
            briefing,
            settings,
            Driver(race.config.controller),
        )
        self._flag, self._rays = ChequeredFlag(briefing, race.track), CastRays(briefing)
        self._frozen = FrozenInputs()
        self._estimate: Estimate | None = None
        self._seen: Observation | None = None
        self._record: DriveRecord | None = None
        self._failure: StageError | None = None
        self._command, self._past_flag_m, self._is_over = Command(), 0.0, False
        # Over a lap, odometry drifts too far to find the line again. So a SLAM runs for the flag.
        self._flag_slam = None
        with self._noting_failure():
            self._driver.reset(briefing)
            if not (makes_own_map(race.config) or race.is_stepped):
                self._flag_slam = start_stage(
                    "slam", replace(briefing, stages=_FLAG_SLAM, tuning={})
                )

    def stale_motion(self, ages_s: Mapping[str, float]) -> str:
        """While there is any, it must not step: cones with a guessed pose would spoil the map."""
        for name, age_s in ages_s.items():
            if name not in _FRAMES and age_s > self._settings.odom_timeout_s:
                return _stale(name, age_s)
        return ""

    def step(
        self, observation: Observation, ages_s: Mapping[str, float], has_go: bool, began_s: float
    ) -> StackReport:
        """`ages_s` is by input. After the first Go it steps on, as the car may still be moving."""
        if not self._failure:
            with self._noting_failure():
                return self._step(observation, ages_s, has_go, began_s)
        return StackReport(began_s, failure=str(self._failure))

    def record_step(self, start: Callable[[], DriveRecord], step_s: float) -> None:
        """Apart from `step`, so that the report need not wait for it."""
        self._record = self._record or start()
        if self._seen and not self._failure:
            with self._noting_failure():
                self._record.note_step(self._driver, self._seen, self._command, step_s)

    def close(self, notes: Sequence[str]) -> None:
        if self._record:
            if self._failure:
                self._record.note_failure(self._failure, self._seen.time_s if self._seen else None)
            self._record.close(not self._is_over, notes)

    def picture(self) -> Picture | None:
        if self._failure or not (seen := self._seen) or not (estimate := self._estimate):
            return None
        with self._noting_failure():
            plan, survey = self._driver.plan(), self._driver.survey(Pose(0.0, 0.0, 0.0))
            return Picture(
                seen.time_s,
                Pose(*map(float, estimate.odometry.pose)),
                float(seen.odometry.vx),
                self._flag.lap,
                self.briefing.laps,
                to_seconds(seen.cones.tick),
                _rows(seen.cones.positions, seen.cones.colours),
                _rows(plan.path) if plan else [],
                _rows(estimate.cones.positions, estimate.cones.colours),
                _rows(survey.line) if survey and not self._flag_slam else [],
            )
        return None

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except StageError as error:
            _log.error("%s", error, exc_info=error.cause)
            self._failure = error

    def _step(
        self, observation: Observation, ages_s: Mapping[str, float], has_go: bool, began_s: float
    ) -> StackReport:
        driver, mission, speed = self._driver, self.briefing.mission, float(observation.odometry.vx)
        told = replace(observation, chequered_flag=self._flag.is_out)
        told = self._rays.added_to(told, driver.detections)
        answer = driver.answer(told, not has_go)
        if answer.wheel_torques_nm:
            return StackReport(began_s, mission, failure=_BY_WHEEL)
        steering_angle, throttle, brake = map(float, answer)
        self._command = Command(steering_angle, throttle, brake)
        if driver.detections is None:
            return StackReport(began_s, mission, "the detector has not answered yet")
        seen = self._seen = replace(told, cones=driver.detections)
        if mission not in _ON_STANDS:
            self._frozen.update(seen)
        if self._frozen.is_odometry_frozen:  # at rest it would look sound again, so it is no pause
            return StackReport(began_s, mission, _FROZEN, failure=_FROZEN if has_go else "")
        own = driver.estimate()
        estimate = self._flag_slam.step(seen) if self._flag_slam else own
        estimate = self._estimate = estimate or Estimate(seen.odometry, NO_CONES)
        if has_go:
            self._flag.update(estimate)
        finished, asks_for_ebs = driver.request()
        if asks_for_ebs and mission not in _ENDED_BY_EBS:
            return StackReport(began_s, mission, failure="the controller asked for the EBS")
        self._is_over |= has_go and (finished or asks_for_ebs or self._has_ended_at(speed))
        known = StackReport(began_s, mission, "", "", None, speed, self._is_over, asks_for_ebs)
        if estimate.is_lost or (own and own.is_lost):
            return known._replace(trouble="the SLAM is lost")
        # By the detector's answer too: it may go on getting clouds, and give nothing.
        age_s = max(seen.time_s - to_seconds(seen.cones.tick), *(ages_s.get(n, 0) for n in _FRAMES))
        trouble = _stale("cones", age_s) if age_s > self._settings.cones_timeout_s else ""
        blind_s = 0.0 if self._flag.is_out else seen.time_s - self._frozen.news_s
        if not trouble and blind_s > self._settings.cones_timeout_s:
            trouble = f"stale cones: the frames have been empty or the same for {blind_s:.2f} s"
        return known._replace(trouble=trouble, command=self._command if has_go else None)

    def _has_ended_at(self, speed: float) -> bool:
        self._past_flag_m += self._flag.is_out * abs(speed) * self.briefing.period_s
        return self._flag.is_out and (abs(speed) < AT_REST_MPS or self._past_flag_m > _PAST_FLAG_M)


def _stale(name: str, age_s: float) -> str:
    name = "odometry" if name == "odom" else name
    return (
        f"stale {name}: the newest is {age_s:.2f} s old" if np.isfinite(age_s) else f"no {name} yet"
    )


def _rows(*columns: NDArray[Any]) -> list[list[float]]:
    rows = np.column_stack(columns)
    return list(rows[np.isfinite(rows).all(axis=1)].round(2).tolist())
