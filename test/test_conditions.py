"""The actual car, race day's sensors, and what a result says of them."""

import numpy as np
import pytest

from fsai_sim.inputs.sensor_settings import load_sensors
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.sim.car.world import World
from fsai_sim.sim.sensors.cones import ConeDetector
from fsai_sim.sim.sensors.live_cones import MOST_MOVED_M, LiveCones
from fsai_sim.sim.sensors.suite import SensorSuite
from fsai_sim.sim.setup import briefing_for
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import load_vehicle
from fsai_sim.vehicle.state import CarState
from helpers import EXACT_RACE_DAY, race_of, read_telemetry, result_of


def actual_of(**settings):
    return race_of(track="acceleration", **settings).actual_vehicle


def test_race_day_draws_a_car_from_the_seed_and_tells_nobody():
    cars = [actual_of(conditions="race_day", seed=seed) for seed in range(30)]
    assert cars[3] == actual_of(conditions="race_day", seed=3)
    drawn = np.array(
        [
            (c.tyre.D, c.mass_kg, c.cog_to_front_m, c.steering.gain, c.steering.offset_deg)
            for c in cars
        ]
    )
    shares = np.abs(drawn - (0.8, 300, 0.765, 1, 0)).max(0) / (0.12, 30, 0.0612, 0.08, 1)
    assert np.all((shares > 0.8) & (shares <= 1))
    assert 0.08 < max(c.steering.lag_s for c in cars) <= 0.1
    assert {(c.model, round(c.wheelbase_m, 9)) for c in cars} == {("four_wheel", 1.53)}
    race = race_of(track="acceleration", conditions="race_day", actual__tyre__D=0.5)
    assert briefing_for(race.config, race.track).vehicle == load_vehicle()


def test_a_pinned_value_holds_and_changes_no_other_draw():
    free = actual_of(conditions="race_day")
    pinned = actual_of(conditions="race_day", actual__tyre__D=0.5, actual__mass_kg=310)
    assert (pinned.tyre.D, pinned.mass_kg, pinned.steering) == (0.5, 310, free.steering)
    wet = actual_of(vehicle__rear_tyre__D=1.0, actual__tyre__D=0.4)
    assert pytest.approx(0.5) == wet.rear_tyre.D


def test_files_give_the_conditions_and_the_actual_car_and_the_run_needs_neither(tmp_path):
    (tmp_path / "fitted.yaml").write_text("mass_kg: 320\nsteering: {lag_s: 0.2}\n")
    (tmp_path / "damp.yaml").write_text("preset: race_day\nactual: {tyre: {D: 0.6}}\n")
    (tmp_path / "run.yaml").write_text("conditions: damp.yaml\nactual: fitted.yaml\n")
    race = prepare_race(load_config(tmp_path / "run.yaml", [{"track": "acceleration"}]))
    car = race.actual_vehicle
    assert (car.mass_kg, car.steering.lag_s, car.tyre.D, car.model) == (320, 0.2, 0.6, "four_wheel")
    folder = RunFolder.create(race, tmp_path / "run", False)
    for file in tmp_path.glob("*.yaml"):
        file.unlink()
    assert prepare_race(load_config(folder.config)).actual_vehicle == car


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"actual__tyre__grip": 1}, "actual.tyre: unknown key `grip`"),
        ({"actual__mass_kg": -1}, "actual.mass_kg"),
        ({"actual__rear_tyre": 3, "vehicle__rear_tyre__D": 1}, "actual.rear_tyre"),
        ({"conditions": "raceday"}, "race_day"),
        ({"conditions__wet": [{"from_m": 9, "to_m": 3, "grip": 0.5}]}, "to_m must be more"),
        ({"conditions__wet": [{"from_m": 900, "to_m": 990, "grip": 0.5}]}, "ends before 900 m"),
    ],
)
def test_bad_conditions_name_the_key(settings, cause):
    with pytest.raises(InputError, match=cause):
        actual_of(**settings)


