"""A whole race in one process: a driver, a simulation, and the record that is kept of them."""

import logging
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from typing import Any

from threadpoolctl import threadpool_limits

from fsai_sim.controllers.driver import Driver
from fsai_sim.race.config import RunConfig
from fsai_sim.race.entry import Race
from fsai_sim.race.record import RaceRecord
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.terminal_text import progress_text
from fsai_sim.race.view import SURVEY_TICKS, View, ViewWriter, add_survey
from fsai_sim.scoring.driver_feed import DriverFeed, ScoringListener
from fsai_sim.scoring.map_frame import MapFrame
from fsai_sim.scoring.poses import SAMPLE_TICKS
from fsai_sim.sim import Simulation
from fsai_sim.sim.results.result import Result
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
                suppress(Stopped),
            ):
                _drive(race, sim, record, views, stop, progress)
        finally:
            result = record.close(sim.result)
    return result


def require_no_outside_node(config: RunConfig) -> None:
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
) -> None:
    config, call = race.config, stop.interruptible if stop else _call
    driver, frame, is_ready = Driver(config.controller), MapFrame(race.track.start), False
    feed, declares = DriverFeed(driver, ScoringListener(record.stages)), config.control.declares
    try:
        call(driver.reset, sim.briefing)
        is_ready = True
        while not sim.is_over:
            command = call(driver.answer, sim.newest_observation, sim.is_waiting)
            request = driver.request() if declares else None
            if feed.send(sim.tick) and not sim.is_waiting:
                is_survey = sim.tick % SURVEY_TICKS < SAMPLE_TICKS
                if is_survey or not record.step_ms:
                    record.step_ms = driver.step_ms()
                if views:
                    _write_view(sim, driver, frame, views, is_survey)
                if progress and progress.is_due:
                    progress.show(progress_text(sim.car, sim.status, race.laps))
            sim.step(command, request)
    except StageError as error:  # it is the user's own code: its race ends, and its traceback helps
        _log.error("%s", error, exc_info=error.cause)
        record.step_ms = driver.step_ms() if is_ready else {}
        sim.fail(Fault.of_stage(error.kind), str(error))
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


def _write_view(
    sim: Simulation, driver: Driver, frame: MapFrame, views: ViewWriter, is_survey: bool
) -> None:
    rays = sim.newest_observation.rays if sim.newest_observation else None
    view, plan = View(to_seconds(sim.tick)), driver.plan()
    if estimate := driver.estimate():
        in_track = frame.of(driver, estimate)
        view.pose = [round(value, 3) for value in in_track.compose(estimate.odometry.pose)]
        if is_survey and (survey := driver.survey(in_track)):
            add_survey(view, survey.cones, survey.line)
    views.write((view, driver.detections, rays, plan.path.copy() if plan else None))
