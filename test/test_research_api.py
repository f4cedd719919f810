import gymnasium
import numpy as np
import own_functions
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers

from fsai_sim.learning.racing.env import RaceVectorEnv
from fsai_sim.learning.racing.race_day_env import RaceDayVectorEnv
from fsai_sim.support.errors import InputError
from fsai_sim.track.sources import load_track

ONE = [{"track": "competition:5", "count": 1}]
BOTH = pytest.mark.parametrize("kind", [RaceVectorEnv, RaceDayVectorEnv])
IDS = pytest.mark.parametrize("name", ["FsaiRace-v0", "FsaiRace-v1"])


def random_steps(env, count=120):
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform((-1, 0), 1, (count, env.num_envs, 2))
    return [env.step(action) for action in actions]


def follow_the_line(info):
    """Slowly: any faster, it weaves behind the delayed steering of race day."""
    steer = 1.5 * info["curvature_per_m"] - 1.3 * info["heading_error_rad"] - 0.6 * info["offset_m"]
    pedal = np.where(info["flag"], -1, 0.3 * (3 - info["vx_mps"]))
    return np.column_stack([8 * (steer - info["steer_rad"]), pedal])


@BOTH
def test_functions_that_change_nothing_give_the_built_in_episodes(kind):
    same = {key: lambda info, key=key: info[key] for key in ("reward", "observation")}
    plain = random_steps(kind(8, tracks=ONE))
    own = random_steps(kind(8, tracks=ONE, termination=lambda info: info["terminated"], **same))
    assert sum(step[2].sum() for step in plain) > 5
    for ours, theirs in zip(plain, own, strict=True):
        assert all(map(np.array_equal, ours[:4], theirs[:4]))
        if (ended := ours[2]).any():
            assert np.array_equal(ours[4]["final_obs"][ended], theirs[4]["final_obs"][ended])
            returns = [step[4]["final_info"]["return"][ended] for step in (ours, theirs)]
            assert np.array_equal(*returns)


@BOTH
def test_own_functions_set_the_reward_the_end_and_the_observation(kind):
    own = {"reward": "own_functions:centred", "termination": own_functions.wide}
    env = kind(8, tracks=ONE, observation=own_functions.on_the_lane, **own)
    returns, episodes = np.zeros(8), 0
    for seen, rewards, ended, _, info in random_steps(env):
        assert seen in env.observation_space
        assert rewards == pytest.approx(info["gain_m"] - np.abs(info["offset_m"]))
        assert ended[np.abs(info["offset_m"]) > 0.5].all()
        assert seen[~ended, 0] == pytest.approx(info["offset_m"][~ended])
        returns += rewards
        assert info["return"] == pytest.approx(returns)
        returns[ended], episodes = 0, episodes + ended.sum()
    assert episodes > 8


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"reward": lambda info: 1.0}, r"must return numbers of shape \(2,\)"),
        ({"reward": lambda info: info["gain_m"] * np.nan}, "not finite"),
        ({"termination": lambda info: info["ofset"]}, "has no 'ofset', but has .*offset_m"),
        ({"observation": lambda info: info["offset_m"]}, r"shape \(2, features\)"),
        ({"reward": "own_functions:absent"}, "own_functions:absent: AttributeError"),
        ({"reward": "own_functions"}, "expected module:function"),
        ({"autoreset_mode": "later"}, "choose from NextStep"),
    ],
)
def test_a_faulty_function_is_named(given, message):
    with pytest.raises(InputError, match=message):
        random_steps(RaceVectorEnv(2, tracks=ONE, **given), 1)


