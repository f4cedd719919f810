import runpy
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from fsai_sim.controllers.policy.interface import Motion, RaceInterface
from fsai_sim.controllers.policy.model import Policy
from fsai_sim.learning.racing.env import RaceVectorEnv
from fsai_sim.learning.racing.kernels.courses import cone_groups, cones_near
from fsai_sim.learning.racing.kernels.ray_vectors import cast_many_rays
from fsai_sim.sim.car.world import World
from fsai_sim.sim.sensors.rays import RaySensor
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.errors import InputError
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.ray_casting import fan_of
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.command import Command
from helpers import ROOT, race_of

FEW = [{"track": "random", "count": 2}, {"track": "competition", "count": 4}]
NOMINAL = {"grip": 0, "mass": 0, "command_delay_s": 0, "ray_delay_s": 0, "start_anywhere": False}


def steering_to(target, speed):
    """A driver of batches, from functions of the observations."""

    def drive(seen):
        motion = Motion(*seen[:, 19:].T)
        turn = (target(seen) - motion.steer_request) / 0.0336
        return np.clip(np.column_stack([turn, 0.4 * (speed - motion.vx)]), -1, 1)

    return drive


def between_the_edges(seen):
    return 0.13 * (seen[:, 13:17].sum(axis=1) - seen[:, 2:6].sum(axis=1))


def test_it_passes_gymnasiums_checks_and_draws_the_car():
    env = gymnasium.make("FsaiRace-v0", render_mode="rgb_array", tracks=FEW)
    check_env(env.unwrapped)
    env.reset(seed=0)
    frame = env.render()
    assert (frame.shape, frame[380, 240].tolist()) == ((480, 480, 3), [240, 50, 40])


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    ("name", "features"), [("FsaiRace-v0", 25), ("FsaiRace-v1", 114), ("FsaiRace-v2", 134)]
)
def test_no_id_is_out_of_date(make, name, features):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        env = make(name, tracks=FEW)
    assert [str(each.message) for each in said] == []
    assert (env.spec.id, env.observation_space.shape[-1]) == (name, features)


def test_one_environment_steps_as_a_vector_of_one_does():
    one, cars, ends = RaceVectorEnv(tracks=FEW), RaceVectorEnv(tracks=FEW), 0
    one.reset(seed=0)
    cars.reset(seed=0)
    for action in np.random.default_rng(0).uniform(-0.5, 1, (300, 2)):
        seen, *verdict, info = one.step_one(action.tolist())
        all_seen, *verdicts, infos = cars.step(action[None])
        assert seen.tolist() == infos.get("final_obs", all_seen)[0].tolist()
        assert verdict == [each[0] for each in verdicts]
        assert info == {k: v[0] for k, v in infos.get("final_info", {}).items() if k[0] != "_"}
        ends += bool(info)
    assert ends > 1


def test_no_cone_within_reach_is_left_out_of_the_search():
    courses = RaceVectorEnv(tracks=FEW)._batch.courses
    random = np.random.default_rng(0)
    for track, reach in zip(random.integers(6, size=200), random.uniform(1, 25, 200), strict=True):
        own = np.arange(*courses.cones_from[track : track + 2])
        x, y = courses.positions[random.choice(own)] + random.normal(0, 3, 2)
        groups = cone_groups(courses, track)
        found = {c for group in groups for c in cones_near(courses, track, group, x, y, reach)}
        near = own[np.hypot(*(courses.positions[own] - (x, y)).T) <= reach]
        assert set(near) <= found <= set(own)


def test_threads_change_no_result_and_seeds_do():
    def run(threads, seed):
        env = gymnasium.make_vec("FsaiRace-v0", 600, threads=threads, tracks=FEW)
        env.reset(seed=seed)
        actions = np.random.default_rng(0).uniform(-1, 1, (120, 600, 2))
        steps = [env.step(action) for action in actions]
        assert sum(step[2].sum() for step in steps) > 100
        assert all(step[0] in env.observation_space for step in steps)
        return steps[-1][0]

    assert run(2, 1) == pytest.approx(run(1, 1), abs=1e-5)
    assert not np.allclose(run(1, 1), run(1, 2))


def test_the_car_and_its_rays_are_those_of_a_race():
    tracks = [{"track": "competition:5", "count": 1}]
    env = RaceVectorEnv(tracks=tracks, sensors="noiseless", variation=NOMINAL)
    race = race_of(track="competition:5", vcu__ready_s=0)
    world, drive = World(race), steering_to(between_the_edges, 5)
    rays = RaySensor(env.settings.sensors.rays, race.track.edges, random_stream(0, "rays"))
    while world.step().vcu_state != 3:
        world.send(Command())
    seen, _ = env.reset(seed=0)
    for _ in range(900):
        seen, _, terminated, _, _ = env.step(drive(seen))
        motion = Motion(*seen[0, 19:].tolist())
        world.send(Command(motion.steer_request, motion.pedal, -motion.pedal))
        car = [world.step() for _ in range(4)][-1]
        assert not terminated[0]
        assert env.pose_of(0) == pytest.approx(car.pose, abs=1e-3)
        expected = np.minimum(rays.measure(0, env.pose_of(0)).ranges, 30)
        assert seen[0, :19] ** 2 == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("count", [3, 8, 64, 65, 203])
