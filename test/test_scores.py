"""The stages' scores, from notes whose right figures are known in closed form."""

import math
import pickle
import random

import msgspec
import numpy as np
import pytest

from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.scoring.poses import map_frame_of
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.support.clock import Schedule
from fsai_sim.support.geometry import Pose, distances_along
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.events import Skidpad
from fsai_sim.track.lane import Lane
from fsai_sim.track.locate import is_on_lane
from fsai_sim.track.model import Track
from fsai_sim.vehicle.vcu_codes import State
from helpers import race_of, result_of

START, ORIGIN = Pose(30.0, -20.0, 1.0), Pose(0.0, 0.0, 0.0)
SENSORS = load_sensors()
# A straight lane 3 m wide, in the start's frame. The car drives 60 m down its middle.
LEFT, RIGHT = (np.array([(x, y) for x in np.arange(0.25, 200, 5)]) for y in (1.5, -1.5))
LOCAL = Cones.from_groups((Colour.BLUE, LEFT), (Colour.YELLOW, RIGHT))
TICKS = 1200


def track_of(lane, cones, start):
    return Track("test", "acceleration", cones, lane, np.empty((0, 4)), start, 20.0, (20.0, 95.0))


TRACK = track_of(
    Lane(START.to_parent(LEFT), START.to_parent(RIGHT), closed=False),
    Cones(START.to_parent(LOCAL.positions), LOCAL.colours),
    START,
)


def driven(tick):
    return Pose(0.05 * tick, 0.0, 0.0)


def note_truth(scorer, tick, x, y, yaw, station, phase=Phase.RACING):
    row = np.zeros(tick_log.EXTRA)
    row[: tick_log.VX] = tick, x, y, yaw
    row[[tick_log.PROGRESS, tick_log.PHASE, tick_log.VCU_STATE]] = station, phase, State.DRIVING
    scorer.note_ticks(row[None])


def scorer_of(track=TRACK, sensors=SENSORS, steps=None):
    """The car's progress is then its station."""
    return StageScorer(track, sensors, -track.start_station, steps)


def scored(notes, step_ms=None, ticks=TICKS, pose_at=driven):
    scorer = scorer_of()
    for tick in range(ticks):
        note_truth(scorer, tick, *START.compose(pose_at(tick)), 21.5 + pose_at(tick).x)
        notes(scorer, tick)
    return scorer.scores(step_ms or {})


def in_sight(tick):
    local = driven(tick).to_local(LOCAL.positions)
    seen = (local[:, 0] >= 0) & (np.hypot(*local.T) <= 20)
    return local[seen], LOCAL.colours[seen]


def frame_of(tick, positions, colours):
    return DetectedCones(tick, positions, colours, np.zeros((len(colours), 2, 2)))


def test_a_stage_that_gave_nothing_has_no_section():
    assert scored(lambda *_: None) == Scores()
    assert scored(lambda *_: None, {"slam": 0.123456}).by_name() == {"slam.step_ms": 0.1235}


def test_detections():
    """Of 8 cones in view 6 are found, 0.3 m off; one is doubled, and one behind is found too."""

    def notes(scorer, tick):
        if tick % 100 == 50:
            positions, colours = in_sight(tick)
            assert len(colours) == 8
            behind, double = positions[0] - (5, 0), positions[1] + (0, 0.1)
            positions = np.add([*positions[:6], behind, double, (math.nan, 0)], (0, 0.3))
            colours = np.array([Colour.UNKNOWN] * 3 + [Colour.YELLOW] * 3 + [Colour.BLUE] * 3)
            scorer.note_detections(frame_of(tick, positions, colours))

    assert msgspec.structs.astuple(scored(notes).detector) == (6 / 8, 7 / 8, 3 / 4, 0.3, None)


def recall_of(answers, **more):
    def notes(scorer, tick):
        if answers(tick):
            scorer.note_detections(frame_of(tick, *in_sight(tick)))

    return scored(notes, **more).detector.recall


