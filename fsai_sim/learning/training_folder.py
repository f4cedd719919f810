"""The files of a training run, and the state from which it resumes."""

import csv
import io
import pickle
from dataclasses import asdict, dataclass, field

import torch

from fsai_sim.learning.ppo import Ppo
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import write_whole
from fsai_sim.support.run_folder import File, Folder

_CHECKPOINT_FORMAT = 1


@dataclass
class Standing:
    steps: int = 0
    seconds: float = 0.0
    stage: int = 0
    best_score: float = float("-inf")
    curve: list[dict[str, float]] = field(default_factory=list)  # a row for each evaluation


class TrainingFolder(Folder):
    stale = "checkpoint.pt", "policy.onnx", "curve.csv", "events.out.tfevents.*"
    if_taken = "go on with --resume, or start again with --force"
    checkpoint = File("checkpoint.pt")
    policy = File("policy.onnx")
    curve = File("curve.csv")

    def save(self, ppo: Ppo, standing: Standing) -> None:
        state = {name: part.state_dict() for name, part in ppo.optimisers.items()}
        state["model"] = ppo.model.state_dict()
        data = io.BytesIO()
        torch.save({"format": _CHECKPOINT_FORMAT, "standing": asdict(standing), **state}, data)
        write_whole(self.checkpoint, data.getvalue())
        if standing.curve:
            text = io.StringIO()
            columns = dict.fromkeys(key for row in standing.curve for key in row)
            table = csv.DictWriter(text, columns, lineterminator="\n")
            table.writeheader()
            table.writerows(standing.curve)
            write_whole(self.curve, text.getvalue())

    def restore(self, ppo: Ppo) -> Standing:
        """A run that was killed before its first checkpoint starts again."""
        if not self.checkpoint.exists():
            return Standing()
        with prefix_errors(self.checkpoint):
            try:
                saved = torch.load(self.checkpoint, ppo.device, weights_only=True)
                if saved["format"] != _CHECKPOINT_FORMAT:
                    raise InputError(f"format {saved['format']} is not one that this release reads")
                ppo.model.load_state_dict(saved["model"])
                for name, optimiser in ppo.optimisers.items():
                    optimiser.load_state_dict(saved[name])
            except (RuntimeError, KeyError, EOFError, pickle.UnpicklingError) as error:
                raise InputError(f"damaged, or for other settings: {str(error)[:200]}") from None
        return Standing(**saved["standing"])
