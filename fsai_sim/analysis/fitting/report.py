"""A fit and a prediction, in words."""

from typing import NamedTuple

import numpy as np

from fsai_sim.analysis.fitting.fit import Fit
from fsai_sim.analysis.fitting.log import MOVING_MPS, Log
from fsai_sim.analysis.fitting.selection import Estimate
from fsai_sim.support.geometry import Floats
from fsai_sim.support.settings import settings_text

_FAST_MPS = 5.0
FAILURE = (
    "FAILED: the fitted car predicts this log worse than the kinematic model, so it is not "
    "written. Check that the columns are the right ones, in the right units and on one clock; "
    "that the start has the car's mass, axles and downforce; and that the log has no spin or crash."
)
_VERDICTS = {
    "determined": "determined",
    "rough": "rough",
    "in_combination": "not determined alone: set to suit",
    "bounded": "not determined, but the log rules out the start",
    "undetermined": "not determined: left as it was",
    "follows": "not determined: left as it was, which ties it to a fitted D",
}


class YawError(NamedTuple):
    """Root mean squares in rad/s."""

    model: float
    kinematic: float
    above_mps: float

    @property
    def is_worse_than_kinematic(self) -> bool:
        return self.model > 1.005 * self.kinematic  # as the ratio is printed

    def __str__(self) -> str:
        ratio = f", a ratio of {self.model / self.kinematic:.2f}" if self.kinematic else ""
        return (
            f"yaw rate above {self.above_mps:g} m/s: RMS error {self.model:.4f} rad/s, against "
            f"the kinematic model's {self.kinematic:.4f}{ratio}"
        )


def yaw_error(log: Log, predicted: Floats, wheelbase_m: float) -> YawError:
    """`predicted` has a value for each row of the log."""
    speed, measured = log.channels["vx"].at(log.t), log.channels["yaw_rate"].at(log.t)
    above = _FAST_MPS if np.mean(speed > _FAST_MPS) > 0.1 else MOVING_MPS
    model, kinematic = (
        float(np.sqrt(np.mean((each - measured)[speed > above] ** 2)))
        for each in (predicted, log.kinematic_yaw_rate(wheelbase_m, log.t))
    )
    return YawError(model, kinematic, above)


def table(fit: Fit) -> list[str]:
    head = f"{'quantity':24} {'start':>9} {'fitted':>10} {'+/- (95 %)':>11}"
    return [head, *map(_row, fit.estimates)]


def vehicle_text(fit: Fit) -> str:
    """The vehicle's file, under a comment that says how well each value is known."""
    comment = "".join(f"# {line}\n" for line in ["Written by fsai vehicle fit.", *table(fit)])
    return comment + settings_text(fit.vehicle)


def _row(estimate: Estimate) -> str:
    key, start, value, uncertainty, status, partners = estimate
    fitted, spread = ("-", "-") if uncertainty is None else (f"{value:.4g}", f"{uncertainty:.2g}")
    verdict = _VERDICTS[status]
    if status == "in_combination":
        verdict += f" {', '.join(partners) or 'the others'}"
    elif partners:
        verdict += f"; seen only in combination with {', '.join(partners)}"
    return f"{key:24} {start:9.4g} {fitted:>10} {spread:>11}  {verdict}"
