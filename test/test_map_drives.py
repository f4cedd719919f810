"""`fsai map` on drives that are not just laps."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from real_drives import changed, needs_drives, two_laps
from scipy.spatial import KDTree

from fsai_sim.analysis.mapping.best_map import best_map
from fsai_sim.analysis.mapping.lane_cones import find_lane_cones
from fsai_sim.analysis.mapping.mapped_drive import Detections, MappedDrive
from fsai_sim.analysis.mapping.verdict import judge_map
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.stack import Colour, Pose
from fsai_sim.stack.slam.graph.keyframe import keyframe_of
from fsai_sim.support.errors import InputError
from fsai_sim.track.cones import Cones
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import load_vehicle

CAR = load_vehicle()


def lane_of(poses, places):
    """With no colours, and every object seen ahead ten times."""
    count, unknown = len(places), np.full(len(places), Colour.UNKNOWN, np.uint8)
    objects = np.tile(np.arange(count), 10)
    seen = Detections(0 * objects, np.tile([5.0, 0.0], (10 * count, 1)), unknown[objects], objects)
    times = np.arange(len(poses)) / 10
    drive = MappedDrive(times, poses, 0 * poses, Cones(places, unknown), seen, *[None] * 3, (0.1,))
    return drive, find_lane_cones(drive, "test", CAR)


def along(track, stations):
    return np.array([track.lane.pose_at(each) for each in stations])


@pytest.mark.parametrize("way", ["from the paddock", "reversing", "turning round"])
def test_cones_take_their_sides_colour_however_the_car_drove(way):
    track = load_track("random:1")
    poses = along(track, np.arange(0, 1.3 * track.length_m, 0.5) % track.length_m)
    if way == "from the paddock":
        ahead = np.arange(-20, 0, 0.5)
        entry = [Pose(*poses[0]).compose(Pose(x, -0.3 * x, -0.29)) for x in ahead]
        poses = np.vstack([entry, poses])
    elif way == "reversing":
        poses = np.vstack([poses[:230], poses[230:200:-1] + np.array([0.3, 0.3, 0]), poses[200:]])
    else:
        back = [Pose(*pose).compose(Pose(0, 0.3, np.pi)) for pose in poses[::-1]]
        poses = np.vstack([poses, back])
    sided = np.isin(track.cones.colours, (Colour.BLUE, Colour.YELLOW))
    drive, lane = lane_of(poses, track.cones.positions[sided])
    assert lane.cones.colours.tolist() == track.cones.colours[sided].tolist()
    assert not judge_map(drive, lane).fault


@pytest.mark.parametrize("event", ["skidpad", "acceleration"])
def test_an_events_layout_is_found_among_clutter(event):
    track = load_track(event)
    poses = along(track, np.arange(0, track.lane.length_m, 0.5))
    if event == "acceleration":
        poses = np.outer(np.arange(-3, 170, 0.5), (1, 0, 0))
    cones = track.cones.positions
    around = np.random.default_rng(0).uniform(cones.min(0) - 6, cones.max(0) + 6, (150, 2))
    clutter = around[KDTree(np.vstack([cones, poses[:, :2]])).query(around)[0] > 3][:40]
    clutter = clutter[np.abs(clutter[:, 1]) > 2.5]  # what is in line may be a cone
    _, lane = lane_of(poses, np.vstack([cones, clutter]))
    assert lane.track.event == event
    assert len(clutter) > 20
    assert lane.is_cone.tolist() == [True] * len(cones) + [False] * len(clutter)


def test_a_lane_that_is_longer_than_the_lap_is_a_fault():
    track = load_track("random:1")
    poses = along(track, np.arange(0, 1.3 * track.length_m, 0.5) % track.length_m)
    drive, lane = lane_of(poses, track.cones.positions)
    assert "twice" in judge_map(replace(drive, poses=poses * (0.5, 0.5, 1)), lane).fault


def test_a_frame_keeps_its_nearest_hundred_detections():
    places = np.column_stack([np.arange(2000.0, 0, -1), np.zeros(2000)])
    cones = DetectedCones(0, places, np.zeros(2000, np.uint8), np.zeros((2000, 2, 2)))
    settings = load_sensors().cones
    ahead_m = keyframe_of(cones, np.zeros(9), settings).sightings[:, 0] + settings.mount.x_m
    assert ahead_m == pytest.approx(np.arange(100, 0, -1))


@needs_drives
def test_a_bag_with_no_cones_says_so():
    briefing, observations = two_laps()
    empty = (
        replace(each, cones=DetectedCones(each.cones.tick, *(a[:0] for a in each.cones[1:])))
        for each in observations[:100]
    )
    with pytest.raises(InputError, match="no cones"):
        best_map(empty, briefing, "empty")


@needs_drives
def test_of_two_drives_in_one_bag_the_longest_is_mapped():
    first = list(islice(changed(), 600))
    second = [
        replace(
            each,
            time_s=each.time_s - 17.5,
            cones=each.cones._replace(tick=each.cones.tick - 1750),
            odometry=each.odometry._replace(
                pose=first[-1].odometry.pose.compose(each.odometry.pose)
            ),
        )
        for each in islice(changed(start_s=30.2), 2100)
    ]
    found = best_map(first + second, two_laps()[0], "two")
    assert found.is_part
    assert not found.verdict.fault
    assert 215 <= len(found.lane.cones) <= 220
    assert found.drive.times_s[0] == pytest.approx(12.7, abs=0.6)
