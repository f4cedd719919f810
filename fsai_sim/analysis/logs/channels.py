"""From a reader's raw numbers to a checked log."""

import math
from collections.abc import Callable, Collection, Mapping

import numpy as np

from fsai_sim.analysis.fitting.log import Log, Series, check_motion, check_series
from fsai_sim.analysis.logs.names import Label, factor_of
from fsai_sim.support.errors import InputError


def fill_log(
    log: Log,
    labels: Mapping[str, Label],
    needed: Collection[str],
    read: Callable[[str], Series],
) -> Log:
    """A channel that is not `needed` is left out where it is faulty, with a note."""
    for channel, label in labels.items():
        try:
            factor, series = factor_of(channel, label), read(channel)
            if math.isnan(factor):
                full = float(np.abs(series.values).max(initial=0)) or 1.0
                factor = label.scale / full
                log.notes.append(f"a full brake is taken as the log's most, {full:g} {label.unit}")
            series = series._replace(
                values=series.values * factor, unit=label.unit, scale=label.scale, factor=factor
            )
            check_series(channel, series, log)
            if channel in ("vy", "ax", "ay") and not np.ptp(series.values):
                raise InputError(f"{series.source} never changes")
            log.channels[channel] = series
        except InputError as error:
            if channel in needed:
                raise
            log.notes.append(f"{channel} is left out: {error}")
    check_motion(log)
    renamed = [
        f"{channel} is {'-' * (label.scale < 0)}{label.name}"
        + f" [{label.unit}]" * bool(label.unit)
        + f" x {abs(label.scale):g}" * (abs(label.scale) != 1)
        for channel, label in labels.items()
        if channel in log.channels and label != Label(channel)
    ]
    log.notes[:0] = ["; ".join(renamed)] if renamed else []
    return log
