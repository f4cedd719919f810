"""The city's car, sensor, rewards and endings."""

import math

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from fsai_sim.inputs.sensor_settings import RaySettings
from fsai_sim.learning.city_env import CityEnv
from fsai_sim.sim.city import cars as fates
from fsai_sim.sim.city.cars import find_neighbours
from fsai_sim.sim.city.generator import load_layout
from fsai_sim.sim.city.grid_sensor import CAR, KERB, WAYPOINT, bearings_of
from fsai_sim.sim.city.roads import kerbs_of
from fsai_sim.sim.city.safety_filter import without_coasting
from fsai_sim.sim.city.settings import FORWARD, IDLE, REVERSE, world_settings
from fsai_sim.sim.city.world import Town, World
from fsai_sim.sim.sensors.rays import RaySensor
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Fleet
from fsai_sim.vehicle.parameters import load_vehicle


def street(*others, layout="loop", safety_filter=False, **settings):
    """The first car is mid-straight; the others are at poses in its frame."""
    world = World(
        world_settings(settings), [Town(load_layout(layout), 1 + len(others))], safety_filter
    )
    world.reset(0)
    straight = np.flatnonzero(np.isclose(world.roads.spots[:, 1], 16 / 3))[0]
    for car in world.everyone.tolist():
        world._put_down(*world._bodies, world._rng_states, car, int(straight))
    first = Pose(*world.plant.state[:3, 0])
    for car, pose in enumerate(others, 1):
        world.plant.state[:3, car] = first.compose(Pose(*pose))
    world.roll(1)
    world.judge()
    return world


def drive(world, steering, choice, steps):
    """The first car, until its episode ends. Gives its rewards."""
    rewards, choices = [], np.array([choice] + [IDLE] * (len(world.cars) - 1))
    for _ in range(steps):
        if world.filter:
            world.sense(world.everyone)
        world.act(np.full(len(choices), float(steering)), choices)
        world.roll(world.ticks)
        verdict = world.judge()
        rewards.append(verdict.rewards[0])
        if verdict.terminated[0] or verdict.truncated[0]:
            break
    return rewards


@pytest.mark.parametrize(("preset", "speed", "lock"), [("city_car", -1.88, 40), ("ads_dv", 0, 21)])
def test_only_the_city_car_reverses(preset, speed, lock):
    fleet = Fleet(load_vehicle(preset), 1)
    for _ in range(300):
        fleet.step(np.array([[1.0], [-1.0], [0.0]]))
    assert fleet.state[rows.VX, 0] == pytest.approx(speed, abs=0.05)
    assert math.degrees(fleet.state[rows.STEER, 0]) == pytest.approx(lock)
    turning = speed * math.tan(math.radians(lock)) / 2.5
    assert fleet.state[rows.YAW_RATE, 0] == pytest.approx(turning, rel=0.06)


def test_reverse_brakes_first_and_forward_stops_it_again():
    world = street()
    speeds = []
    for choice, steps in ((FORWARD, 6), (REVERSE, 1), (REVERSE, 8), (FORWARD, 8)):
        drive(world, 0, choice, steps)
        speeds.append(world.cars["speed"][0])
    assert speeds[0] - speeds[1] == pytest.approx(6.3 * 0.2, abs=0.05)
    assert speeds[2] < -1 < 1 < speeds[3]


def test_a_nearer_car_hides_a_farther_one_and_the_view_has_its_edges():
    world = street((8, 0, 0), (16, 0, 0), (-8, 0, 0))
    ranges, bearings = world.view_of(0), bearings_of(world.settings.sensor)
    seen = np.isfinite(ranges[CAR])
    assert (seen == (np.abs(np.tan(bearings)) < 0.85 / 6.1) & (np.abs(bearings) < 1)).all()
    assert ranges[CAR, seen] == pytest.approx(6.1 / np.cos(bearings[seen]))
    assert np.isinf(ranges[KERB, seen]).all()
    assert np.count_nonzero(world.sense(world.everyone)[0, -28::7]) == 1
    all_round = street((-8, 0, 0), sensor={"view_deg": 180}).view_of(0)[CAR]
    assert np.isfinite(all_round[[0, -1]]).all()