@BOTH
def test_cars_start_where_they_are_told(kind):
    env, track = kind(2, tracks=ONE, step_info=True), load_track("competition:5")
    wanted = {"station_m": [40, 90], "offset_m": [0.4, -0.3], "heading_error_rad": [-0.1, 0.2]}
    info = env.reset(options={**wanted, "speed_mps": 3})[1]
    for key, values in {**wanted, "vx_mps": [3, 3]}.items():
        assert info[key] == pytest.approx(values, abs=0.06)
    poses = [track.lane.pose_at(70).ahead(0), track.start]
    info = env.reset(options={"pose": poses})[1]
    assert np.array([env.pose_of(0), env.pose_of(1)]) == pytest.approx(np.array(poses))
    assert info["vx_mps"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 1}, "unknown option 'start'"),
        ({"pose": [1, 2]}, "x, y and yaw"),
        ({"pose": [900, 0, 0]}, "off the lane"),
        ({"pose": [0, 0, 0], "offset_m": 1}, "not both"),
        ({"track": 1}, "from 0 to 0"),
        ({"laps": np.nan}, "options.laps"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make("FsaiRace-v0", tracks=ONE).reset(options=options)


@BOTH
def test_an_episode_lasts_its_laps(kind):
    env, laps = kind(2, tracks=ONE, step_info=True, laps=3), np.array([0.2, 1.1])
    info, covered = env.reset(seed=0, options={"laps": laps, "station_m": 0})[1], np.zeros(2)
    while not covered.all():
        *_, terminated, truncated, info = env.step(follow_the_line(info))
        if (first := (terminated | truncated) & (covered == 0)).any():
            assert info["is_success"][first].all()
            covered[first] = (info["progress_m"] / info["lap_m"])[first]
    assert covered == pytest.approx(laps, abs=0.02)


@BOTH
def test_an_episode_may_go_on_past_the_edge(kind):
    env = kind(2, tracks=ONE, step_info=True, autoreset_mode="NextStep")
    start = {"station_m": 0, "heading_error_rad": 0.6, "speed_mps": 5}
    env.reset(seed=0, options={"end_at_edge": [True, False], **start})
    steps = [env.step(np.zeros((2, 2))) for _ in range(40)]
    assert np.any([step[2] for step in steps], axis=0).tolist() == [True, False]
    assert (steps[0][4]["off_lane"][1], steps[-1][4]["off_lane"][1]) == (False, True)


def test_cone_contact_is_the_body_on_a_cone():
    env, cones = RaceVectorEnv(200, tracks=ONE, step_info=True), load_track("competition:5").cones
    info = env.reset(options={"station_m": np.arange(200), "offset_m": 1.2})[1]
    body = env.settings.vehicle.body
    for car in range(200):
        along, across = env.pose_of(car).to_local(cones.positions).T
        beyond = along - along.clip(-body.tail_m, body.nose_m), abs(across) - body.width_m / 2
        gaps = np.hypot(beyond[0], beyond[1].clip(0)) - cones.radii
        assert info["cone_contact"][car] == (gaps.min() <= 0)
    assert 0 < info["cone_contact"].sum() < 200


@IDS
def test_gymnasiums_vector_wrappers_work_with_next_step_reset(name):
    env = gymnasium.make_vec(name, 8, tracks=ONE, autoreset_mode="NextStep")
    env = wrappers.RecordEpisodeStatistics(wrappers.ClipAction(env))
    env = wrappers.NormalizeReward(wrappers.NormalizeObservation(wrappers.FlattenObservation(env)))
    waiting, episodes = np.zeros(8, bool), 0
    for _, rewards, ended, _, infos in random_steps(wrappers.DictInfoToList(env)):
        assert not rewards[waiting].any()
        assert not ended[waiting].any()
        for info in (infos[car] for car in np.flatnonzero(ended)):
            assert info["episode"]["r"] == pytest.approx(info["return"])
            assert info["episode"]["l"] == round(info["seconds"] / 0.04)
        waiting, episodes = ended, episodes + ended.sum()
    assert episodes > 5


def test_same_step_reset_gives_final_info():
    env = gymnasium.make_vec("FsaiRace-v0", 8, tracks=ONE)
    steps = random_steps(wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(env)))
    ends = [step[4][car] for step in steps for car in np.flatnonzero(step[2])]
    assert len(ends) > 5
    assert all(end["final_info"]["return"] == pytest.approx(end["episode"]["r"]) for end in ends)


@BOTH
def test_without_autoreset_a_mask_starts_some_cars(kind):
    env = kind(4, tracks=ONE, autoreset_mode="Disabled")
    env.reset(seed=0)
    while not (step := env.step(np.ones((4, 2))))[2].any():
        pass
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.ones((4, 2)))
    seen = env.reset(options={"reset_mask": step[2]})[0]
    assert (seen != step[0]).any(axis=1).tolist() == step[2].tolist()


@IDS
def test_it_passes_gymnasiums_and_stable_baselines_checks(name):
    from stable_baselines3.common.env_checker import check_env as check_for_baselines

    for own in ({}, {"reward": own_functions.centred}):
        check_env(gymnasium.make(name, tracks=ONE, **own).unwrapped, skip_render_check=True)
        check_for_baselines(gymnasium.make(name, tracks=ONE, **own))
