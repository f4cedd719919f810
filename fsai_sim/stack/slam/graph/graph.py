"""The frames and the cones: a window of the newest is solved at each frame, and all at a closure.

A frame that leaves the window is kept if it saw cones on the car's first or second pass. So the
graph stops growing after two laps, and the car then only localises.
"""

from typing import Any

import numpy as np

from fsai_sim.stack.slam.graph.calibrator import Calibrator
from fsai_sim.stack.slam.graph.cone_table import ConeTable
from fsai_sim.stack.slam.graph.duplicates import find_duplicates
from fsai_sim.stack.slam.graph.keyframe import NO_CONE, TIME, TRAVEL, Keyframe
from fsai_sim.stack.slam.graph.least_squares import NOT_ROBUST, ROBUST_SIGMAS, Problem
from fsai_sim.support.geometry import Floats

WINDOW, MAPPED_PASSES = 16, 2
SAME_CONE_M = 0.5
_STRETCH_M, _LEAST_STRETCH_M = 20.0, 1.0  # over which the calibration is learned
_LOCALISING_WINDOW, _SELDOM = 4, 4  # on a settled map: frames; and one stretch in so many
_APART_M, _UNSETTLED_SHARE = 0.5, 0.3
_MOST_KEPT, _MOST_CONES = 3000, 3000
_MOST_STEPS, _CONVERGED = 6, 0.01


class Graph:
    def __init__(self, calibrator: Calibrator) -> None:
        self.table, self.calibrator = ConeTable(), calibrator
        self.window: list[Keyframe] = []
        self.kept: list[Keyframe] = []
        self._stretch: list[Keyframe] = []
        self._stretches = 0

    def problem(self, frames: list[Keyframe]) -> Problem:
        return Problem(frames, self.table, self.calibrator.values, self.calibrator.noise)

    def add(self, frame: Keyframe) -> None:
        """One that has been placed and associated."""
        self.window.append(frame)
        if len(self.window) > WINDOW:
            self._retire(self.window.pop(0))
        is_mapping = self._sees_unsettled_cones(frame)
        is_stretch_over = self._calibrate(frame, is_mapping)
        problem = self.problem(self.window if is_mapping else self.window[-_LOCALISING_WINDOW:])
        problem.estimate(self.table.cones["passes"][problem.cone_rows] <= MAPPED_PASSES)
        problem.dense_step(with_earlier_frames=True)
        problem.store()
        if is_stretch_over:
            self.table.merge(find_duplicates(problem, SAME_CONE_M))

    def weigh_cones_anew(self) -> None:
        cones = self.table.cones
        cones["information"] = cones["weighted"] = 0
        if self.kept:
            self._weigh_cones(self.kept)

    def _calibrate(self, frame: Keyframe, is_mapping: bool) -> bool:
        """Returns whether a stretch ends with this frame."""
        self._stretch.append(frame)
        travel_m = frame.state[TRAVEL] - self._stretch[0].state[TRAVEL]
        if len(self._stretch) < WINDOW and travel_m <= _STRETCH_M:
            return False
        self._stretches += 1
        if travel_m > _LEAST_STRETCH_M and (is_mapping or self._stretches % _SELDOM == 0):
            self.calibrator.learn(self._stretch, self.table)
        self._stretch = []
        return True

    def _sees_unsettled_cones(self, frame: Keyframe) -> bool:
        rows = self.table.rows_of(frame.cone_ids)
        passes = self.table.cones["passes"][rows[rows != NO_CONE]]
        return np.count_nonzero(passes <= MAPPED_PASSES) > _UNSETTLED_SHARE * len(passes)

    def _retire(self, frame: Keyframe) -> None:
        cones = self.table.cones
        is_unconfirmed = (cones["sightings"] < 2) & (cones["last_seen_s"] <= frame.state[TIME])
        if len(cones) > _MOST_CONES:
            is_unconfirmed[np.argsort(cones["last_seen_s"])[:-_MOST_CONES]] = True
        self.table.remove(is_unconfirmed)
        has_moved = not self.kept or frame.state[TRAVEL] > self.kept[-1].state[TRAVEL] + _APART_M
        if not (has_moved and self._sees_unsettled_cones(frame)):
            return
        self.kept = [*(self.kept[::2] if len(self.kept) >= _MOST_KEPT else self.kept), frame]
        self._weigh_cones([frame])

    def _weigh_cones(self, frames: list[Keyframe]) -> None:
        problem = self.problem(frames)
        information, weighted = problem.cone_evidence()
        self.table.cones["information"][problem.cone_rows] += information
        self.table.cones["weighted"][problem.cone_rows] += weighted


class WholeSolve:
    """Of the whole graph and the calibration, in parts that each fit in a control period.

    The graph must be left alone until it is done.
    """

    def __init__(self, graph: Graph, has_jumped: bool) -> None:
        self._graph, self._problem = graph, graph.problem(graph.kept + graph.window)
        every_cone = np.ones(len(self._problem.positions), bool)
        self._problem.estimate(every_cone, graph.calibrator.first_prior)
        # The robust loss would take the sightings that close the loop for wrong ones.
        self._plain_steps, self._steps = 2 * has_jumped, 0
        self._equations: tuple[Any, Floats] | None = None
        self._has_converged = False

    def advance(self) -> bool:
        """Returns whether it is done."""
        problem, graph = self._problem, self._graph
        if self._has_converged:
            problem.store()
            graph.calibrator.values = problem.calibration
            graph.calibrator.covariance = problem.calibration_covariance
            graph.table.merge(find_duplicates(problem, SAME_CONE_M))
            graph.weigh_cones_anew()
            return True
        if self._equations is None:
            is_plain = self._steps < self._plain_steps
            self._equations = problem.sparse_equations(NOT_ROBUST if is_plain else ROBUST_SIGMAS)
        else:
            change, self._equations = problem.sparse_step(*self._equations), None
            self._steps += 1
            is_small = change < _CONVERGED and self._steps > self._plain_steps
            self._has_converged = is_small or self._steps >= _MOST_STEPS
        return False

    def finish(self) -> None:
        while not self.advance():
            pass
