"""The one way in: from what a user typed as `track` to a Track."""

from dataclasses import replace
from pathlib import Path

from fsai_sim.errors import InputError, blaming, unknown_name
from fsai_sim.track.build import build_track
from fsai_sim.track.clearance import clearance_warnings
from fsai_sim.track.events import acceleration_layout, skidpad_layout
from fsai_sim.track.formats import read_cone_map
from fsai_sim.track.harmonic import HarmonicSettings, generate_cones
from fsai_sim.track.model import Track
from fsai_sim.track.rules import TrackRules, broken_rules
from fsai_sim.vehicle.parameters import Vehicle, load_vehicle

_LAYOUTS = {"skidpad": skidpad_layout, "acceleration": acceleration_layout}


def is_built_in(source: str) -> bool:
    return source in _LAYOUTS or source.partition(":")[0] == "random"


def load_track(
    source: str | Path,
    vehicle: Vehicle | None = None,
    *,
    seed: int = 0,
    generator: HarmonicSettings | None = None,
    rules: TrackRules | None = None,
) -> Track:
    """A file, `random` (which takes `seed`), `random:SEED`, `skidpad` or `acceleration`."""
    vehicle = vehicle or load_vehicle()
    source = str(source)
    if not is_built_in(source):
        return _load_file(Path(source).expanduser(), vehicle)
    if source in _LAYOUTS:
        return build_track(source, _LAYOUTS[source](), vehicle.body)
    _, colon, own_seed = source.partition(":")
    if colon and not (own_seed.isdecimal() and len(own_seed) < 20):
        raise InputError(f"track {source!r}: the seed must be a whole number from 0")
    seed = int(own_seed) if colon else seed
    name = f"random:{seed}"
    with blaming(name):
        cones = generate_cones(seed, generator or HarmonicSettings(), vehicle)
        track = build_track(name, cones, vehicle.body)
        if broken := broken_rules(track, rules or TrackRules()):
            raise InputError(broken[0])
    return track


def _load_file(path: Path, vehicle: Vehicle) -> Track:
    if not path.suffix and not path.exists():
        raise unknown_name(
            "track", str(path), ["random", "random:SEED", *_LAYOUTS, "or give a file"]
        )
    with blaming(path):
        track = build_track(path.stem, read_cone_map(path, vehicle.body.nose_m), vehicle.body)
    return replace(track, warnings=(*track.warnings, *clearance_warnings(track, vehicle)))
