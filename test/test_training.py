import csv
import json
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
import torch
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.model import Policy
from fsai_sim.learning.training.export import onnx_bytes
from fsai_sim.learning.training.folder import TrainingFolder
from fsai_sim.learning.training.run import Training
from fsai_sim.learning.training.settings import load_training
from fsai_sim.support.errors import InputError
from helpers import child_environment, fsai, race_of

SMALL = {
    "threads": 1,
    "cars": 256,
    "evaluations": 4,
    "ppo": {"hidden": [48, 48], "minibatch": 1024, "learning_rate": 0.003},
    "env": {
        "tracks": [{"track": "random", "count": 3}],
        "sensors": {"rays": {"angles_deg": [-60, -25, -8, 0, 8, 25, 60], "range_m": 22}},
    },
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = TrainingFolder(tmp_path_factory.mktemp("training"))
    training = Training(load_training("race", None, [SMALL, {"steps": 6e5}]), folder, resume=False)
    training.run(lambda: False)
    return training, folder


def test_the_return_rises(trained):
    board = EventAccumulator(str(trained[1].path)).Reload()
    returns = [event.value for event in board.Scalars("episode/return")]
    assert returns[-1] > returns[0] + 40
    assert len(board.Scalars("test/finished")) == 4


def test_torch_and_onnx_agree(trained, tmp_path):
    model, interface = (
        trained[0].ppo.model,
        Policy(trained[1].policy, "race", RaceInterface).interface,
    )
    (tmp_path / "last.onnx").write_bytes(onnx_bytes(model, interface, {}))
    onnx.checker.check_model(tmp_path / "last.onnx", full_check=True)
    seen = np.random.default_rng(0).normal(1, 2, (500, interface.features)).astype(np.float32)
    with torch.no_grad():
        expected = model.best(torch.as_tensor(seen)).numpy()
    assert Policy(tmp_path / "last.onnx", "race", RaceInterface)(seen)[0] == pytest.approx(
        expected, abs=1e-4
    )


def test_a_users_policy_sets_the_sensors_and_drives_without_torch(trained, tmp_path):
    rays = race_of(policy=str(trained[1].policy)).config.sensors.rays
    assert (len(rays.angles_deg), rays.range_m) == (7, 22)
    script = "import sys; sys.modules['torch'] = None; import fsai_sim.__main__"
    command = [sys.executable, "-c", script, "race", "--policy", trained[1].policy, "--out", "run"]
    subprocess.run(command, cwd=tmp_path, env=child_environment(), capture_output=True)
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert (result["controller"], result["map"]) == ("policy", "perceived")
    assert result["reason"] != "controller_error"


def described(model, **changes):
    tree = json.loads(model.metadata_props[0].value)
    tree["interface"] |= changes
    model.metadata_props[0].value = json.dumps(tree)


def poisoned(model):
    weights = model.graph.initializer[4]
    weights.raw_data = np.full(len(weights.raw_data) // 4, np.nan, np.float32).tobytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model.metadata_props.pop(), "has no `fsai_sim` metadata"),
        (lambda model: described(model, ray_angles_deg=[0]), "does not take the 7 features"),
        (lambda model: described(model, version=5), "interface.version"),
        (lambda model: described(model, task="city"), "for the task 'city'"),
        (lambda model: described(model, ray_range_m=-1), "interface.ray_range_m"),
        (poisoned, "not finite"),
        (None, "not a usable ONNX model"),
    ],
)
def test_a_mismatched_or_corrupt_policy_is_refused(trained, tmp_path, damage, message):
    model = onnx.load(trained[1].policy)
    damage and damage(model)
    (tmp_path / "bad.onnx").write_bytes(model.SerializeToString()[: None if damage else 5000])
    with pytest.raises(InputError, match=f"bad.onnx: .*{message}"):
        race_of(policy=str(tmp_path / "bad.onnx"))


@pytest.mark.slow
def test_a_killed_run_resumes(tmp_path):
    (tmp_path / "small.yaml").write_text(yaml.safe_dump({**SMALL, "checkpoint_s": 0, "steps": 4e5}))
    train = ["train", "race", "--out", "run"]
    command = [sys.executable, "-m", "fsai_sim", *train, "--config", "small.yaml"]
    with subprocess.Popen(command, cwd=tmp_path, env=child_environment()) as first:
        while first.poll() is None and not (tmp_path / "run/curve.csv").exists():
            time.sleep(0.02)
        first.kill()
    before = (tmp_path / "run/curve.csv").read_text()
    with pytest.raises(InputError, match="--resume"):
        TrainingFolder(tmp_path / "run").claim(force=False)
    assert fsai(*train, "--resume", cwd=tmp_path).returncode == 0
    after = (tmp_path / "run/curve.csv").read_text()
    steps = [int(row["steps"]) for row in csv.DictReader(after.splitlines())]
    assert after.startswith(before)
    assert after != before
    assert np.round(np.array(steps) / 1e5).tolist() == [1, 2, 3, 4]
