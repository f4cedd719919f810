import json

import numpy as np
import pytest

from fsai_sim.experiments.replay.race_folder import RacedFolder
from fsai_sim.experiments.replay.replayer import Replayer
from fsai_sim.experiments.sweep.plan import load_sweep
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.report.events import absences_of, events_of
from fsai_sim.report.run import load_run
from fsai_sim.sim import Simulation
from fsai_sim.sim.sensors.lidar import Lidar
from fsai_sim.sim.sensors.suite import live_cones_of
from fsai_sim.sim.setup import timeline_of
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import preset_names, settings_text
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.command import Command
from helpers import race_of, result_of

STRAIGHT = {"track": "acceleration", "vcu__ready_s": 0.2}
AT_1S = {"at": {"time_s": 1}, "for_s": 0.4}


def weave(time_s):
    return Command(0.03 * np.sin(3 * time_s), 0.3, 0.0)


def run(*events, until_s=2.0, steer=weave, **settings):
    """The observation and the true car at each step, by its tick."""
    sim, seen = Simulation(race_of(**STRAIGHT, events=list(events), **settings)), {}
    while sim.tick <= until_s * 100 and not sim.is_over:
        seen[sim.tick] = sim.observation, sim.car
        sim.step(steer(sim.tick / 100))
    return seen


def digits(step):
    seen, car = step
    return car, seen.odometry, seen.imu, seen.cones.positions.tobytes(), seen.rays.ranges.tobytes()


def test_dropped_frames_never_arrive_and_leave_later_noise_alone():
    usual, seen = run(), run({**AT_1S, "drop": "cones"})
    assert {seen[tick][0].cones.tick for tick in range(100, 150, 2)} == {90}
    assert digits(seen[150]) == digits(usual[150])


def test_a_frozen_sensor_repeats_its_values_with_new_stamps():
    seen = run({**AT_1S, "freeze": "perception"})
    before, during, after = (seen[tick][0].cones for tick in (100, 140, 150))
    assert (before.tick, during.tick) == (90, 130)
    assert np.array_equal(before.positions, during.positions)
    assert not np.array_equal(before.positions, after.positions)


def test_delayed_frames_keep_their_stamps():
    seen = run({**AT_1S, "delay": {"cones": 0.2}})
    assert [seen[tick][0].cones.tick for tick in (128, 130, 140, 160)] == [90, 100, 110, 150]


def test_odometry_is_worked_out_from_a_frozen_imu():
    seen = run({**AT_1S, "freeze": "imu"})
    held, first, last = (seen[tick][0] for tick in (98, 100, 138))
    assert held.imu == last.imu != seen[140][0].imu
    turned = last.odometry.pose.yaw - first.odometry.pose.yaw
    assert turned == pytest.approx(0.38 * held.imu.yaw_rate, abs=1e-5)
    assert last.odometry.vx == pytest.approx(seen[138][1].vx, abs=0.1)


def test_the_command_is_delayed_frozen_or_lost():
    usual = run()
    late, frozen = (
        run({**AT_1S, **how}) for how in ({"delay": {"command": 0.1}}, {"freeze": "command"})
    )
    assert late[130][1].steer_cmd == usual[120][1].steer_cmd != usual[130][1].steer_cmd
    assert frozen[140][1].steer_cmd == usual[100][1].steer_cmd != usual[140][1].steer_cmd
    lost = result_of(**STRAIGHT, events=[{"at": {"time_s": 1}, "drop": "command"}])
    assert lost.reason == "controller_silent"


def test_set_from_the_start_is_that_setting():
    keys = {"actual.steering.delay_s": 0.2, "actual.drive.delay_s": 0.1, "actual.mass_kg": 400}
    keys |= {"sensors.cones.miss_rate": 0.5, "sensors.motion.gyro_bias_rad_per_s": 0.1}
    keys |= {"sensors.rays.noise_m": 1, "sensors.errors.mount_yaw_deg": 5}
    as_settings = run(**{key.replace(".", "__"): value for key, value in keys.items()})
    assert digits(run({"set": keys})[200]) == digits(as_settings[200]) != digits(run()[200])


