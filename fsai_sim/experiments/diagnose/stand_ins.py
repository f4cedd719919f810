"""What takes a stage's place in an experiment: a sound stage, or the truth."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from fsai_sim.controllers.lookahead import LookaheadController
from fsai_sim.controllers.registry import find_controller
from fsai_sim.experiments.diagnose.output_errors import car_at, in_view, seen_from
from fsai_sim.experiments.diagnose.trial import StandIns
from fsai_sim.inputs.briefing import Briefing, Observation, StageNames
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.sim.sensors.motion import true_odometry
from fsai_sim.stack.assembly import Stack
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.registry import STAGES
from fsai_sim.stack.tuning import declared_tuning
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.geometry import lengths
from fsai_sim.support.plugins import is_bundled
from fsai_sim.support.settings import Tree
from fsai_sim.track.cones import Cones
from fsai_sim.vehicle.state import CarState

_EXACT = 1e-4 * np.eye(2)  # m²


def _named_stack(race: Race) -> type[Stack]:
    """The bundled one that the controller is, or derives from."""
    bases = find_controller(race.config.controller).__mro__
    stacks = [base for base in bases if is_bundled(base) and Stack in base.__bases__]
    return stacks[0] if stacks else LookaheadController


def _sound_tuning(race: Race, names: StageNames) -> Tree:
    """The defaults; but a team that drives slowly is not compared with a faster car."""
    tuning, cap = declared_tuning(names, {}), race.config.tuning.get("max_speed_mps")
    if isinstance(cap, int | float) and 0 < cap < tuning.get("max_speed_mps", 0):
        tuning["max_speed_mps"] = cap
    return tuning


def sound_stages(race: Race) -> StandIns:
    """For each stage that is not already the named stack's own, with its default tuning."""
    config, stand_ins = race.config, {}
    for kind, name in config.stages._asdict().items():
        if name in (None, "truth"):
            continue
        others = config.stages._replace(**{kind: None})
        sound = getattr(_named_stack(race).choose_stages(others, False), kind)
        tuning = _sound_tuning(race, StageNames(**{kind: sound}))
        if name != sound or any(config.tuning.get(k, v) != v for k, v in tuning.items()):
            stand_ins[kind] = partial(_SoundStage, kind, sound, tuning)
    return stand_ins


def true_stages(race: Race) -> StandIns:
    truths = {"detector": _TrueDetector, "slam": _TrueSlam}
    kinds = [kind for kind in truths if getattr(race.config, kind) not in (None, "truth")]
    return {kind: partial(truths[kind], race) for kind in kinds}


def with_sound_controller(race: Race) -> Race:
    """The same race, for a bundled controller as it comes."""
    stack = _named_stack(race)
    name = "lookahead" if stack is LookaheadController else "mpc"
    config = structs.replace(
        race.config,
        **StageNames()._asdict(),
        controller="inspection" if race.is_stepped else name,
        tuning={} if race.is_stepped else _sound_tuning(race, stack.defaults),
        control=structs.replace(race.config.control, declares=None),
    )
    return prepare_race(config)


class _SoundStage:
    def __init__(self, kind: str, name: str, tuning: Tree, cars: Mapping[int, CarState]) -> None:
        self._stage: Any = STAGES[kind].find(name)()
        self._name, self._tuning = {kind: name}, tuning

    def reset(self, briefing: Briefing) -> None:
        stages = briefing.stages._replace(**self._name)
        self._stage.reset(replace(briefing, stages=stages, tuning=self._tuning))

    def step(self, *inputs: Any) -> Any:
        return self._stage.step(*inputs)


class _TrueStage:
    def __init__(self, race: Race, cars: Mapping[int, CarState]) -> None:
        self._race, self._cars = race, cars
        self._cones = race.true_cones.only(race.true_cones.is_laid_out)

    def reset(self, briefing: Briefing) -> None:
        pass


class _TrueDetector(_TrueStage):
    """Every cone in the sensor's range and view, whenever the sensor gives a frame."""

    def step(self, observation: Observation) -> DetectedCones:
        tick = observation.cones.tick
        cones = in_view(self._race, seen_from(car_at(self._cars, tick), self._cones), math.inf)
        order = np.argsort(lengths(cones.positions))
        covariances = np.tile(_EXACT, (len(order), 1, 1))
        return DetectedCones(tick, cones.positions[order], cones.colours[order], covariances)


class _TrueSlam(_TrueStage):
    """In the frame of the start, as a SLAM's map is."""

    def step(self, observation: Observation) -> Estimate:
        start, cones = self._race.track.start, self._cones
        odometry = true_odometry(car_at(self._cars, to_ticks(observation.time_s)))
        odometry = odometry._replace(pose=start.inverse().compose(odometry.pose))
        return Estimate(odometry, Cones(start.to_local(cones.positions), cones.colours))