def test_the_result_says_what_was_ideal_and_what_the_car_was():
    kind = result_of(track="acceleration", map="known")
    assert {"known_map", "true_lane_rays", "true_side_slip", "car_as_told"} < set(kind.ideal)
    assert kind.actual == {}
    harsh = result_of(track="acceleration", conditions="race_day", actual__tyre__D=0.7)
    assert (harsh.ideal, harsh.actual["tyre.D"]) == ([], 0.7)
    assert result_of(
        track="acceleration", conditions=EXACT_RACE_DAY, actual__tyre__D=0.7
    ).is_finished


def test_a_wet_patch_lowers_the_grip_only_there(tmp_path):
    wet = [{"from_m": 3, "to_m": 6, "grip": 0.2}]
    race = race_of(track="acceleration", conditions__wet=wet, controller="drivers:FlatOut")
    run_race(race, RunFolder.create(race, tmp_path / "run", False))
    rows = read_telemetry(tmp_path / "run")
    along = rows["x"] - rows["x"][0]
    assert rows["ax"][(along > 3.5) & (along < 5.5)].max() < 0.2 * 0.8 * 9.81
    assert rows["ax"][(along > 6.5) & (along < 8)].min() > 2


def test_race_days_odometry_has_no_side_slip_and_the_rack_hides_its_offset():
    race = race_of(conditions="race_day", sensors="noiseless", actual__steering__offset_deg=2)
    world, sensors = World(race), SensorSuite(race)
    for _ in range(250):
        world.send(Command(0.1, 0.6, 0.0))
        car = world.step()
        motion = sensors.step(car).motion
    assert abs(car.vy) > 0.1
    assert motion.odometry.vy == 0
    assert motion.odometry.vx == pytest.approx((car.extra[2] + car.extra[3]) / 2)
    assert motion.odometry.vx > 1.01 * car.vx
    assert motion.wheels.steering_angle == pytest.approx(0.1, abs=0.001)
    assert car.steer > 0.12


def test_a_cone_hides_the_one_behind_it():
    cones = Cones.from_rows([(5, 1, Colour.BLUE), (10, 2.05, Colour.BLUE), (10, 3, Colour.BLUE)])

    def seen(occlusion):
        settings, rng = load_sensors("noiseless").cones, np.random.default_rng(0)
        return ConeDetector(settings, cones, rng, occlusion).detect(0, Pose(0, 0, 0)).positions

    assert len(seen(False)) == 3
    assert seen(True) == pytest.approx(np.array([[5, 1], [10, 3]]))


@pytest.mark.parametrize(("speed", "falls"), [(0.01, False), (12, True)])
def test_a_struck_cone_is_pushed_clear_or_falls(speed, falls):
    cones = Cones.from_rows([(5, 0.3, Colour.BLUE), (5, -2, Colour.YELLOW)])
    live = LiveCones(cones, load_vehicle().body, np.random.default_rng(0))
    for x in np.arange(0, 12, 0.1):
        live.update(CarState(x=x, vx=speed))
    assert live.fallen.tolist() == [falls, False]
    assert 0.83 < live.positions[0, 1] < 0.3 + MOST_MOVED_M
    assert (live.positions[1].tolist(), cones.positions[0].tolist()) == ([5, -2], [5, 0.3])


@pytest.mark.parametrize("seed", range(3))
def test_rays_from_cones_find_the_lane_that_is_near_and_none_that_is_not_seen(seed):
    def ranges(**settings):
        race = race_of(seed=seed, **settings)
        sensors, lane, found = SensorSuite(race), race.track.lane, []
        for tick in range(2500):
            station = race.track.start_station + 0.06 * tick
            pose, turn = lane.pose_at(station), lane.pose_at(station + 0.06).yaw
            yaw_rate = 100 * np.angle(np.exp(1j * (turn - pose.yaw)))
            rays = sensors.step(CarState(tick, *pose, vx=6.0, yaw_rate=yaw_rate)).rays
            found += [rays.ranges] if tick > 30 else []
        return np.array(found)

    true, built = ranges(), ranges(conditions__sensing__true_lane_rays=False)
    near = true < 8
    assert np.mean(np.abs(built[near] - true[near]) < 0.5) > 0.98
    assert np.mean(built < 0.7 * np.minimum(true, 8)) < 0.005
    blind = ranges(
        conditions__sensing__true_lane_rays=False,
        sensors__cones__miss_rate=1,
        sensors__cones__false_per_frame=0,
    )
    assert np.isinf(blind).all()
