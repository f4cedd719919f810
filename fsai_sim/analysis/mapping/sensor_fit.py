"""sensors.yaml: a drive's detector and odometry, as settings that `--sensors` takes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import yaml

from fsai_sim.analysis.mapping.frame_timing import frame_timing
from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.analysis.mapping.sightings import Mask, Sightings, length_covered_m
from fsai_sim.inputs.sensor_settings import SensorSettings, load_sensors
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.support.settings import flatten, nest, to_tree
from fsai_sim.track.cones import Colour

_HEADER = """\
# The sensors of a drive, as measured against its map. Use it with `fsai race --sensors FILE`.
# What the drive could not determine is commented out: a race then takes the default, or for an
# error, what its conditions draw.
"""
_LEAST_FRAMES, _LEAST_DETECTIONS, _LEAST_UNSEEN = 20, 100, 10
_TAIL = 0.002  # of the detections, which may lie beyond a limit by noise
_MARGIN_M, _MARGIN_RAD = 0.5, 0.05  # inside the limits, where a cone is surely in view


class Figure(NamedTuple):
    key: str  # dotted
    value: float | None  # None: the drive could not determine it
    note: str = ""


def fit_sensors(drive: MappedDrive, cones: Mask, stated: SensorSettings) -> str:
    """`cones` says which of the drive's objects are the track's."""
    found, mount = drive.calibration, stated.cones.mount
    yaw = math.radians(mount.yaw_deg) + found.mount_yaw_rad
    sightings = Sightings(drive, cones, Pose(mount.x_m + found.mount_x_m, mount.y_m, yaw))
    figures = [Figure("cones.delay_s", None, "stamps do not show when a frame arrived")]
    figures += [*_timing(drive), *_calibration(drive)]
    if sightings.is_cone.sum() < _LEAST_DETECTIONS:
        figures.append(Figure("cones.range_m", None, "too few cones, for noise and misses too"))
    else:
        figures += [*_sight(sightings), *_colours(drive, sightings)]
        figures += _false_cones(drive, cones, sightings)
    return _text(list(map(_refused_if_impossible, figures)), stated)


def _timing(drive: MappedDrive) -> Iterator[Figure]:
    if len(drive.times_s) < _LEAST_FRAMES:
        yield Figure("cones.rate_hz", None, "too few frames, for lost ones and gaps too")
        return
    timing, intervals = frame_timing(drive.times_s), np.diff(drive.times_s)
    spread = ", ".join(f"{each:.2f}" for each in np.quantile(intervals, [0.05, 0.5, 0.95]))
    guess = "" if timing.has_beat else "the stamps keep no beat, so this only matches their spread"
    yield Figure("cones.rate_hz", timing.rate_hz, guess)
    between = f"between frames: {spread} s (5th percentile, median, 95th)"
    yield Figure("errors.uneven_rate", round(timing.uneven_rate, 2), between)
    yield Figure("errors.lost_frames", round(timing.lost_frames, 3), "outside the gaps")
    yield Figure("errors.gap_s", timing.gap_s, f"the longest was {intervals.max():.2f} s")
    yield Figure("errors.gaps_per_minute", timing.gaps_per_minute)
    yield Figure("errors.stamp_jitter_s", drive.stamp_jitter_s)


def _calibration(drive: MappedDrive) -> Iterator[Figure]:
    def figure(key: str, field: str, useful: float, unit: float = 1.0) -> Figure:
        """A value is of no use if its deviation is as large as such errors usually are."""
        value = unit * getattr(drive.calibration, field)
        error = unit * getattr(drive.calibration_error, field)
        note = f"measured {value:.3g} +- {error:.2g}"
        if not error <= useful:
            return Figure(key, None, f"{note}; it needs more corners and changes of speed")
        if key.startswith("motion."):
            return Figure(key, abs(value), f"{note}; a race draws its own of this size")
        return Figure(key, value, f"+- {error:.2g}")

    yield figure("errors.mount_yaw_deg", "mount_yaw_rad", 0.6, math.degrees(1))
    yield figure("errors.mount_x_m", "mount_x_m", 0.15)
    yield figure("errors.skew_s_per_rad", "skew_s_per_rad", 0.01)
    yield figure("errors.time_offset_s", "time_offset_s", 0.02)
    yield figure("motion.wheel_scale_error", "speed_scale", 0.01)
    yield figure("motion.gyro_bias_rad_per_s", "gyro_bias_rad_per_s", 0.002)


def _sight(sightings: Sightings) -> Iterator[Figure]:
    mapped = sightings.is_mapped
    nearest, reach = np.quantile(sightings.ranges[mapped], [_TAIL / 2, 1 - _TAIL]).tolist()
    half_view = float(np.quantile(np.abs(sightings.bearings[mapped]), 1 - _TAIL))
    yield Figure("cones.range_m", reach)
    yield Figure("cones.view_deg", math.degrees(2 * half_view))
    range_noise, bearing_noise = sightings.noise() or (None, None)
    few = "" if range_noise else "too few cones in each frame"
    yield Figure("cones.range_noise_m", range_noise, few)
    yield Figure("cones.bearing_noise_rad", bearing_noise, few)

    ranges, bearings, seen = sightings.chances(reach - _MARGIN_M)
    is_ahead = np.abs(bearings) < half_view - _MARGIN_RAD
    if np.sum(is_ahead & ~seen & (ranges < nearest)) >= _LEAST_UNSEEN:
        yield Figure("errors.min_range_m", nearest)
    else:
        yield Figure("errors.min_range_m", 0.0, f"no cone in view came nearer than {nearest:.1f} m")
    in_view = is_ahead & (ranges > nearest + _MARGIN_M)
    halves = in_view & (ranges < reach / 2), in_view & (ranges >= reach / 2)
    if all(half.any() for half in halves):
        near, far = (1 - seen[half].mean() for half in halves)
        note = f"{near:.2f} within {reach / 2:.0f} m, {far:.2f} beyond; less those behind a cone"
        yield Figure("cones.miss_rate", 1 - seen[in_view].mean(), note)
    else:
        yield Figure("cones.miss_rate", None, "too few cones were well within the view")


def _colours(drive: MappedDrive, sightings: Sightings) -> Iterator[Figure]:
    said = drive.detections.colours
    is_coloured = sightings.is_cone & (said != Colour.UNKNOWN)
    if not is_coloured.any():
        yield Figure("cones.colour_range_m", 0.0, "the detector gave no colours")
        return
    yield Figure(
        "cones.colour_range_m", float(np.quantile(sightings.ranges[is_coloured], 1 - _TAIL))
    )
    votes = np.zeros((len(drive.objects), len(Colour)))
    np.add.at(votes, (drive.detections.objects[is_coloured], said[is_coloured]), 1)
    wrong = float(1 - votes.max(axis=1).sum() / votes.sum())
    yield Figure("cones.wrong_colour_rate", wrong, "against each cone's usual colour")


def _false_cones(drive: MappedDrive, cones: Mask, sightings: Sightings) -> Iterator[Figure]:
    strays = int(np.sum(~sightings.is_mapped)) / len(drive.times_s)
    yield Figure("cones.false_per_frame", strays, "detections of nothing on the map")
    objects, length_m = int(np.sum(~cones)), length_covered_m(drive.poses[:, :2])
    note = f"{objects} objects beside {length_m:.0f} m of track"
    yield Figure("errors.clutter_per_100_m", 100 * objects / length_m, note)


def _refused_if_impossible(figure: Figure) -> Figure:
    """So that the file always loads."""
    if figure.value is None:
        return figure
    value = float(f"{figure.value:.3g}") + 0.0
    try:
        load_sensors(**nest(figure.key, value))
    except InputError:
        return Figure(figure.key, None, f"measured {value:g}, which the simulator does not take")
    return figure._replace(value=value)


def _text(figures: list[Figure], stated: SensorSettings) -> str:
    """What was stated, and is neither measured nor the default, is kept."""
    usual, given = flatten(to_tree(load_sensors())), flatten(to_tree(stated))
    kept = {
        key: value
        for key, value in given.items()
        if value != usual.get(key) and not key.endswith(".enabled")
    }
    lines: dict[str, str] = {}
    for key, value, note in figures:
        if value is not None:
            kept.pop(key, None)
            lines[key] = np.format_float_positional(value, trim="-") + f"  # {note}" * bool(note)
        elif key not in kept:
            lines[key] = f"not determined: {note}"
    for key, value in kept.items():
        lines[key] = yaml.safe_dump([value], default_flow_style=True, width=math.inf)[1:-2]
        lines[key] += "  # as stated"
    undetermined = {figure.key for figure in figures if figure.value is None} - kept.keys()
    return f"{_HEADER}format: {SensorSettings.file_format}\n" + _nested(lines, undetermined)


def _nested(lines: dict[str, str], commented: set[str]) -> str:
    """A section in which nothing is set would read as null, so its name is a comment too."""
    text, opened = "", set()
    for key in sorted(lines):
        parts = key.split(".")
        for depth in range(1, len(parts) + 1):
            if (path := ".".join(parts[:depth])) not in opened:
                opened.add(path)
                is_set = any(f"{each}.".startswith(f"{path}.") for each in lines.keys() - commented)
                line = f"{'# ' * (not is_set)}{parts[depth - 1]}: {lines.get(path, '')}"
                text += "  " * (depth - 1) + line.rstrip() + "\n"
    return text
