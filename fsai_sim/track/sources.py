"""The one way in: from what a user typed as `track` to a Track."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fsai_sim.support.errors import InputError, prefix_errors, unknown_name
from fsai_sim.support.files import printable
from fsai_sim.track.build import build_track
from fsai_sim.track.car_size import REFERENCE_CAR, CarSize
from fsai_sim.track.clearance import clearance_warnings
from fsai_sim.track.competition import CompetitionSettings, competition_draws
from fsai_sim.track.cones import ConeMap
from fsai_sim.track.events import acceleration_layout, skidpad_layout
from fsai_sim.track.file_settings import TrackFileSettings
from fsai_sim.track.formats import read_cone_map
from fsai_sim.track.harmonic import HarmonicSettings, generate_cones
from fsai_sim.track.model import Track
from fsai_sim.track.rules import TrackRules, broken_rules

_LAYOUTS = {"skidpad": skidpad_layout, "acceleration": acceleration_layout}
_GENERATORS = ("random", "competition")
_MAX_DRAWS = 100
_FOR_THIS_CAR = "for a track that suits it, give the same car as `generated_for`"


def is_generated(source: str) -> bool:
    return source.partition(":")[0] in _GENERATORS


def is_built_in(source: str) -> bool:
    return source in _LAYOUTS or is_generated(source)


def load_track(
    source: str | Path,
    vehicle: CarSize | None = None,
    *,
    seed: int = 0,
    generator: HarmonicSettings | None = None,
    competition: CompetitionSettings | None = None,
    rules: TrackRules | None = None,
    file: TrackFileSettings | None = None,
    generated_for: CarSize | None = None,
) -> Track:
    """A file, `skidpad`, `acceleration`, or `random` or `competition` with an optional `:SEED`.

    The generators lay their cones out for `generated_for`, or else the ADS-DV, whichever car races.
    """
    vehicle, rules = vehicle or REFERENCE_CAR, rules or TrackRules()
    source = str(source)
    if not is_built_in(source):
        return _load_file(Path(source).expanduser(), vehicle, file)
    if source in _LAYOUTS:
        return build_track(source, _LAYOUTS[source](), vehicle)
    kind, colon, own_seed = source.partition(":")
    if colon and not (own_seed.isdecimal() and len(own_seed) < 20):
        raise InputError(f"track {source!r}: the seed must be a whole number from 0")
    seed = int(own_seed) if colon else seed
    name, layout_car = f"{kind}:{seed}", generated_for or REFERENCE_CAR
    with prefix_errors(name):
        if kind == "random":
            draws = iter([generate_cones(seed, generator or HarmonicSettings(), layout_car)])
        else:
            draws = competition_draws(seed, competition or CompetitionSettings(), rules, layout_car)
        track = _first_within_rules(name, islice(draws, _MAX_DRAWS), layout_car, rules)
        return (
            replace(track, cog_to_rear_m=vehicle.cog_to_rear_m)
            if _size(vehicle) == _size(layout_car)
            else _staged_for(vehicle, track, layout_car)
        )


def _size(car: CarSize) -> tuple[float, ...]:
    return car.wheelbase_m, car.turning_radius_m, car.body.nose_m, car.body.tail_m, car.body.width_m


def _staged_for(vehicle: CarSize, track: Track, layout_car: CarSize) -> Track:
    """The same cones, with this car's front wheels where the other's stood."""
    start = track.start.ahead(layout_car.wheelbase_m - vehicle.wheelbase_m)
    try:
        track = build_track(track.name, ConeMap(track.cones, start), vehicle)
        for fault in clearance_warnings(track, vehicle):
            raise InputError(fault)
    except InputError as error:
        raise InputError(f"{error}; {_FOR_THIS_CAR}") from None
    return track


def _first_within_rules(
    name: str, draws: Iterable[ConeMap], vehicle: CarSize, rules: TrackRules
) -> Track:
    fault = "no circuit of these sizes fits; widen track_rules or lower competition.min_radius_m"
    for cones in draws:
        try:
            track = build_track(name, cones, vehicle)
        except InputError as error:
            fault = str(error)
            continue
        faults = [*broken_rules(track, rules), *track.warnings] or clearance_warnings(
            track, vehicle
        )
        if track.lane.closed and not faults:
            return track
        fault = faults[0] if faults else "the cones do not mark a closed lap"
    raise InputError(fault)


def _load_file(path: Path, vehicle: CarSize, settings: TrackFileSettings | None) -> Track:
    if not path.suffix and not path.exists():
        raise unknown_name(
            "track",
            str(path),
            [*(f"{name}[:SEED]" for name in _GENERATORS), *_LAYOUTS, "or give a file"],
        )
    with prefix_errors(path):
        source = read_cone_map(path, vehicle.body.nose_m, settings)
        track = build_track(printable(path.stem), source, vehicle, thorough=True)
    return replace(track, warnings=(*track.warnings, *clearance_warnings(track, vehicle)))