def test_the_waypoint_is_ahead_and_a_wall_hides_what_a_kerb_does_not():
    ranges = street().view_of(0)[WAYPOINT]
    assert ranges[39:41] == pytest.approx(6)
    assert np.isinf(ranges[:37]).all()
    for hide in (False, True):
        world = street((0, -8, 0), sensor={"kerbs_hide": hide})
        assert np.isfinite(world.view_of(0)[CAR]).any() != hide


@pytest.mark.parametrize("view", [90, 120, 180])
def test_the_kerb_channel_agrees_with_the_racing_rays(view):
    layout, settings = load_layout("town"), world_settings({"sensor": {"view_deg": view}})
    world = World(settings, [Town(layout, 1)])
    angles = tuple(np.degrees(bearings_of(settings.sensor)))
    spec = RaySettings(angles_deg=angles, range_m=30, mount_x_m=1.3, noise_m=0, delay_s=0)
    rays = RaySensor(spec, kerbs_of(layout), np.random.default_rng(0))
    for seed in range(25):
        world.reset(seed)
        drive(world, 0.03, FORWARD, seed)
        expected = rays.measure(0, Pose(*world.plant.state[:3, 0])).ranges
        assert world.view_of(0)[KERB] == pytest.approx(expected, abs=1e-5)


def test_the_thesis_stacks_four_frames_and_three_inputs():
    world = street(preset="thesis")
    frames = []
    for _ in range(4):
        drive(world, 0, FORWARD, 3)
        frames.insert(0, world.sense(world.everyone)[0, :240].copy())
    assert world.features.shape == (1, 4 * 3 * 80 + 3)
    assert (world.features[0, :960] == np.concatenate(frames)).all()
    assert world.features[0, 961] == pytest.approx(world.cars["speed"][0])


def test_looking_at_a_city_changes_nothing_in_it():
    settings, towns = world_settings({"preset": "thesis"}), [Town(load_layout("town"), 6)]
    watched, alone, renewed = World(settings, towns), World(settings, towns), 0
    for world in (watched, alone):
        world.reset(0)
    for _ in range(60):
        for world in (watched, alone):
            world.act(np.ones(6), np.full(6, FORWARD))
            world.roll(world.ticks)
            world.judge()
            renewed += len(world.renew())
        for car in range(6):
            watched.view_of(car)
            watched.route_of(car, np.arange(5.0))
        assert (watched.cars == alone.cars).all()
        assert (watched.sense(watched.everyone) == alone.sense(alone.everyone)).all()
    assert renewed


def test_the_thesis_rewards_and_endings():
    world = street((12, 0, 0), preset="thesis")
    rewards = drive(world, 0, FORWARD, 99)
    assert world.cars["fate"].tolist() == [fates.COLLIDED] * 2
    assert sum(rewards) == pytest.approx(2 * 0.2 - 10 - len(rewards) / 5000, abs=0.21)
    assert sorted(set(np.round(rewards[:-1], 4))) == [-0.0002, 0.1998]

    world = street(preset="thesis")
    rewards = drive(world, -0.3, FORWARD, 99)
    assert (world.cars["fate"][0], world.verdict.terminated[0]) == (fates.HIT_KERB, True)
    assert -1.11 < rewards[-1] < -0.79

    world = street(preset="thesis")
    assert len(drive(world, 0, IDLE, 6000)) == 4999
    world = street(preset="thesis")
    world.plant.state[:2, 0] = Pose(*world.plant.state[:3, 0]).to_parent(np.array([0, 1.5]))
    assert len(drive(world, 0, IDLE, 6000)) == 999


