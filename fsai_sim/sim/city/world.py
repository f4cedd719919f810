"""Many cars in one or more towns, stepped together."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from fsai_sim.inputs.readings import Features
from fsai_sim.sim.city.cars import CAR, Neighbours, find_neighbours, route_ahead
from fsai_sim.sim.city.features import FeatureLayout, sense
from fsai_sim.sim.city.grid_sensor import distances_in, grid_of, look
from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.motion import Hull, command, roll
from fsai_sim.sim.city.pieces import PIECE_M
from fsai_sim.sim.city.roads import pack, room_on
from fsai_sim.sim.city.safety_filter import SafetyFilter
from fsai_sim.sim.city.settings import WorldSettings
from fsai_sim.sim.city.trips import (
    EPISODE_FIELDS,
    TRIP_FIELDS,
    Scoring,
    Verdict,
    free_spot,
    judge,
    put_down,
)
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.kernel_random import new_rng_states
from fsai_sim.support.outline import Outline
from fsai_sim.support.random_streams import random_stream
from fsai_sim.vehicle.fleet import plant_of
from fsai_sim.vehicle.parameters import GRAVITY

_look = kernel(look)


class Town(NamedTuple):
    layout: Layout
    cars: int


class World:
    """A step is `act`, `roll` for a period in one go or in parts, `judge`, `sense`, `renew`."""

    def __init__(
        self, settings: WorldSettings, towns: Sequence[Town], safety_filter: bool = False
    ) -> None:
        for town in towns:
            if town.cars > room_on(town.layout):
                raise InputError(f"cars: the layout has room for {room_on(town.layout)}")
        self.settings, self.ticks = settings, to_ticks(settings.period_s)
        self.filter = SafetyFilter(settings) if safety_filter else None
        vehicle, senses, body = settings.vehicle, settings.sensor, settings.vehicle.body
        self.hull = Hull(
            Outline(body.length_m / 2, body.length_m / 2, body.width_m / 2),
            body.length_m / 2 - body.tail_m,
            GRAVITY * vehicle.wheel_track_m / (2 * max(vehicle.cog_height_m, 1e-6)),
        )
        radius = math.hypot(body.length_m, body.width_m) / 2
        layouts = {each: n for n, each in enumerate(dict.fromkeys(town.layout for town in towns))}
        self.roads = pack(list(layouts), radius, senses.range_m)
        self._towns = [(layouts[town.layout], town.cars) for town in towns]
        self._members = np.split(
            np.arange(sum(town.cars for town in towns)), np.cumsum([t.cars for t in towns])[:-1]
        )
        self._reach = max(senses.range_m + radius, PIECE_M)
        self._grid = grid_of(senses, self.roads)
        self._inputs = FeatureLayout(*(getattr(senses, name) for name in FeatureLayout._fields))
        sections = settings.rewards, settings.endings, settings.trips
        given = {key: value for section in sections for key, value in asdict(section).items()}
        self._scoring = Scoring(period=settings.period_s, **given)
        self.everyone: Indices = np.concatenate(self._members)

    def reset(self, seed: int) -> Features:
        count, rng = len(self.everyone), random_stream(seed, "spots")
        self.plant, self.cars = plant_of(self.settings.vehicle, count), np.zeros(count, CAR)
        self._rng_states = new_rng_states(seed, count)
        self.features = np.zeros((count, self.settings.sensor.features), np.float32)
        tables = np.zeros((count, len(TRIP_FIELDS))), np.zeros((count, len(EPISODE_FIELDS)))
        self.verdict = Verdict(
            np.zeros(count), np.zeros(count, bool), np.zeros(count, bool), *tables
        )
        self._compile()
        for town, (layout, cars) in enumerate(self._towns):
            members, spots = self._members[town], np.arange(*self.roads.spots_from[layout:][:2])
            self.cars["town"][members], self.cars["layout"][members] = town, layout
            for i, spot in zip(members, rng.choice(spots, cars, replace=False), strict=True):
                self._put_down(*self._bodies, self._rng_states, int(i), int(spot))
        self._look_around()
        return self.sense(self.everyone)

    def act(self, steering: Any, choices: Any) -> None:
        """Steering is from -1 to 1. A choice against the direction of travel brakes."""
        shape = self.everyone.shape
        steering, choices = np.full(shape, steering, float), np.full(shape, choices, np.intp)
        if self.filter:
            asked, choices = choices, self.filter(self.features, steering, choices)
            self.cars["filtered"] = asked != choices
        lock = self.settings.vehicle.max_steer_rad
        self._command(self.cars, steering, choices, lock, self.plant.commands)

    def roll(self, ticks: int) -> None:
        self._roll(*self._bodies, self.near, ticks)

    def judge(self) -> Verdict:
        self._look_around()
        self._judge(*self._for_judging())
        return self.verdict

    def sense(self, which: Indices) -> Features:
        """Call it once a step for each car: it moves the frames along."""
        if len(which):
            self._sense(*self._for_sensing(), which, self.features)
        return self.features

    def view_of(self, car: int) -> Floats:
        """A row of distances for each channel of its grid. Looking changes nothing."""
        _look(self._grid, self.roads, self.hull.outline, self.cars, self.near, car)
        return distances_in(self._grid)

    def route_of(self, car: int, distances: Floats) -> Floats:
        return self._route_ahead(self.roads, self.cars, car, distances)

    def renew(self) -> Indices:
        """Puts the cars that crashed or timed out down somewhere free, and says which."""
        failed = np.flatnonzero((self.cars["fate"] != 0) & ~self.cars["gone"])
        for i in failed.tolist():
            town = self._members[self.cars["town"][i]]
            spot = self._free_spot(self.roads, self.cars, town, self._rng_states, i)
            self._put_down(*self._bodies, self._rng_states, i, spot)
        if len(failed):
            self._look_around()
        return failed

    def remove(self, which: Any) -> None:
        self.cars["gone"][which] = True
        self._look_around()

    def _look_around(self) -> None:
        self.near = Neighbours(*self._find_neighbours(self.cars, self._reach))

    def _for_judging(self) -> tuple[Any, ...]:
        return (
            self.roads,
            self.hull,
            self._scoring,
            self.cars,
            self.near,
            self._rng_states,
            self.verdict,
        )

    def _for_sensing(self) -> tuple[Any, Any, Any, Any, Any, Any]:
        return self._grid, self._inputs, self.roads, self.hull.outline, self.cars, self.near

    def _compile(self) -> None:
        self._find_neighbours = compiled_for(find_neighbours, self.cars, self._reach)
        self._look_around()
        self._command = compiled_for(
            command, self.cars, np.zeros(1), self.everyone, 0.0, self.plant.commands
        )
        self._bodies = self.roads, self.hull, self.plant, self.cars
        self._roll = compiled_for(roll, *self._bodies, self.near, 0)
        self._put_down = compiled_for(put_down, *self._bodies, self._rng_states, 0, 0)
        self._route_ahead = compiled_for(route_ahead, self.roads, self.cars, 0, np.zeros(1))
        self._judge = compiled_for(judge, *self._for_judging())
        self._sense = compiled_for(sense, *self._for_sensing(), self.everyone, self.features)
        self._free_spot = compiled_for(
            free_spot, self.roads, self.cars, self.everyone, self._rng_states, 0
        )
