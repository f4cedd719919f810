"""One run of the city, a few ticks at a time. `fsai city` and the graph both step it."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext

import msgspec
import numpy as np

from fsai_sim.race.city.config import City
from fsai_sim.race.city.folder import (
    CARS_HEADER,
    FILTERED_HEADER,
    TRIPS_HEADER,
    CityFolder,
    CityResult,
)
from fsai_sim.sim.city.lights import LightsDriver
from fsai_sim.sim.city.motion import CHECK_TICKS, drive_of
from fsai_sim.sim.city.safety_filter import without_coasting
from fsai_sim.sim.city.settings import CHOICES, IDLE
from fsai_sim.sim.city.tally import COUNTED_AS, Tally
from fsai_sim.sim.city.world import Town, World
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.support.files import write_whole
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.settings import to_stored
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.command import Command


class CityRun:
    def __init__(self, city: City, folder: CityFolder | None = None) -> None:
        self._city, self._folder, config = city, folder, city.config
        self.world = World(city.world, [Town(city.layout, config.cars)], bool(config.safety_filter))
        self.world.reset(config.seed)
        self.tally, self.tick = Tally(city.world.vehicle), 0
        self.filtered_choices = 0
        self.command: Command | None = None  # set it to drive the first car
        self._lights = None if city.policy else LightsDriver(self.world, config.lights)
        self._began: float | None = None
        if folder:
            # The trips go to the disk as they end, so that cars.csv cannot take all its room first.
            self._trips_file = folder.trips.open("w", buffering=1)
            self._cars_file, self._filtered_file = folder.cars.open("w"), folder.filtered.open("w")
            self._trips_file.write(TRIPS_HEADER)
            self._cars_file.write(CARS_HEADER)
            self._filtered_file.write(FILTERED_HEADER)
            self._filtered_file.flush()
            self._write_cars()

    @property
    def is_over(self) -> bool:
        return self.tick >= to_ticks(self._city.config.seconds)

    @property
    def ticks_left(self) -> int:
        """To the first look for contact at or after the end."""
        return (
            math.ceil((to_ticks(self._city.config.seconds) - self.tick) / CHECK_TICKS) * CHECK_TICKS
        )

    @property
    def poses(self) -> Floats:
        """Rows of x, y, yaw and speed, with a column for each rear axle."""
        return self.world.plant.state[: rows.VX + 1]

    @property
    def signals(self) -> str:
        """What the traffic lights show, if there are any."""
        return self._lights.signals if self._lights else ""

    def advance(self, most_ticks: int = CHECK_TICKS) -> None:
        """It goes no further than the next decision."""
        world, self._began = self.world, self._began or time.perf_counter()
        if self.tick % world.ticks == 0:
            self._decide()
        if self.command is not None:
            if getattr(self.command, "wheel_torques_nm", None):
                raise ValueError("a city's car takes a throttle, and no wheel torques")
            world.plant.commands[:, 0] = self.command
        ticks = min(most_ticks, world.ticks - self.tick % world.ticks)
        world.roll(ticks)
        self.tick += ticks
        if self.tick % world.ticks == 0:
            trips = world.judge().trips
            self.tally.add(trips)
            if self._folder:
                self._write_trips(trips)
                self._write_cars()
            world.renew()

    def close(self) -> CityResult:
        config, tally, sim_s = self._city.config, self.tally, to_seconds(self.tick)
        result = CityResult(
            **tally.counts,
            met_at_junction=tally.met,
            filtered_choices=self.filtered_choices,
            mean_delay_s=round(tally.delay_s, 3),
            trips_per_hour=round(3600 * tally.counts["trips"] / (sim_s or 1.0), 1),
            cars=config.cars,
            junctions=self._city.layout.junctions,
            seed=config.seed,
            interrupted=not self.is_over,
            sim_s=sim_s,
            wall_s=round(time.perf_counter() - self._began, 3) if self._began else 0.0,
            config=to_stored(config),
        )
        if self._folder:
            text = msgspec.json.format(msgspec.json.encode(result)) + b"\n"
            with ExitStack() as last:  # each is tried, whichever fails
                last.callback(write_whole, self._folder.result, text)
                for file in self._cars_file, self._trips_file, self._filtered_file:
                    last.callback(file.close)
        return result

    def _decide(self) -> None:
        world, policy = self.world, self._city.policy
        if policy:
            features = world.sense(world.everyone) if self.tick else world.features
            steering, asked = policy(features)
            choices = asked
            if not self._city.may_coast:
                choices = without_coasting(world.settings, features, asked)
            world.act(steering[:, 0], choices)
            self._note_filtered(asked, choices)
        elif self._lights:
            self._lights.decide()

    def _note_filtered(self, asked: Indices, choices: Indices) -> None:
        world = self.world
        given = IDLE - world.plant.commands[1].astype(np.intp)
        changed = world.cars["filtered"] | (choices != asked)
        for car in np.flatnonzero(changed & (given != asked)).tolist():
            if car == 0 and self.command is not None:
                continue  # the policy is not driving it
            self.filtered_choices += 1
            if self._folder:
                names = CHOICES[IDLE - drive_of(asked[car])], CHOICES[given[car]]
                self._filtered_file.write(f"{to_seconds(self.tick):.2f},{car},{','.join(names)}\n")

    def _write_cars(self) -> None:
        now = to_seconds(self.tick)
        self._cars_file.writelines(
            f"{now:.2f},{car},{x:.2f},{y:.2f},{yaw:.3f},{speed:.2f}\n"
            for car, (x, y, yaw, speed) in enumerate(self.poses.T.tolist())
        )

    def _write_trips(self, trips: Floats) -> None:
        for car in np.flatnonzero(trips[:, 0]):
            (fate, seconds, metres, junctions, meetings), (x, y) = trips[car], self.poses[:2, car]
            self._trips_file.write(
                f"{to_seconds(self.tick):.2f},{car},{x:.2f},{y:.2f},{COUNTED_AS[int(fate)]},"
                f"{seconds:.2f},{metres:.1f},{junctions:.0f},{meetings:.0f}\n"
            )


def run_city(
    city: City, folder: CityFolder | None = None, stop: Callable[[], bool] = lambda: False
) -> CityResult:
    with folder.in_use() if folder else nullcontext():
        run = CityRun(city, folder)
        try:
            while not (run.is_over or stop()):
                run.advance(min(run.world.ticks, run.ticks_left))
        finally:
            result = run.close()
    return result
