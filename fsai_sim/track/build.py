"""From a map of cones to a track that is ready to race on."""

import numpy as np

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, angles_between, lengths
from fsai_sim.track.car_size import BodySize, CarSize
from fsai_sim.track.cones import MAX_CONES, ConeMap
from fsai_sim.track.events import find_skidpad, is_acceleration
from fsai_sim.track.lane import Lane
from fsai_sim.track.model import Event, Track
from fsai_sim.track.recovery import recover_lane
from fsai_sim.track.staging import stage_acceleration, stage_circuit, stage_skidpad


def build_track(name: str, source: ConeMap, vehicle: CarSize, thorough: bool = False) -> Track:
    """`thorough` is for files: a generator would rather draw again."""
    body = vehicle.body
    if len(source.cones) > MAX_CONES:
        raise InputError(f"more cones than the limit of {MAX_CONES:,}")
    cones = source.cones.without_duplicates()
    warnings = list(source.warnings)
    if duplicates := len(source.cones) - len(cones):
        warnings.append(f"merged {duplicates} duplicate cones")

    event: Event
    if not source.lane and (skidpad := find_skidpad(cones)):
        skidpad = skidpad.entered_from(np.array(source.start[:2] if source.start else (0.0, 0.0)))
        event, lane = "skidpad", skidpad.lane()
        edges = skidpad.open_edges(lane.segments())
        staging = stage_skidpad(source, lane, skidpad, body.nose_m)
    else:
        start = source.near_the_start()
        lane, left_out = (source.lane, []) if source.lane else recover_lane(cones, thorough, start)
        warnings += left_out
        event = "acceleration" if is_acceleration(lane) else "circuit"
        # Rays must not lose the straight where orange cones take over, at either end.
        fenced = Lane(lane.route.left, lane.route.right, False) if event == "acceleration" else lane
        edges = _clear_of_crossings(fenced.segments(), lane) if thorough else fenced.segments()
        if event == "acceleration":
            staging = stage_acceleration(source, lane, body.nose_m)
        else:
            staging = stage_circuit(source, lane, body.nose_m, vehicle.wheelbase_m)
    _require_room(lane, body)
    if staging.timing_stations[-1] <= staging.timing_stations[0] and not lane.closed:
        raise InputError(f"the lane is only {lane.length_m:.1f} m long: too short to time")
    return Track(
        name,
        event,
        cones,
        lane,
        edges,
        staging.start,
        staging.start_station,
        staging.timing_stations,
        (*warnings, *staging.warnings),
        staging.file_start,
        staging.marked_station,
        vehicle.cog_to_rear_m,
    )


def _clear_of_crossings(edges: Floats, lane: Lane) -> Floats:
    """Less those that run across the middle of the lane."""
    middles = (edges[:, :2] + edges[:, 2:]) / 2
    nearest = lane.nearest_points(middles)
    here, ahead = (lane.points_at(lane.stations[nearest] + shift) for shift in (0, 1))
    is_across = np.abs(np.sin(angles_between(ahead - here, edges[:, 2:] - edges[:, :2]))) > 0.35
    return edges[~is_across | (lengths(here - middles) > 0.25 * np.median(lane.widths_m))]


def _require_room(lane: Lane, body: BodySize) -> None:
    narrowest = int(np.argmin(lane.widths_m))
    if lane.widths_m[narrowest] < body.width_m:
        x, y = lane.left[narrowest]
        raise InputError(
            f"the lane is {lane.widths_m[narrowest]:.2f} m wide at ({x:.1f}, {y:.1f}): "
            f"narrower than the car ({body.width_m:g} m)"
        )
