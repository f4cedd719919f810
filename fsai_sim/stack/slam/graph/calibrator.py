"""The calibration and the levels of noise, learned from one stretch of the drive after another."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from fsai_sim.inputs.mount import MountPose
from fsai_sim.stack.slam.graph.calibration import Calibration
from fsai_sim.stack.slam.graph.cone_table import ConeTable
from fsai_sim.stack.slam.graph.factors import ALONG, CALIBRATED, STAMP
from fsai_sim.stack.slam.graph.keyframe import TIME, Keyframe
from fsai_sim.stack.slam.graph.least_squares import Prior, Problem
from fsai_sim.support.geometry import Floats

# One standard deviation, of what a team's car may have before it has been calibrated.
_UNCALIBRATED = Calibration(math.radians(3), 0.4, 0.02, 0.05, 0.04, 0.02, 0.01, 0.005)
# The inertial filter has learned the last four already. The first bend says little of the lever,
# and a wide prior would let it jump, and with it the side slip that the tyres are learned from.
_INERTIAL = Calibration(math.radians(3), 0.12, 0.02, 0.03, 0.01, 0.002, 0.0005, 0.001)
_WANDER = Calibration(speed_scale=3e-4, gyro_bias_rad_per_s=3e-5)  # for each root of a second
# For each kind of row in factors.py: the level assumed at first, and the least and the most.
_FIRST_NOISE = 1.5, 0.04, 0.04, 0.008, 0.02
_NOISE_RANGE = (0.3, 0.004, 0.004, 0.0004, 0.002), (10.0, 0.3, 0.3, 0.1, 0.1)
_FIRST_WEIGHT, _MEMORY = 3.0, 0.8  # in rows; and the share that outlasts a stretch
_CAUCHY_SHARE = 0.78  # of a Gaussian's variance that is left after the robust loss


class Calibrator:
    def __init__(self, mount: MountPose, is_inertial: bool) -> None:
        self.values = np.array([*Calibration(), mount.x_m, mount.y_m])
        self.covariance = np.diag(np.square(_INERTIAL if is_inertial else _UNCALIBRATED))
        self.first_prior = Prior(np.zeros(CALIBRATED), np.linalg.inv(self.covariance))
        self.noise = np.array(_FIRST_NOISE)
        self.noise[ALONG:STAMP] /= 4 if is_inertial else 1
        self._weights = np.full(len(self.noise), _FIRST_WEIGHT)

    @property
    def calibration(self) -> Calibration:
        return Calibration(*self.values[:CALIBRATED].tolist())

    @property
    def error(self) -> Calibration:
        return Calibration(*np.sqrt(self.covariance.diagonal()).tolist())

    def learn(self, frames: Sequence[Keyframe], table: ConeTable) -> None:
        """Each frame is given once. Their cones are free, so an error of the map does no harm."""
        seconds = frames[-1].state[TIME] - frames[0].state[TIME]
        covariance = self.covariance + np.diag(np.square(_WANDER) * seconds)
        problem = Problem(frames, table, self.values, self.noise)
        prior = Prior(self.values[:CALIBRATED], np.linalg.inv(covariance))
        problem.estimate(np.ones(len(problem.positions), bool), prior)
        problem.dense_step()
        if (factor := problem.dense_step()) is not None:
            upper = lapack.dpotri(factor)[0]
            joint = np.triu(upper) + np.triu(upper, 1).T
            self.values, self.covariance = problem.calibration, joint[-CALIBRATED:, -CALIBRATED:]
            self._learn_noise(problem, np.pad(joint, (0, 1)))

    def _learn_noise(self, problem: Problem, covariance: Floats) -> None:
        """By variance components: the squared errors, over the share that the fit leaves."""
        variables, slopes, errors, kinds = problem.rows()
        columns = problem.columns[variables]
        blocks = covariance[columns[:, :, None], columns[:, None, :]]
        absorbed = np.einsum("ni,ni->n", slopes, (blocks @ slopes[:, :, None])[..., 0])
        free = np.bincount(kinds, (1 - absorbed).clip(0) * slopes.any(axis=1), len(self.noise))
        squares = np.bincount(kinds, errors**2, len(self.noise)) / _CAUCHY_SHARE
        before = _MEMORY * self._weights
        self._weights = np.maximum(before + free, _FIRST_WEIGHT)
        self.noise = np.clip(
            self.noise * np.sqrt((before + squares) / (before + free)), *_NOISE_RANGE
        )