def test_no_ray_slips_out_at_a_corner_and_edges_past_the_last_are_not_seen(count):
    turns = np.linspace(0, 2 * np.pi, count + 1)
    corners = 20 * np.column_stack([np.cos(turns), np.sin(turns)])
    ring = np.hstack([corners[:-1], corners[1:]])
    fan, edges = fan_of(turns), np.vstack([ring / 2, ring, ring / 2])
    ranges = np.empty(fan.shape[1])
    given = (0.0, 0.0, 1.0, 0.0), fan, edges, count, 2 * count
    cast = compiled_for(cast_many_rays, *given, 30.0, ranges)
    cast(*given, 30.0, ranges)
    assert ranges == pytest.approx(20, abs=1e-3)
    cast(*given, 19.0, ranges)
    assert np.isinf(ranges).all()


def test_a_fan_of_several_groups_of_rays_is_that_of_a_race():
    sensors = {"preset": "noiseless", "rays": {"angles_deg": list(range(-100, 101, 4))}}
    env = RaceVectorEnv(100, tracks=[{"track": "competition:5", "count": 1}], sensors=sensors)
    rays = RaySensor(
        env.settings.sensors.rays, load_track("competition:5").edges, random_stream(0, "rays")
    )
    seen, _ = env.reset(seed=0)
    expected = [np.minimum(rays.measure(0, env.pose_of(car)).ranges, 30) for car in range(100)]
    assert seen[:, :51] ** 2 == pytest.approx(np.array(expected), abs=1e-4)


def first_episodes(drive, **settings):
    env = RaceVectorEnv(6, **{"tracks": FEW, "variation": NOMINAL, **settings})
    (seen, _), returns, running = env.reset(seed=0), np.zeros(6), np.ones(6, bool)
    while running.any():
        seen, rewards, terminated, truncated, _ = env.step(drive(seen))
        returns += running * rewards
        running &= ~(terminated | truncated)
    return returns


def test_a_clearance_makes_more_of_the_way_cost():
    def returns(**costs):
        drive = steering_to(between_the_edges, 3)  # this driver cuts corners
        return first_episodes(drive, tracks=FEW[:1], costs=costs)

    unpaid, paid = returns(touching_per_m=0), returns(touching_per_m=1)
    assert (paid < unpaid).all()
    assert (returns(touching_per_m=1, clearance_m=0.3) < paid).all()


def test_the_reward_is_progress_and_cannot_be_farmed():
    lengths = [
        load_track(f"{t['track']}:{10**6 + n}").length_m for t in FEW for n in range(t["count"])
    ]
    free = {"touching_per_m": 0, "steering": 0, "pedal_change": 0}
    shipped = Policy(None, "race", RaceInterface)

    def lap(seen):
        return shipped(seen)[0]

    assert np.sort(first_episodes(lap, costs=free)) == pytest.approx(np.sort(lengths), abs=1.5)
    honest = first_episodes(lap).min()
    assert honest > 150
    assert first_episodes(steering_to(between_the_edges, 0)).max() < -25
    assert first_episodes(steering_to(between_the_edges, 0.3)).max() < -25
    assert first_episodes(steering_to(lambda seen: 0, 30)).max() < honest / 3
    # A lane so wide that the car can go round and round in it.
    plaza = {
        "track": "random",
        "count": 6,
        "track_rules": {"max_lap_m": 5000, "max_straight_m": 5000},
        "generator": {"width_m": 20, "min_radius_m": 25, "harmonics": 2},
    }
    assert first_episodes(steering_to(lambda seen: 1, 4), tracks=[plaza]).max() < -20


def test_each_episode_draws_its_own_grip_mass_and_delays():
    env = RaceVectorEnv(200, tracks=FEW, sensors="noiseless", variation={"start_anywhere": False})
    env.reset(seed=0)
    speeds = [env.step(np.tile([0, 1], (200, 1)))[0][:, 19] for _ in range(25)]
    assert len(np.unique(speeds[-1])) > 190
    assert speeds[0].max() > 1.9 * speeds[0].min()  # the command came up to two ticks late


@pytest.mark.parametrize("action", [[[np.nan, 0]], [[0, 0, 0]]])
def test_a_bad_action_is_refused(action):
    env = RaceVectorEnv(tracks=FEW)
    env.reset()
    with pytest.raises(InputError, match="actions must be finite"):
        env.step(np.array(action))
    with pytest.raises(InputError, match="actions must be finite"):
        env.step_one(action[0])


def test_stable_baselines3_trains_on_it(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["example", "4096"])
    example = str(ROOT / "examples/stable_baselines3_ppo.py")
    model = runpy.run_path(example, run_name="__main__")["model"]
    assert model.num_timesteps == 4096
    assert model.ep_info_buffer