@pytest.mark.parametrize("obstacle", [(22, 0, 0), (22, 0, math.pi), (20, -1.3, math.pi / 2)])
def test_the_filter_stops_a_car_short_of_another(obstacle):
    for safety_filter, fate in ((False, fates.COLLIDED), (True, fates.DRIVING)):
        world = street(obstacle, safety_filter=safety_filter)
        drive(world, 0, FORWARD, 40)
        assert world.cars["fate"][0] == fate
    assert math.dist(*world.cars[["x", "y"]].tolist()) < 5.5


def test_the_filter_lets_a_car_pass_one_in_the_other_lane_and_charges_for_acting():
    passing = [street((15, 3.5, math.pi), safety_filter=on) for on in (False, True)]
    assert drive(passing[0], 0, FORWARD, 20) == drive(passing[1], 0, FORWARD, 20)
    free, charged = (
        street((8, 0, 0), safety_filter=True, rewards={"filtered": cost}) for cost in (0, -1)
    )
    costs = np.subtract(drive(charged, 0, FORWARD, 20), drive(free, 0, FORWARD, 20))
    assert set(costs.round(6)) == {0, -1}


def test_a_filtered_car_backs_slowly_and_the_one_behind_makes_room():
    for safety_filter, fate in ((False, fates.COLLIDED), (True, fates.DRIVING)):
        world = street((-6, 0, 0), safety_filter=safety_filter)
        drive(world, 0, REVERSE, 20)
        assert world.cars["fate"][0] == fate
    backed = 16 / 3 - np.array([0, 6]) - world.cars["station"]
    assert 1 < backed[0] < 4
    assert backed[1] > 0.2


@pytest.mark.parametrize(
    ("others", "steps", "asked", "given"),
    [
        ([], 5, IDLE, FORWARD),
        ([], 5, REVERSE, REVERSE),
        ([], 0, IDLE, IDLE),
        ([(15, 0, 0)], 5, IDLE, IDLE),
    ],
)
def test_only_a_rolling_car_on_a_clear_route_is_kept_from_coasting(others, steps, asked, given):
    world = street(*others)
    drive(world, 0, FORWARD, steps)
    choices = np.full(len(world.cars), asked)
    assert without_coasting(world.settings, world.sense(world.everyone), choices)[0] == given


def test_the_filter_needs_tracked_cars():
    with pytest.raises(InputError, match="route_points and tracked_cars"):
        CityEnv(preset="thesis", safety_filter=True)


def test_a_tall_car_tips_over():
    world = street(vehicle={"cog_height_m": 2})
    drive(world, 0, FORWARD, 14)
    drive(world, 1, FORWARD, 5)
    assert world.cars["fate"][0] == fates.TIPPED


@pytest.mark.parametrize(("steering", "choice"), [(0, IDLE), (1, FORWARD), (0, REVERSE)])
def test_standing_circling_and_reversing_earn_nothing(steering, choice):
    world = street()
    assert sum(drive(world, steering, choice, 500)) <= 1e-9
    assert world.verdict.trips[0, 0] > fates.ARRIVED


def test_neighbours_are_those_in_reach_in_the_same_town():
    cars, rng = np.zeros(400, fates.CAR), np.random.default_rng(0)
    cars["x"], cars["y"] = rng.uniform(-200, 200, (2, 400))
    cars["town"] = rng.integers(3, size=400)
    first, others = find_neighbours(cars, 33.0)
    for i, car in enumerate(cars):
        near = (np.hypot(cars["x"] - car["x"], cars["y"] - car["y"]) < 33) & (
            cars["town"] == car["town"]
        )
        assert sorted([i, *others[first[i] : first[i + 1]]]) == np.flatnonzero(near).tolist()


@pytest.mark.parametrize("preset", ["default", "thesis"])
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_pettingzoo_api(preset):
    parallel_api_test(CityEnv(cars=6, preset=preset), num_cycles=400)
    parallel_seed_test(lambda: CityEnv(cars=4, preset=preset))