@pytest.mark.parametrize("period", [10, 14, 50, 100, 250])
def test_a_slow_detector_loses_nothing(period):
    assert recall_of(lambda tick: tick % period == 3) == 1
    rng = random.Random(period)
    jittered = {tick + rng.randrange(period // 3) for tick in range(0, TICKS, min(period, 100))}
    assert recall_of(jittered.__contains__) == 1


@pytest.mark.parametrize("period", [2, 10, 30])
@pytest.mark.parametrize("silence", [range(600), range(300, 900), range(600, TICKS)], ids=str)
def test_a_detector_that_is_silent_for_half_the_race_has_half_the_recall(period, silence):
    recall = recall_of(lambda tick: tick % period == 0 and tick not in silence)
    assert recall == pytest.approx(0.5, abs=0.02)


def test_a_detector_that_answers_only_before_the_start_has_no_recall():
    assert recall_of(lambda tick: tick == 0) == 0


def test_no_answer_is_owed_once_the_racing_is_over():
    scorer = scorer_of()
    for tick in range(TICKS):
        phase = Phase.RACING if tick < 400 else Phase.STOPPING
        note_truth(scorer, tick, *START.compose(driven(tick)), 21.5 + driven(tick).x, phase)
        if tick < 400 and tick % 10 == 0:
            scorer.note_detections(frame_of(tick, *in_sight(tick)))
            scorer.note_pose(tick, driven(tick))
            scorer.note_path(tick, np.array([(0, 0), (10, 0)]), "base_link")
    scores = scorer.scores({})
    assert (scores.detector.recall, scores.slam.pose_rms_m) == (1, 0)
    assert scores.planner.off_lane_share == 0


def test_only_what_the_controller_could_use_counts():
    """It steps at 5 Hz on frames at 10 Hz, and the race ends at tick 400. All else is nonsense."""
    sensors = msgspec.structs.replace(
        SENSORS, cones=msgspec.structs.replace(SENSORS.cones, rate_hz=10, delay_s=0.0)
    )
    scorer = scorer_of(sensors=sensors, steps=Schedule(20))
    for tick in range(450):
        phase, pose = Phase.RACING if tick < 400 else Phase.FINISHED, driven(tick)
        note_truth(scorer, tick, *START.compose(pose), 21.5 + pose.x, phase)
        if tick % 10 == 0:
            positions, colours = in_sight(tick)
            is_used = tick % 20 == 0 and tick < 400
            scorer.note_detections(frame_of(tick, positions + (0 if is_used else 0.7), colours))
            scorer.note_pose(tick, pose._replace(y=tick >= 400))
            scorer.note_map(tick, Cones(LOCAL.positions + 0.3 * (tick >= 400), LOCAL.colours))
    scores = scorer.scores({})
    assert (scores.detector.precision, scores.slam.pose_rms_m, scores.slam.map_rms_m) == (1, 0, 0)


@pytest.mark.parametrize("period", [10, 100])
def test_a_silent_slam_is_held_to_its_last_pose_and_map(period):
    def slam_until(last):
        def notes(scorer, tick):
            if tick % period == 0 and tick <= last:
                scorer.note_pose(tick, driven(tick))
                seen = LOCAL.positions[:, 0] < driven(tick).x + 20
                scorer.note_map(tick, Cones(LOCAL.positions[seen], LOCAL.colours[seen]))

        return scored(notes).slam

    steady, silent = slam_until(TICKS), slam_until(600)
    assert (steady.pose_rms_m, steady.missing_cones) == (0, 0)
    # For half of the race, the error grows evenly to 30 m. Up to 3 s of cones are forgiven.
    assert silent.pose_rms_m == pytest.approx(30 / math.sqrt(6), rel=0.06)
    assert silent.missing_cones == 6


@pytest.mark.parametrize(("length_m", "share"), [(100, 0), (32, 0.5)])
def test_a_planner_is_charged_once_its_only_path_has_run_out(length_m, share):
    def notes(scorer, tick):
        if tick == 0:
            scorer.note_path(tick, np.array([(0, 0), (length_m, 0)]), "start")

    assert scored(notes).planner.off_lane_share == pytest.approx(share, abs=0.01)


def test_silent_and_slow_classes_in_a_race(oval):
    def scores(track=oval, **stage):
        return result_of(track=track, tuning__give_up_s=3, **stage).scores

    blind = scores(detector="stages:DetectorFallsSilent")
    assert (blind.detector.recall < 0.4, blind.planner.off_lane_share < 0.05) == (True, True)
    assert scores(detector="stages:SlowDetector").detector.recall > 0.9
    assert scores(planner="stages:PlannerFallsSilent").planner.off_lane_share > 0.3
    steady, slow = (scores("acceleration", slam=name) for name in ("odometry", "stages:SlowSlam"))
    assert slow.slam.pose_rms_m < steady.slam.pose_rms_m + 0.1  # a held pose would lag by metres


@pytest.mark.parametrize("frame", [START, ORIGIN])
@pytest.mark.parametrize("error", [0.0, 0.25])
def test_pose_error_in_either_frame(frame, error):
    def notes(scorer, tick):
        scorer.note_pose(tick, frame.compose(driven(tick)._replace(y=error)))
        assert scorer.map_frame == (ORIGIN if frame == START else START)

    assert scored(notes).slam.pose_rms_m == error


def test_a_start_at_the_origin_is_told_by_its_heading():
    start = Pose(0.0, 0.0, 2.0)
    assert map_frame_of(ORIGIN, start, start) == start
    assert map_frame_of(start, start, start) == ORIGIN


def test_nothing_counts_before_the_car_moves():
    def pose_at(tick):
        return driven(max(tick - 800, 0))

    def notes(scorer, tick):
        scorer.note_pose(tick, pose_at(tick)._replace(y=0.1 if tick > 800 else 2.0))

    assert scored(notes, pose_at=pose_at).slam.pose_rms_m == 0.1


@pytest.mark.parametrize("drift", [0.2, 7.0])
def test_map_error_as_laid_and_aligned(drift):
    """Cones up to 80 m come into view. The map lacks two, invents one, and is 0.2 m too wide."""
    kept = (LOCAL.positions[:, 0] != 10.25) & (LOCAL.positions[:, 0] < 80)
    mapped = np.vstack([LOCAL.positions[kept] * (1, 1.6 / 1.5), (40, 12), (math.nan, 0)])
    mapped[:, 1] += drift

    def notes(scorer, tick):
        scorer.note_pose(tick, driven(tick)._replace(y=drift if tick else 0))
        if tick == TICKS - 1:
            scorer.note_map(tick, Cones(mapped, np.zeros(len(mapped), np.uint8)))
            scorer.note_map(5, LOCAL)  # an older one, late

    slam = scored(notes).slam
    assert slam.map_rms_m == round(math.hypot(drift, 0.1), 4)
    assert (slam.map_rms_aligned_m, slam.missing_cones, slam.false_cones) == (0.1, 2, 1)


@pytest.mark.parametrize("frame", ["map", "odom", "start", "base_link"])
@pytest.mark.parametrize("first", [-7.0, 3.0])
def test_cross_track_error_in_every_frame(frame, first):
    def notes(scorer, tick):
        drifted = Pose(0.001 * tick, 0.002 * tick, 0.0001 * tick)
        scorer.note_pose(tick, drifted)
        scorer.note_odometry(tick, drifted.inverse())
        car = {"map": drifted, "odom": drifted.inverse(), "start": driven(tick)}.get(frame, ORIGIN)
        path = np.array([(first, 0.4), (first, 0.4), (math.nan, 0), (4, 0.4), (30, 0.4)])
        scorer.note_path(tick, car.to_parent(path), frame)
        scorer.note_path(tick, np.empty((0, 2)), frame)

    assert scored(notes).by_name() == {
        "slam.pose_rms_m": scored(notes).slam.pose_rms_m,
        "planner.off_lane_share": 0,
        "tracker.cross_track_rms_m": 0.4,
    }


def test_share_off_the_lane():
    """The path turns square to the left after 10 m, and so leaves the lane after 11.5 m of 20."""
    path = np.array([(-5.0, 0), (10, 0), (10, 30)])

    def notes(scorer, tick):
        scorer.note_path(tick, START.compose(driven(tick)).to_parent(path), "map")

    assert scored(notes).planner.off_lane_share == 8.5 / 20


def test_on_the_skidpad_the_cars_own_pass_counts_and_the_other_circle_does_not():
    lane = Skidpad(ORIGIN).lane()

    def scores_of(path, stations):
        scorer = scorer_of(track_of(lane, LOCAL, ORIGIN))
        scorer.note_path(0, path, "map")
        for tick, station in enumerate(stations):
            note_truth(scorer, tick, *lane.pose_at(station), station + 1.5)
        return scorer.scores({})

    whole = scores_of(lane.route.points, np.arange(20, 280, 0.1))
    assert whole.planner.off_lane_share == 0
    assert whole.tracker.cross_track_rms_m < 0.005
    left_too_soon = lane.route.points[60:130] * (1, -1)
    assert scores_of(left_too_soon, np.arange(34, 36, 0.1)).planner.off_lane_share > 0.7


def test_a_weaving_path_on_a_circuit_is_off_the_lane_where_the_referee_says_so():
    track = race_of(track="competition").track
    route, stations = track.lane.route, np.arange(0, 2 * track.lane.length_m, 0.25)
    path = np.array(
        [track.lane.pose_at(s).to_parent(np.array([0, 2.5 * math.sin(s / 9)])) for s in stations]
    )
    off = np.array(
        [not is_on_lane(route, *point, s) for point, s in zip(path, stations, strict=True)]
    )
    scorer, along, shares = scorer_of(track), distances_along(path), []
    for tick in range(1500):
        note_truth(
            scorer, tick, *path[tick], track.lane.pose_at(stations[tick]).yaw, stations[tick]
        )
        scorer.note_path(tick, path[tick : tick + 200], "map")
        if tick and tick % 10 == 0:
            shares.append(np.interp(along[tick] + np.arange(0.05, 20, 0.1), along, off).mean())
    assert np.mean(shares) > 0.2
    assert scorer.scores({}).planner.off_lane_share == pytest.approx(np.mean(shares), abs=0.005)


def rough_notes(tick):
    noise = np.random.default_rng(tick).normal(0, 0.2, 4)
    if tick % 3 == 1:
        yield "note_pose", tick, Pose(*(driven(tick) + noise[:3] / 4))
    if tick % 7 == 0:
        yield "note_path", tick, np.array([(0, noise[3]), (20, 9 * noise[3])]), "base_link"
    if tick % 10 == 4:
        positions, colours = in_sight(tick)
        yield "note_detections", frame_of(tick, positions + 2 * noise[:2], colours)
    if tick % 100 == 0:
        yield "note_map", tick, Cones(LOCAL.positions + noise[:2], LOCAL.colours)


def test_the_order_of_arrival_changes_no_figure():
    rng, arrivals = random.Random(0), {}
    for tick in range(TICKS):
        for note in 2 * [*rough_notes(tick), ("note_pose", tick, Pose(math.nan, 0, 0))]:
            arrival = min(max(tick + rng.randint(-50, 100), 0), TICKS - 1)
            arrivals.setdefault(arrival, []).append(note)

    def deliver(notes_at):
        return lambda scorer, tick: [getattr(scorer, name)(*rest) for name, *rest in notes_at(tick)]

    in_order = scored(deliver(rough_notes))
    assert len(in_order.by_name()) == 11
    assert scored(deliver(lambda tick: arrivals.get(tick, []))) == in_order

    def with_asking(scorer, tick):
        deliver(rough_notes)(scorer, tick)
        if tick % 70 == 0:
            scorer.scores_so_far({})

    assert scored(with_asking) == in_order


def test_memory_does_not_grow_even_with_stamps_from_another_clock():
    sizes = []

    def notes(scorer, tick):
        for stamp in (tick, tick + 10**9):
            scorer.note_pose(stamp, driven(tick))
            scorer.note_path(stamp, LEFT[:2], "map")
            scorer.note_detections(frame_of(stamp, LEFT[:1], LOCAL.colours[:1]))
        if tick % 2000 == 1999:
            sizes.append(len(pickle.dumps(scorer)))

    scored(notes, ticks=6000)
    assert sizes[2] < 1.05 * sizes[1]