def test_set_is_undone_and_keeps_what_is_on_its_way():
    keys = {
        "sensors.cones.miss_rate": 1,
        "sensors.cones.false_per_frame": 0,
        "actual.tyre.B": 12.561,
    }
    usual, seen = (
        run(actual__drive__delay_s=0.1),
        run({**AT_1S, "set": keys}, actual__drive__delay_s=0.1),
    )
    assert [len(seen[tick][0].cones.colours) > 0 for tick in (108, 110, 148, 150)] == [1, 0, 0, 1]
    assert seen[200][1][:10] == pytest.approx(usual[200][1][:10], abs=1e-4)


def test_less_grip_brakes_worse():
    def brake_late(time_s):
        return Command(0.0, 1.0, 0.0) if time_s < 1.6 else Command(0.0, 0.0, 1.0)

    wet = run({"at": {"time_s": 1.6}, "set": {"grip": 0.3}}, steer=brake_late)
    assert wet[200][1].ax == pytest.approx(0.3 * 0.8 * -9.81, rel=0.15)


LATER = [
    {"drop": "perception"},
    {"delay": {"imu": 0.1, "wheels": 0.04, "odometry": 0.02, "command": 0.05}},
    {"set": {"grip": 0.5, "actual.steering.delay_s": 0.2, "sensors.cones.range_m": 40}},
    {"cone": {"along_m": 3}},
    {"missing_cone": {"along_m": 8, "side": "left"}},
    {"neighbour": {"gap_m": 1}},
    {"obstacle": {"along_m": 12, "size_m": 4}},
]


@pytest.mark.parametrize("conditions", ["ideal", "race_day"])
def test_nothing_changes_before_an_event(conditions):
    usual = run(conditions=conditions)
    seen = run(*({**AT_1S, **event} for event in LATER), conditions=conditions)
    assert all(digits(seen[tick]) == digits(usual[tick]) for tick in usual if tick < 100)
    assert digits(seen[130]) != digits(usual[130])


def test_a_state_saved_among_events_goes_on_alike():
    events = [{**AT_1S, **event} for event in LATER[1:]]
    events += [{**AT_1S, "set": {"sensors.lidar3d.dropout": 0.5}}]
    lidar = {"enabled": True, "azimuth_step_deg": 2}
    sim = Simulation(race_of(**STRAIGHT, events=events, sensors__lidar3d=lidar))

    def go_on(until):
        seen = []
        while sim.tick < until:
            sim.step(weave(sim.tick / 100))
            seen.append(
                (digits((sim.observation, sim.car)), sim.observation.cloud.points.tobytes())
            )
        return seen

    go_on(110)
    state, first = sim.save(), go_on(170)
    sim.restore(state)
    assert go_on(170) == first


def test_an_obstacle_is_seen_by_every_sensor():
    event = {"obstacle": {"along_m": 4, "size_m": 1}}
    race = prepare_race(
        load_config(
            None,
            [
                {"sensors": "noiseless", "conditions": "ideal"},
                {
                    "track": "acceleration",
                    "events": [event],
                    "sensors": {"lidar3d": {"enabled": True}, "camera": {"enabled": True}},
                },
            ],
        )
    )
    seen, ahead_m = Simulation(race).observation, race.actual_vehicle.body.nose_m + 4
    halves = seen.cones.positions[seen.cones.colours == Colour.UNKNOWN][:2]
    assert halves[:, 0] == pytest.approx([ahead_m - 0.1] * 2, abs=0.05)
    assert sorted(halves[:, 1]) == pytest.approx([-0.2, 0.2], abs=0.05)
    assert seen.rays.ranges[3] == pytest.approx(ahead_m - 0.5 - 1.53, abs=0.05)
    x, y, z = seen.cloud.points.T
    assert x[(abs(y) < 0.05) & (z > 0) & (x > 0)].min() == pytest.approx(ahead_m - 2.6, abs=0.1)
    assert seen.camera.depth[180, 320] == pytest.approx(ahead_m - 1.0, abs=0.3)
    timeline = timeline_of(race)
    timeline.see(0, 0.0)
    cones = live_cones_of(race, timeline)
    cones.follow_events()
    scan = Lidar(race.config.sensors.lidar, cones, np.random.default_rng(0)).scan(race.track.start)
    assert scan[540] == pytest.approx(ahead_m - 2.6, abs=0.05)


