"""A whole race in one process: a driver, a simulation, and the record that is kept of them."""

import logging
from bdb import BdbQuit
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from fsai_sim.controllers.driver import Driver
from fsai_sim.race.config import RunConfig
from fsai_sim.race.debugger import Breakpoint
from fsai_sim.race.driver_record import DriverRecord
from fsai_sim.race.entry import Race
from fsai_sim.race.going_on import Successor, successors_of
from fsai_sim.race.record import RaceRecord
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.terminal_text import progress_text
from fsai_sim.race.view import SURVEY_TICKS, ViewWriter
from fsai_sim.scoring.driver_feed import DriverFeed
from fsai_sim.scoring.poses import SAMPLE_TICKS
from fsai_sim.sim import Simulation
from fsai_sim.sim.results.result import Result
from fsai_sim.sim.sensors.motion import true_odometry
from fsai_sim.sim.setup import briefing_for
from fsai_sim.stack.stage import StageError
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.signals import Stopped, StopRequest
from fsai_sim.support.terminal_text import ProgressLine
from fsai_sim.vehicle.vcu_codes import Fault

_log = logging.getLogger(__name__)


def run_race(
    race: Race,
    folder: RunFolder | None = None,
    stop: StopRequest | None = None,
    progress: ProgressLine | None = None,
    pause: Breakpoint | None = None,
) -> Result:
    """The folder gets its result also if `stop` or an exception ends the race."""
    require_no_outside_node(race.config)
    with folder.in_use() if folder else nullcontext():
        record = RaceRecord(race, folder)
        sim = Simulation(race, from_go=False, on_ticks=record.note_ticks)
        try:
            # One thread, as in the graph: the last digits of BLAS depend on the count.
            with (
                threadpool_limits(1, "blas"),
                closing(ViewWriter(folder.view)) if folder else nullcontext() as views,
                suppress(Stopped, BdbQuit),
            ):
                _drive(race, sim, record, views, stop, progress, pause)
        finally:
            result = record.close(sim.result)
    return result


def require_no_outside_node(config: RunConfig) -> None:
    if config.program:
        raise InputError("program: it needs the graph: use `fsai launch`")
    if config.interface:
        raise InputError(f"interface: {config.interface} needs the graph: use `fsai launch`")
    for key in config.outside_parts:
        raise InputError(f"{key}: {getattr(config, key)} needs the graph: use `fsai launch`")


def _drive(
    race: Race,
    sim: Simulation,
    record: RaceRecord,
    views: ViewWriter | None,
    stop: StopRequest | None,
    progress: ProgressLine | None,
    pause: Breakpoint | None,
) -> None:
    config, call = race.config, stop.interruptible if stop else _call
    driver, kept, is_ready = Driver(config.controller), DriverRecord(race, record), False
    feed, declares, later = DriverFeed(driver, kept), config.control.declares, successors_of(race)
    try:
        call(driver.reset, sim.briefing)
        is_ready = True
        for time_s, changed in later:
            successor = Driver(changed.controller)
            call(successor.reset, briefing_for(changed, race.track))
            driver.hand_over(successor, time_s)
        needs_truth = any(each.config.map == "known" for each in later)
        while not sim.is_over:
            observation = sim.newest_observation
            if observation and needs_truth:  # the driver keeps it from a stack that maps
                observation = replace(observation, ground_truth=true_odometry(sim.car))
            while later and to_seconds(sim.tick) >= later[0].time_s:
                kept.note_handover(later.pop(0).config)
                driver.hand_over_if_due(to_seconds(sim.tick))
            may_stop = pause and pause.arm(driver, to_seconds(sim.tick))
            command = call(driver.answer, observation, sim.is_waiting)
            if may_stop:
                sim.pause_stopwatch()
            request = driver.request() if declares else None
            if feed.send(sim.tick) and not sim.is_waiting:
                is_survey = sim.tick % SURVEY_TICKS < SAMPLE_TICKS
                if is_survey or not record.step_ms:
                    record.step_ms = driver.step_ms()
                if views:
                    rays = observation.rays if observation else None
                    kept.write_view(views, sim.tick, driver, rays, is_survey)
                if progress and progress.is_due:
                    progress.show(progress_text(sim.car, sim.status, race.laps))
            sim.step(command, request)
    except StageError as error:  # it is the user's own code: its race ends, and its traceback helps
        if isinstance(error.cause, BdbQuit):  # `q` at the debugger's prompt
            raise Stopped from None
        _log.error("%s", error, exc_info=error.cause)
        record.step_ms = driver.step_ms() if is_ready else {}
        sim.fail(Fault.of_stage(error.kind), str(error))
    _warn_of_unreached(sim, pause, later)
    while not sim.is_over:
        # Simulated cones need no driver: as in the graph, they go on while the EBS stops the car.
        if config.has_simulated_cones and sim.newest_observation:
            record.stages.note_detections(sim.newest_observation.cones)
        sim.step(None)
    if views:
        sim.flush()
        views.end_with(record.stages.last_map())


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _warn_of_unreached(sim: Simulation, pause: Breakpoint | None, later: list[Successor]) -> None:
    missed = [f"the handover at {each.time_s:g} s" for each in later]
    if pause and not pause.has_stopped:
        missed.append(f"a step of the {pause.kind} at {pause.time_s:g} s")
    for what in missed:
        _log.warning("the driver's race ended at %.2f s, before %s", to_seconds(sim.tick), what)
