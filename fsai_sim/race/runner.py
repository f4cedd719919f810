"""A whole race in one process, in the order that the ROS graph keeps in lockstep."""

import logging
from contextlib import nullcontext, suppress
from typing import BinaryIO

import msgspec
from threadpoolctl import threadpool_limits

from fsai_sim.race.driver import Driver, true_odometry
from fsai_sim.race.entry import Race
from fsai_sim.race.result import Result
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.scorer import Scorer
from fsai_sim.race.status import Phase
from fsai_sim.race.view import SURVEY_TICKS, VIEW_HEADER, VIEW_TICKS, View, add_survey, view_of
from fsai_sim.race.world import World
from fsai_sim.sensors.suite import Readings
from fsai_sim.support.signals import Stopped, StopRequest
from fsai_sim.vehicle.vcu import Fault

_log = logging.getLogger(__name__)


def run_race(
    race: Race, folder: RunFolder | None = None, stop: StopRequest | None = None
) -> Result:
    """The folder gets its result also if `stop` or an exception ends the race."""
    scorer = Scorer(race, folder)
    try:
        # One thread, as in the graph: the last digits of BLAS depend on the count.
        with (
            threadpool_limits(1, "blas"),
            folder.view.open("wb") if folder else nullcontext() as views,
            suppress(Stopped),
        ):
            _drive(race, scorer, views, stop)
    finally:
        result = scorer.close()
    return result


def _drive(race: Race, scorer: Scorer, views: BinaryIO | None, stop: StopRequest | None) -> None:
    interruptible = stop.interruptible if stop else nullcontext
    world, sensors, control_ticks = World(race), race.sensor_suite(), race.config.control.ticks

    def retire_controller() -> None:
        """It is the user's own code: its race ends, and its traceback helps."""
        _log.exception("the controller %s failed", race.config.controller)
        world.car.vcu.trip(Fault.CONTROLLER_ERROR)

    try:
        with interruptible():
            driver = Driver(race.config, race.track)
    except Exception:
        retire_controller()
    if views:
        views.write(VIEW_HEADER)
    car = world.car.state
    while not (status := scorer.observe(car)).is_over:
        readings = sensors.step(car)
        if car.tick % control_ticks == 0 and not world.car.vcu.fault:
            world.chequered_flag = status.phase is Phase.STOPPING
            try:
                with interruptible():
                    command = driver.command(status, readings, true_odometry(car))
                world.send(command)
                if views and car.tick % VIEW_TICKS < control_ticks and status.phase:
                    views.write(msgspec.json.encode(_view(race, driver, scorer, readings)) + b"\n")
            except Exception:
                retire_controller()
        car = world.step()


def _view(race: Race, driver: Driver, scorer: Scorer, readings: Readings) -> View:
    tick, plan = scorer.status.tick, driver.plan()
    view = view_of(tick, readings.cones, readings.rays, plan.path if plan else None)
    if tick % SURVEY_TICKS < VIEW_TICKS and (survey := driver.survey(race.track.start)):
        add_survey(view, survey.cones, survey.line)
        scorer.mapped = survey.cones
    return view