def cones_seen(*events):
    race = race_of(track="acceleration", sensors="noiseless", events=list(events))
    cones = Simulation(race).observation.cones
    return {(round(x, 1), round(y, 1), int(c)) for (x, y), c in zip(*cones[1:3], strict=True)}


def test_cones_are_missing_moved_fallen_or_next_door():
    usual, place = cones_seen(), {"along_m": 6, "side": "left"}
    ((x, y, colour),) = usual - cones_seen({"missing_cone": place})
    assert (y > 0, colour) == (True, Colour.BLUE)
    moved = cones_seen({"moved_cone": {**place, "left_m": -1}})
    assert moved ^ usual == {(x, y, colour), (x, round(y - 1, 1), colour)}
    assert cones_seen({"fallen_cone": place}) - usual <= {(x, y, Colour.UNKNOWN)}
    assert (x, y, colour) not in cones_seen({"fallen_cone": place})
    assert (x, round(-y - 2, 1), Colour.BLUE) in cones_seen({"neighbour": {"gap_m": 2}})


@pytest.mark.parametrize(("when", "hit"), [({}, 1), ({"for_s": 1}, 0), ({"at": {"along_m": 5}}, 1)])
def test_what_is_there_is_hit_and_no_known_map_has_it(when, hit):
    settings = {**STRAIGHT, "map": "known", "events": [{**when, "obstacle": {"along_m": 30}}]}
    assert result_of(**settings, tuning__avoid_obstacles=False).cones_hit == hit
    told, usual = (
        Simulation(race_of(**each)).briefing for each in (settings, {**settings, "events": []})
    )
    assert np.array_equal(told.track.cones.positions, usual.track.cones.positions)
    assert np.array_equal(told.track.edges, usual.track.edges)


def test_to_see_the_track_next_door_is_no_fault_of_the_detector():
    result = result_of(**STRAIGHT, sensors="noiseless", scenario="next_door")
    assert result.scores.detector.precision == 1


@pytest.mark.parametrize(
    "event",
    [
        {"at": {"along_m": 5}, "cone": {"along_m": 40, "left_m": 4}},
        {"at": {"along_m": 5}, "missing_cone": {"along_m": 50, "side": "left"}},
        {"at": {"along_m": 5}, "moved_cone": {"along_m": 50, "side": "left", "left_m": 1.2}},
    ],
)
def test_a_cone_that_comes_or_goes_counts_against_no_stage(event):
    scores = result_of(**STRAIGHT, sensors="noiseless", events=[event]).scores
    usual = result_of(**STRAIGHT, sensors="noiseless").scores
    assert (scores.detector.precision, scores.detector.recall) == (1, 1)
    assert scores.slam.false_cones == usual.slam.false_cones
    assert scores.slam.missing_cones == usual.slam.missing_cones


def test_an_autocross_takes_a_trackdrives_scenario_and_says_what_never_began(oval):
    result = result_of(track=oval, events=[{"at": {"lap": 3}, "drop": "imu"}])
    assert "1 never began" in result.summary()
    with pytest.raises(InputError, match=r"at\.lap"):
        race_of(track=oval, events=[{"at": {"lap": 11}, "drop": "imu"}])


def test_a_crooked_start():
    usual, car = (
        run(*each, until_s=0.3)[30][1] for each in ([], [{"start": {"left_m": 0.3, "yaw_deg": 8}}])
    )
    assert (car.y - usual.y, car.yaw) == pytest.approx((0.3, np.radians(8)), abs=0.01)


def test_the_result_lists_those_that_happened(oval):
    events = [
        {"at": {"time_s": 999}, "drop": "imu"},
        {"at": {"lap": 2, "along_m": 20}, "for_s": 0.1, "drop": "rays"},
    ]
    result = result_of(track=oval, laps=2, events=events)
    (listed,) = json.loads(result.to_json())["events"]
    assert (listed["event"], listed["lap"]) == (events[1], 2)
    assert 20 <= listed["along_m"] < 20.4
    assert listed["ended_s"] == pytest.approx(listed["began_s"] + 0.1)


