"""Gauss-Newton steps over some of the graph's frames, and the cones that they saw."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from fsai_sim.stack.slam.graph.cone_table import ConeTable
from fsai_sim.stack.slam.graph.factors import (
    CALIBRATED,
    FRAME_VARIABLES,
    Rows,
    linearise,
    normal_equations,
)
from fsai_sim.stack.slam.graph.keyframe import JITTER, NO_CONE, Keyframe
from fsai_sim.support.geometry import Floats

ROBUST_SIGMAS, NOT_ROBUST = 3.0, math.inf
_DAMPING = 1e-4  # holds in place what nothing measures


class Prior(NamedTuple):
    """On the calibration."""

    mean: Floats
    information: Floats


class Problem:
    """It works on copies, until `store`. The first frame's pose stays where it is."""

    def __init__(
        self, frames: Sequence[Keyframe], table: ConeTable, calibration: Floats, noise: Floats
    ) -> None:
        self._frames, self._table, self._noise = frames, table, noise
        self.states, self.calibration = np.array([f.state for f in frames]), calibration.copy()
        rows = table.rows_of(np.concatenate([frame.cone_ids for frame in frames]))
        in_frame = np.repeat(np.arange(len(frames)), [len(frame.cone_ids) for frame in frames])
        used, is_seen = rows != NO_CONE, np.zeros(len(table) + 1, bool)
        is_seen[rows] = True
        self.cone_rows = np.flatnonzero(is_seen[:-1])
        self.positions = table.cones["position"][self.cone_rows]
        self.seen = np.column_stack([in_frame, np.cumsum(is_seen)[rows] - 1])[used]
        self._sightings = np.concatenate([frame.sightings for frame in frames])[used]
        self._first_cone = FRAME_VARIABLES * len(frames)

    def estimate(self, cones: NDArray[np.bool_], prior: Prior | None = None) -> None:
        """Before any step: which cones are free to move. So is the calibration, given a prior."""
        calibration = np.full(CALIBRATED, prior is not None)
        free = np.concatenate([np.ones(self._first_cone, bool), cones.repeat(2), calibration])
        free[:JITTER] = False
        self._free, self._free_cones, self._prior, self.size = free, cones, prior, int(free.sum())
        self.columns = np.where(free, np.cumsum(free) - 1, self.size)

    def rows(self, robust_at: float = ROBUST_SIGMAS) -> Rows:
        values = self.states, self.positions, self.calibration
        return linearise(*values, self._sightings, self.seen, self._noise, robust_at)

    def dense_step(self, with_earlier_frames: bool = False) -> Floats | None:
        """For a few frames. Returns the upper Cholesky factor of the information matrix."""
        matrix, gradient = normal_equations(self.rows(), self.columns, self.size)
        matrix.flat[:: self.size + 2] += _DAMPING
        matrix, gradient = matrix[:-1, :-1], gradient[:-1]
        if with_earlier_frames and self._free_cones.any():
            rows, cones = self.cone_rows[self._free_cones], self._table.cones
            at = self._first_cone - JITTER + np.arange(2 * len(rows)).reshape(-1, 2)
            information, positions = cones["information"][rows], self.positions[self._free_cones]
            matrix[at[:, :, None], at[:, None, :]] += information
            gradient[at] += (information @ positions[:, :, None])[..., 0] - cones["weighted"][rows]
        if self._prior:
            matrix[-CALIBRATED:, -CALIBRATED:] += self._prior.information
            gradient[-CALIBRATED:] += self._pull(self._prior)
        factor, change, failed = lapack.dposv(matrix, -gradient)
        if failed:
            return None
        self._move(change)
        return np.asarray(factor)

    def sparse_equations(self, robust_at: float = ROBUST_SIGMAS) -> tuple[sparse.spmatrix, Floats]:
        """For any number of frames: the first half of a step."""
        rows, size = self.rows(robust_at), self.size
        starts = np.arange(0, rows.slopes.size + 1, rows.slopes.shape[1])
        entries = rows.slopes.ravel(), self.columns[rows.variables.ravel()], starts
        jacobian = sparse.csr_matrix(entries, (len(rows.errors), size + 1))
        matrix = (jacobian.T @ jacobian)[:size, :size] + _DAMPING * sparse.identity(size)
        gradient = (jacobian.T @ rows.errors)[:size]
        if self._prior:
            corner = sparse.csc_matrix((size - CALIBRATED,) * 2), self._prior.information
            matrix += sparse.block_diag(corner)
            gradient[-CALIBRATED:] += self._pull(self._prior)
        return matrix.tocsc(), gradient

    def sparse_step(self, matrix: sparse.spmatrix, gradient: Floats) -> float:
        """The second half. Returns the largest change."""
        factor = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        change = factor.solve(-gradient)
        self._move(change)
        if self._prior:
            last_columns = np.eye(self.size, CALIBRATED, CALIBRATED - self.size)
            self.calibration_covariance: Floats = factor.solve(last_columns)[-CALIBRATED:]
        return float(np.abs(change).max())

    def cone_evidence(self) -> tuple[Floats, Floats]:
        """With the poses as they are: each cone's information, and that times its best place."""
        rows, count = self.rows(), len(self.seen)
        slopes = rows.slopes[: 2 * count, FRAME_VARIABLES : FRAME_VARIABLES + 2].reshape(-1, 2, 2)
        errors, cones = rows.errors[: 2 * count].reshape(-1, 2, 1), self.seen[:, 1]
        each = slopes.transpose(0, 2, 1) @ np.concatenate([slopes, errors], axis=2)
        sums = np.zeros((len(self.positions), 2, 3))
        np.add.at(sums, cones, each)
        information = sums[..., :2]
        return information, (information @ self.positions[:, :, None])[..., 0] - sums[..., 2]

    def store(self) -> None:
        for frame, state in zip(self._frames, self.states, strict=True):
            frame.state[:] = state
        self._table.cones["position"][self.cone_rows] = self.positions

    def _pull(self, prior: Prior) -> Floats:
        return prior.information @ (self.calibration[:CALIBRATED] - prior.mean)

    def _move(self, change: Floats) -> None:
        every = np.zeros(len(self._free))
        every[self._free] = change
        self.states[:, :FRAME_VARIABLES] += every[: self._first_cone].reshape(-1, FRAME_VARIABLES)
        self.positions += every[self._first_cone : -CALIBRATED].reshape(-1, 2)
        self.calibration[:CALIBRATED] += every[-CALIBRATED:]
