import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from fsai_sim.cli.train import train
from fsai_sim.controllers.policy.controller import PolicyController
from fsai_sim.controllers.policy.model import Policy
from fsai_sim.learning.racing.env import RaceVectorEnv
from fsai_sim.learning.racing.race_day_env import RaceDayVectorEnv
from fsai_sim.learning.racing.settings import TrackSet
from fsai_sim.learning.training.folder import TrainingFolder
from fsai_sim.learning.training.race_task import unseen_tracks
from fsai_sim.learning.training.run import Training
from fsai_sim.learning.training.settings import load_training
from fsai_sim.support.errors import InputError
from helpers import result_of

TINY = {"threads": 1, "cars": 16, "evaluations": 1, "steps": 500, "ppo": {"hidden": [8]}}
ONE = {"tracks": [{"track": "random", "count": 1}]}
EXACT = {"preset": "noiseless", "rays": {"delay_s": 0.02}}  # a whole control period
NOMINAL = {"grip": 0, "mass": 0, "command_delay_s": 0, "ray_delay_s": 0, "start_anywhere": False}


def run(path, resume=False, steps=500, **env):
    settings = load_training("race", None, [TINY, {"env": ONE | env, "steps": steps}])
    training = Training(settings, folder := TrainingFolder(path), resume)
    training.run(lambda: False)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.path.iterdir()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    return run(tmp_path_factory.mktemp("first")).path


@pytest.fixture
def folder(first_run, tmp_path):
    return TrainingFolder(shutil.copytree(first_run, tmp_path / "run"))


def race_and_env_features(monkeypatch, env, steps, **race):
    """What the network is given in a race and in the environment, under the same actions."""
    raced, trained = [], [env.reset(seed=0)[0][0]]
    actions = np.column_stack([0.2 * np.sin(np.arange(steps) / 4), np.full(steps, 0.5)])
    reset = PolicyController.reset

    class Scripted:
        def __init__(self, policy: Policy):
            self.interface = policy.interface

        def __call__(self, features):
            raced.append(features[0].copy())
            return [actions[min(len(raced), steps) - 1][None]]

    def reset_and_script(controller, briefing):
        reset(controller, briefing)
        controller._policy = Scripted(controller._policy)

    monkeypatch.setattr(PolicyController, "reset", reset_and_script)
    result_of(track="competition:5", sensors=EXACT, rules__timeout_s=3, **race)
    trained += [env.step(action[None])[0][0] for action in actions]
    return np.array(raced[:steps]), np.array(trained[:steps])


AS_RACED = {
    "tracks": [{"track": "competition:5", "count": 1}],
    "sensors": EXACT,
    "variation": NOMINAL,
}


@pytest.mark.parametrize(
    ("preset", "version", "car"),
    [pytest.param("race_day", 1, "ads_dv", marks=pytest.mark.slow), ("any_car", 2, "fs_prototype")],
)
def test_a_policy_races_on_the_features_of_its_training(
    tmp_path, monkeypatch, preset, version, car
):
    small = [f"{key}={value}" for key, value in {**TINY, "env.tracks": ONE["tracks"]}.items()]
    monkeypatch.setattr("fsai_sim.cli.train._run_with_progress", lambda t: t.run(lambda: False))
    train("race", config=Path(preset), assignments=[*small, "start_from=null"], out=tmp_path)
    policy = str(tmp_path / "policy.onnx")
    assert result_of(policy=policy, conditions="race_day", rules__timeout_s=1).reason == "timeout"
    env = RaceDayVectorEnv(
        version=version, vehicle=car, conditions="ideal", period_s=0.06, **AS_RACED
    )
    on_a_frame = {"vcu__ready_s": 4.98}  # its first step then falls on one, as an episode's does
    race = {"policy": policy, "vehicle": car, **on_a_frame}
    raced, trained = race_and_env_features(monkeypatch, env, 40, **race)
    assert raced == pytest.approx(trained, abs=0.002)


def test_an_own_observation_races_only_when_the_user_names_it(tmp_path, monkeypatch):
    own = {"observation": "own_functions:few_rays", "reward": "own_functions:centred"}
    race = {"policy": str(run(tmp_path, **own).policy), "rules__timeout_s": 1}
    monkeypatch.delitem(sys.modules, "own_functions")
    with pytest.raises(InputError, match=r"own_functions:few_rays.*tuning\.observation"):
        result_of(**race)
    assert "own_functions" not in sys.modules
    assert result_of(**race, tuning__observation=own["observation"]).reason == "timeout"


def test_an_observation_of_the_truth_races_on_a_known_map(tmp_path, monkeypatch):
    name = "own_functions:on_the_lane"
    race = {"policy": str(run(tmp_path, observation=name).policy), "tuning__observation": name}
    with pytest.raises(InputError, match=r"offset_m is the truth.*--map known"):
        result_of(**race)
    env = RaceVectorEnv(observation=name, **AS_RACED)
    raced, trained = race_and_env_features(monkeypatch, env, 50, map="known", **race)
    assert raced == pytest.approx(trained, abs=0.02)


@pytest.mark.parametrize(
    ("track", "generator"), [("random:7", "random"), ("ours.csv", "competition")]
)
def test_the_unseen_tracks_are_not_a_pinned_one(track, generator):
    unseen = unseen_tracks(TrackSet(track, count=1))
    assert (unseen["track"], unseen["count"]) == (generator, 16)
    assert unseen["first_seed"] > 2**40


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (None, "is missing, and a new start would lose"),
        (lambda data: data[: len(data) // 2], "is cut short or damaged; copy checkpoint.previous"),
        (lambda data: b"", "is cut short or damaged"),
        (lambda data: data[:500] + b"?" + data[501:], "is cut short or damaged"),
    ],
)
def test_resuming_without_a_whole_checkpoint_loses_nothing(folder, damage, message):
    data = folder.checkpoint.read_bytes()
    folder.checkpoint.write_bytes(damage(data)) if damage else folder.checkpoint.unlink()
    before = contents(folder)
    with pytest.raises(InputError, match=f"checkpoint.pt: {message}"):
        run(folder.path, resume=True, steps=1000)
    assert contents(folder) == before
    shutil.copy(folder.previous, folder.checkpoint)
    assert run(folder.path, resume=True, steps=1000).read_checkpoint()["standing"]["steps"] == 1024


def test_resuming_in_another_environment_keeps_the_earlier_best(folder):
    best = folder.policy.read_bytes()
    run(folder.path, resume=True, steps=1000, costs={"crash": 60})
    assert contents(folder)["policy.1.onnx"] == best != folder.policy.read_bytes()


def test_a_fault_in_a_run_leaves_a_checkpoint(tmp_path):
    settings = load_training("race", None, [TINY, {"env": ONE, "steps": 1e6}])
    with pytest.raises(ZeroDivisionError):
        Training(settings, TrainingFolder(tmp_path), False).run(lambda: 1 / 0)
    assert TrainingFolder(tmp_path).read_checkpoint()["standing"]["steps"] == 512
    assert (tmp_path / "last.onnx").exists()
