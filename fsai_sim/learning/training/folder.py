"""The files of a training run, and the state from which it resumes."""

import csv
import io
import itertools
import json
import math
import os
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError

from fsai_sim.controllers.policy.model import METADATA_KEY
from fsai_sim.learning.training.ppo import Ppo
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import write_whole
from fsai_sim.support.run_folder import File, Folder
from fsai_sim.support.settings import Tree

_CHECKPOINT_FORMAT = 1
_TRAINED = "checkpoint.pt", "checkpoint.previous.pt", "policy.onnx", "last.onnx"


@dataclass
class Standing:
    steps: int = 0
    seconds: float = 0.0
    stage: int = 0
    best_score: float = float("-inf")
    curve: list[dict[str, float]] = field(default_factory=list)  # a row for each evaluation


class TrainingFolder(Folder):
    stale = (*_TRAINED, "curve.csv", "events.out.tfevents.*")
    if_taken = "go on with --resume, or start again with --force"
    checkpoint = File("checkpoint.pt")
    previous = File("checkpoint.previous.pt")
    policy = File("policy.onnx")
    last_policy = File("last.onnx")
    curve = File("curve.csv")

    def save(self, ppo: Ppo, standing: Standing, policy: bytes) -> None:
        state = {name: part.state_dict() for name, part in ppo.optimisers.items()}
        state["model"] = ppo.model.state_dict()
        data = io.BytesIO()
        torch.save({"format": _CHECKPOINT_FORMAT, "standing": asdict(standing), **state}, data)
        if self.checkpoint.exists():
            self.store(self.previous, self.checkpoint.read_bytes())
        self.store(self.checkpoint, data.getvalue())
        self.store(self.last_policy, policy)
        if standing.curve:
            text = io.StringIO()
            columns = dict.fromkeys(key for row in standing.curve for key in row)
            table = csv.DictWriter(text, columns, lineterminator="\n")
            table.writeheader()
            table.writerows(standing.curve)
            write_whole(self.curve, text.getvalue())

    def store(self, file: Path, content: bytes) -> None:
        """On the disk before the next file is begun, so that a power cut can spoil only one."""
        with prefix_errors(file):
            write_whole(file, content)
            with file.open("rb") as written:
                os.fsync(written.fileno())

    def read_checkpoint(self) -> Tree | None:
        """None for a run that was stopped before it had stored anything: it can start again."""
        spare = f"copy {self.previous.name}, the one before, over it; or "
        way_on = f"{spare * self.previous.exists()}train in another folder"
        with prefix_errors(self.checkpoint):
            if not self.checkpoint.exists():
                if kept := [name for name in _TRAINED if (self.path / name).exists()]:
                    raise InputError(f"is missing, and a new start would lose {kept[-1]}; {way_on}")
                return None
            data = io.BytesIO(self.checkpoint.read_bytes())
            try:
                is_whole = zipfile.ZipFile(data).testzip() is None  # torch checks no sums
                saved = torch.load(io.BytesIO(data.getvalue()), "cpu", weights_only=True)
                version = saved["format"]
            except Exception:  # what the two raise depends on which byte is wrong
                is_whole = False
            if not is_whole:
                raise InputError(f"is cut short or damaged; {way_on}")
            if version != _CHECKPOINT_FORMAT:
                raise InputError(f"format {version} is not one that this release reads")
            return dict(saved)

    def restore(self, ppo: Ppo, saved: Tree) -> Standing:
        try:
            ppo.model.load_state_dict(saved["model"])
            for name, optimiser in ppo.optimisers.items():
                optimiser.load_state_dict(saved[name])
            return Standing(**saved["standing"])
        except (RuntimeError, KeyError, TypeError) as error:
            cause = f"is for another network or observation: {str(error)[:200]}"
            raise InputError(f"{self.checkpoint}: {cause}") from None

    def best_score(self) -> float:
        """That of the best policy, which a killed run may have stored after its last checkpoint."""
        try:
            described = {each.key: each.value for each in onnx.load(self.policy).metadata_props}
            return float(json.loads(described[METADATA_KEY])["training"]["test/score"])
        except (OSError, KeyError, ValueError, DecodeError):  # gone or damaged: any will be better
            return -math.inf

    def set_policy_aside(self) -> None:
        """Under a name that no later run writes or removes."""
        if self.policy.exists():
            names = (self.path / f"policy.{number}.onnx" for number in itertools.count(1))
            self.policy.rename(next(name for name in names if not name.exists()))
