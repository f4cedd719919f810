"""A whole drive through the graph SLAM, and then solved again with all that is known at its end."""

from collections.abc import Iterable
from copy import deepcopy

import numpy as np
from threadpoolctl import threadpool_limits

from fsai_sim.analysis.mapping.mapped_drive import Detections, MappedDrive
from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.slam.graph.association import sighting_gates, sighting_sigmas
from fsai_sim.stack.slam.graph.cone_table import colours_of
from fsai_sim.stack.slam.graph.factors import SIGHTING, STAMP, calibrated_points
from fsai_sim.stack.slam.graph.graph import WINDOW, Graph, WholeSolve
from fsai_sim.stack.slam.graph.keyframe import (
    JITTER,
    NO_CONE,
    TIME,
    VX,
    YAW,
    Keyframe,
    keyframe_of,
)
from fsai_sim.stack.slam.graph.mapper import GraphMapper
from fsai_sim.stack.slam.graph.matching import pair_up
from fsai_sim.stack.slam.graph.motion import Motion
from fsai_sim.stack.slam.graph.stage import calibrator_for
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Cones

_CALIBRATING_FRAMES = 300
_OPEN_SIGMA_M = 0.4
_LOCALISED_TOGETHER, _LOCALISING_STEPS = 2 * WINDOW, 3


def smooth_drive(observations: Iterable[Observation], briefing: Briefing) -> MappedDrive:
    return smooth_frames(keyframes_of(observations, briefing), briefing)


def smooth_frames(frames: list[Keyframe], briefing: Briefing) -> MappedDrive:
    with threadpool_limits(1, "blas"):
        mapper = _mapped_twice(frames, briefing)
        graph = mapper.graph
        for _ in range(2):
            WholeSolve(graph, has_jumped=False).finish()
            _localise(graph, frames)
            points = [_associate(graph, frame) for frame in frames]
        if not mapper.loop_gaps_m:
            _straighten(graph, frames)
    return _as_drive(mapper, frames, points)


def keyframes_of(observations: Iterable[Observation], briefing: Briefing) -> list[Keyframe]:
    """The observations' cones are the detector's. Only the detections are held in memory."""
    motion, tick, frames = Motion(briefing), None, []
    for observation in observations:
        motion.update(observation)
        if (cones := observation.cones).tick != tick:
            tick = cones.tick
            frames.append(keyframe_of(cones, motion.at(to_seconds(tick)), briefing.sensors.cones))
    if len(frames) < 3:
        raise InputError("it has fewer than 3 frames of cones while the odometry runs")
    if sum(len(frame.sightings) > 0 for frame in frames) < 3:
        raise InputError(f"its {len(frames)} frames hold no cones; name another topic with --topic")
    return frames


def _mapped_twice(frames: list[Keyframe], briefing: Briefing) -> GraphMapper:
    """The first frames are, since the first time the sensors are not calibrated."""
    calibrator = calibrator_for(briefing)
    for some in frames[:_CALIBRATING_FRAMES], frames:
        mapper = GraphMapper(briefing.sensors.cones, calibrator)
        for frame in some:
            frame.cone_ids[:], frame.state[JITTER] = NO_CONE, 0.0
            mapper.add(frame)
            if mapper.solve:
                mapper.solve.finish()
                mapper.solve = None
    return mapper


def _straighten(graph: Graph, frames: list[Keyframe]) -> None:
    """An error that all sightings share bends the map, and no loop has closed to take that out.

    So the map's overall shape is left to the odometry, as far as that has proved to be good.
    """
    calibrator = deepcopy(graph.calibrator)
    sigmas = np.concatenate([sighting_sigmas(frame, calibrator.noise, 0.0) for frame in frames])
    graph.calibrator.noise[SIGHTING] *= max(_OPEN_SIGMA_M / np.median(sigmas), 1.0)
    WholeSolve(graph, has_jumped=False).finish()
    graph.calibrator = calibrator
    _localise(graph, frames)


def _localise(graph: Graph, frames: list[Keyframe]) -> None:
    """On the map as it now is: most frames of a long drive are not in the graph."""
    for first in range(0, len(frames) - 1, _LOCALISED_TOGETHER):
        problem = graph.problem(frames[first : first + _LOCALISED_TOGETHER + 1])
        problem.estimate(np.zeros(len(problem.positions), bool))
        for _ in range(_LOCALISING_STEPS):
            problem.dense_step()
        problem.store()


def _associate(graph: Graph, frame: Keyframe) -> Floats:
    """Again, with the nearest confirmed cones. Returns the calibrated detections."""
    cones, calibrator = graph.table.cones, graph.calibrator
    points = calibrated_points(frame.state, frame.sightings, calibrator.values)
    rows = np.flatnonzero(cones["sightings"] >= 2)
    gates = sighting_gates(sighting_sigmas(frame, calibrator.noise))
    partners, _ = pair_up(frame.pose.to_parent(points), gates, cones["position"][rows])
    frame.cone_ids[:] = np.append(cones["id"][rows], NO_CONE)[partners]
    return points


def _as_drive(mapper: GraphMapper, frames: list[Keyframe], points: list[Floats]) -> MappedDrive:
    table, calibrator = mapper.graph.table, mapper.graph.calibrator
    rows = table.rows_of(np.concatenate([frame.cone_ids for frame in frames]))
    is_object = np.bincount(rows[rows != NO_CONE], minlength=len(table)) >= 2
    numbers = np.append(np.where(is_object, np.cumsum(is_object) - 1, NO_CONE), NO_CONE)
    states, origin = np.array([frame.state for frame in frames]), frames[0].pose
    return MappedDrive(
        states[:, TIME],
        np.column_stack([origin.to_local(states[:, :YAW]), states[:, YAW] - origin.yaw]),
        states[:, VX:],
        Cones(
            origin.to_local(table.cones["position"][is_object]),
            colours_of(table.cones["votes"][is_object]),
        ),
        Detections(
            np.repeat(np.arange(len(frames)), [len(each) for each in points]),
            np.concatenate(points),
            np.concatenate([frame.colours for frame in frames]),
            numbers[rows],
        ),
        calibrator.calibration,
        calibrator.error,
        float(calibrator.noise[STAMP]),
        tuple(mapper.loop_gaps_m),
    )