def test_a_scenario_is_written_out_and_a_later_one_replaces_it(tmp_path):
    (tmp_path / "ours.yaml").write_text("format: 1\nevents:\n  - {drop: rays}\n")
    (file := tmp_path / "race.yaml").write_text("scenario: ours.yaml\n")
    config = load_config(file)
    (tmp_path / "ours.yaml").unlink()
    file.write_text(settings_text(config))
    assert [event.drop for event in load_config(file).events] == ["rays"]
    assert load_config(file, [{"scenario": "none"}]).events == ()


@pytest.mark.parametrize("name", [name for name in preset_names("scenarios") if name != "none"])
def test_each_bundled_scenario_happens(name):
    result = result_of(scenario=name, track="random:1", rules__timeout_s=15)
    assert len(result.events) == len(result.config["events"]) > 0


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"drop": "radar"}, "unknown sensor 'radar'"),
        ({"drop": "gnss"}, "gnss is off"),
        ({"dorp": "imu"}, "unknown key `dorp`"),
        ({"drop": "imu", "freeze": "imu"}, "exactly one of"),
        ({"at": {"time_s": 1, "lap": 1}, "drop": "imu"}, "either time_s"),
        ({"at": {"lap": 2}, "drop": "imu"}, "the race has 1 lap"),
        ({"at": {"corner": 1}, "drop": "imu"}, "0 numbered corners"),
        ({"cone": {"along_m": 5000}}, "cone.along_m"),
        ({"delay": {"imu": 0.015}}, "whole number"),
        ({"set": {"vehicle.mass_kg": 3}}, "unknown key `vehicle`"),
        ({"set": {"actual.mas_kg": 3}}, "mas_kg"),
        ({"set": {"sensors.cones.miss_rate": 3}}, "sensors.cones.miss_rate"),
        ({"set": {"sensors.cones.delay_s": 0.3}}, "use delay"),
    ],
)
def test_a_bad_event_is_refused_by_name(event, message):
    with pytest.raises(InputError, match=rf"events\[1\].*{message}"):
        race_of(track="acceleration", events=[{"drop": "rays"}, event])


def test_a_scenario_is_an_axis_of_a_sweep(tmp_path):
    (tmp_path / "ours.yaml").write_text("events: [{drop: rays}]")
    (tmp_path / "sweep.yaml").write_text("grid: {scenario: [none, next_door, ours.yaml]}")
    jobs = load_sweep(tmp_path / "sweep.yaml").jobs
    kinds = [[each.kind for each in job.config.events] for job in jobs]
    assert kinds == [
        [],
        ["neighbour"],
        ["drop"],
    ]


def test_the_report_marks_events_and_finds_the_added_cone_that_was_hit(tmp_path):
    events = [{"at": {"along_m": 5}, "cone": {"along_m": 30}}]
    race = race_of(**STRAIGHT, map="known", events=events, tuning__avoid_obstacles=False)
    result = run_race(race, folder := RunFolder.create(race, tmp_path / "run"))
    run, added, began_s = load_run(folder.path), len(race.track.cones), result.events[0].began_s
    assert [cone for _, cone in run.hits] == [added]
    assert [each["kind"] for each in events_of(run, None)] == ["event", "cone"]
    assert absences_of(run) == [(0.0, [added]), (began_s, [])]


def test_a_folder_with_events_replays_alike(tmp_path):
    events = [{"start": {"yaw_deg": 3}}, {**AT_1S, "delay": {"command": 0.05}}]
    race = race_of(**STRAIGHT, events=events, rules__timeout_s=2)
    run_race(race, folder := RunFolder.create(race, tmp_path / "run"))
    raced = RacedFolder(folder)
    comparison = raced.replay(raced.configure([]), Replayer())
    assert comparison.caveats == ()
    assert np.array_equal(comparison.recorded, comparison.replayed)
