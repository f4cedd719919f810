"""How far a replay is from the log's measurements, in units of their own noise."""

from typing import NamedTuple

import numpy as np
from scipy.signal import correlate

from fsai_sim.analysis.fitting.log import MOVING_MPS, Log
from fsai_sim.analysis.fitting.replay import Prediction, Replay
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.geometry import Floats

# No log is trusted further than this, however clean: a replay has errors of its own.
_LEAST_NOISE = {"yaw_rate": 0.001, "vy": 0.003, "ay": 0.02, "vx": 0.005, "ax": 0.03}
_SENSOR_ERRORS = {"vy": 2, "ay": 3}  # as in `_effects`; the others have one
_LONGEST_CORRELATION_S = 10.0
_ABSORBED = 3.0  # a fit takes up the slow errors, so what it leaves understates their correlation
_UNKNOWN_PAST_S = 0.7  # over which the car still answers steering from before the log


class Trace(NamedTuple):
    t: Floats
    measured: Floats
    predicted: Floats  # as the sensor would read it


class Comparison:
    """One measured channel. Its sensor's own errors are solved for at each trial, and taken out."""

    def __init__(self, name: str, log: Log, replay: Replay) -> None:
        series = log.channels[name].within(log.t[0] + _UNKNOWN_PAST_S, log.t[-1])
        self.name, self._ticks, self._speed = name, replay.ticks, replay.speed
        moving = np.interp(series.t, replay.ticks, replay.speed) > MOVING_MPS
        kept = moving | (name == "yaw_rate")  # a gyro shows its bias at rest
        self._t, self._measured, self._moving = series.t[kept], series.values[kept], moving[kept]
        self._period = (series.t[-1] - series.t[0]) / len(series.t)
        self.noise = max(0.1 * float(self._measured.std()), _LEAST_NOISE[name])
        self._correlated = 1.0  # samples that together count as one

    def residuals(self, prediction: Prediction) -> Floats:
        errors, sensor = self._errors(prediction)
        # Squared, this grows only linearly past a few deviations: a kerb or a spin counts less.
        softened = errors * np.sqrt(2 / (1 + np.hypot(1, errors / (3 * self.noise))))
        return np.concatenate([softened / self.weight, sensor])

    def reweigh(self, prediction: Prediction) -> None:
        """From the errors' size, and their integrated autocorrelation time."""
        errors = self._errors(prediction)[0][self._moving]
        usual = max(float(np.quantile(np.abs(errors), 0.98)), 1e-12)
        errors = np.clip(errors, -usual, usual)
        lags = round(_LONGEST_CORRELATION_S / self._period)
        covariance = correlate(errors, errors)[len(errors) - 1 :][:lags] / len(errors)
        positive = covariance[: np.argmax(np.append(covariance, 0) <= 0)]
        least = _LEAST_NOISE[self.name] ** 2
        self.noise = float(np.sqrt(covariance[0] + least))
        self._correlated = 1 + _ABSORBED * 2 * positive[1:].sum() / self.noise**2

    def rms(self, prediction: Prediction) -> float:
        errors = self._errors(prediction)[0][self._moving]
        return float(np.hypot(np.sqrt(np.mean(errors**2)), _LEAST_NOISE[self.name]))

    def unexplained(self, prediction: Prediction) -> float:
        """The share of the signal that the replay misses, with white noise averaged out."""
        count = max(min(round(0.3 / self._period), len(self._t)), 1)
        errors, signal = (
            np.convolve(each, np.ones(count), "valid").std()
            for each in (self._errors(prediction)[0], self._measured)
        )
        return float(errors / max(signal, 1e-12))

    def trace(self, prediction: Prediction) -> Trace:
        return Trace(self._t, self._measured, self._measured + self._errors(prediction)[0])

    @property
    def times(self) -> Floats:
        """Of each residual. Those of the sensor's own errors have none."""
        return np.append(self._t, [np.nan] * _SENSOR_ERRORS.get(self.name, 1))

    @property
    def weight(self) -> float:
        """The error in one sample that adds one to chi squared."""
        return self.noise * self._correlated**0.5

    def _errors(self, prediction: Prediction) -> tuple[Floats, Floats]:
        """What is left, and the sensor's errors over their likely sizes."""
        errors = self._sampled(getattr(prediction, self.name)) - self._measured
        effects = np.column_stack([self._sampled(each) for each in self._effects(prediction)])
        normal = effects.T @ effects + self.weight**2 * np.eye(effects.shape[1])
        sensor = np.linalg.solve(normal, effects.T @ errors)
        return errors - effects @ sensor, sensor

    def _effects(self, prediction: Prediction) -> list[Floats]:
        """Of each error that the sensor may have, at its likely size."""
        bias = np.ones_like(self._speed)
        if self.name == "vy":  # mounted askew, and anywhere along the car
            return [0.02 * self._speed, 1.5 * prediction.yaw_rate]
        if self.name == "ay":  # tilted, rolling with the body, and off the centre of gravity
            turning = np.gradient(prediction.yaw_rate, TICK_S)
            return [0.3 * bias, 0.03 * prediction.ay, 0.3 * turning]
        return [{"yaw_rate": 0.005, "ax": 0.3, "vx": 0.0}[self.name] * bias]

    def _sampled(self, by_tick: Floats) -> Floats:
        return np.interp(self._t, self._ticks, by_tick)
