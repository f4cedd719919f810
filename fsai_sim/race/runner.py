"""A whole race in one process, in the order that the ROS graph keeps in lockstep."""

import logging
from contextlib import nullcontext, suppress

from threadpoolctl import threadpool_limits

from fsai_sim.controllers.driver import Driver
from fsai_sim.controllers.registry import OUTSIDE
from fsai_sim.inputs.readings import Readings
from fsai_sim.race.config import RunConfig
from fsai_sim.race.entry import Race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.scorer import Scorer
from fsai_sim.race.stage_notes import StageNotes
from fsai_sim.race.terminal_text import progress_text
from fsai_sim.race.view import SURVEY_TICKS, View, ViewWriter, add_survey, view_of
from fsai_sim.scoring.poses import SAMPLE_TICKS
from fsai_sim.sim.car.world import World
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.result import Result
from fsai_sim.sim.sensors.motion import true_odometry
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.stage import StageError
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
        scorer = Scorer(race, folder)
        try:
            # One thread, as in the graph: the last digits of BLAS depend on the count.
            with (
                threadpool_limits(1, "blas"),
                folder.view.open("wb") if folder else nullcontext() as file,
                suppress(Stopped),
            ):
                _drive(race, scorer, ViewWriter(file) if file else None, stop, progress)
        finally:
            result = scorer.close()
    return result


def require_no_outside_node(config: RunConfig) -> None:
    if config.interface:
        raise InputError(f"interface: {config.interface} needs the graph: use `fsai launch`")
    for key in ["controller"] * (config.controller in OUTSIDE) + config.outside_stages:
        raise InputError(f"{key}: {getattr(config, key)} needs the graph: use `fsai launch`")


def _drive(
    race: Race,
    scorer: Scorer,
    views: ViewWriter | None,
    stop: StopRequest | None,
    progress: ProgressLine | None,
) -> None:
    interruptible = stop.interruptible if stop else nullcontext
    world, sensors, control = World(race), race.sensor_suite(), race.config.control.schedule
    optional_sensors = race.optional_sensors(sensors.cones)
    has_simulated_cones = race.config.has_simulated_cones

    def retire(error: StageError) -> None:
        """It is the user's own code: its race ends, and its traceback helps."""
        _log.error("%s", error, exc_info=error.cause)
        scorer.error = str(error)
        world.car.vcu.trip(Fault.of_stage(error.kind))

    try:
        with interruptible():
            driver = Driver(race.config, race.track)
    except StageError as error:
        retire(error)
    car, notes = world.car.state, StageNotes(scorer)
    while not (status := scorer.observe(car)).is_over:
        readings, optional = sensors.step(car), optional_sensors.step(car)
        if control.is_due(car.tick) and not scorer.error:
            world.chequered_flag = status.phase is Phase.STOPPING
            try:
                with interruptible():
                    truth = true_odometry(car) if driver.sees_truth else None
                    command = driver.command(status, readings, truth, optional)
                world.send(command)
                if request := driver.request():
                    world.declare(request)
                is_sample = control.is_first_of(car.tick, SAMPLE_TICKS)
                notes.note_step(driver, car.tick, is_sample)
                if is_sample and status.phase:
                    _sample(race, driver, scorer, readings, views)
                    if progress and progress.is_due:
                        progress.show(progress_text(car, status, race.laps))
            except StageError as error:
                retire(error)
                scorer.step_ms = driver.step_ms()
        # Simulated cones need no driver: as in the graph, they go on while the EBS stops the car.
        if scorer.error and has_simulated_cones and readings.cones and control.is_due(car.tick):
            scorer.stages.note_detections(readings.cones)
        car = world.step()
    if views:
        views.end_with(scorer.last_map())


def _sample(
    race: Race, driver: Driver, scorer: Scorer, readings: Readings, views: ViewWriter | None
) -> None:
    """Ten times a second: the pose for the scores, and a view for the report."""
    tick, estimate = scorer.status.tick, driver.estimate()
    if tick % SURVEY_TICKS < SAMPLE_TICKS or not scorer.step_ms:
        scorer.step_ms = driver.step_ms()
    if estimate:
        scorer.stages.note_pose(tick, estimate.odometry.pose)
    if views:
        views.write(_view(race, driver, tick, readings, estimate))


def _view(
    race: Race, driver: Driver, tick: int, readings: Readings, estimate: Estimate | None
) -> View:
    plan = driver.plan()
    view = view_of(tick, driver.detections, readings.rays, plan.path if plan else None)
    if estimate:
        frame = driver.map_frame(estimate, race.track.start)
        view.pose = [round(value, 3) for value in frame.compose(estimate.odometry.pose)]
        if tick % SURVEY_TICKS < SAMPLE_TICKS and (survey := driver.survey(frame)):
            add_survey(view, survey.cones, survey.line)
    return view
