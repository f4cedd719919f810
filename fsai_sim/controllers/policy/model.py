"""A policy's ONNX file, checked and run with onnxruntime alone."""

from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import msgspec
import numpy as np
import onnxruntime

from fsai_sim.inputs.readings import Features
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.resources import SHARE
from fsai_sim.support.settings import validate

METADATA_KEY = "fsai_sim"
POLICY_FORMAT = 1
DEFAULT_RACE_POLICY = "any_car"  # and the preset that trains it
RACE_POLICIES = "any_car", "race_day", "race"
_MAX_BYTES = 100_000_000


class Interface(Protocol):
    @property
    def features(self) -> int: ...

    @property
    def outputs(self) -> dict[str, tuple[int, ...]]: ...


_Interface = TypeVar("_Interface", bound=Interface)


def shipped_file(name: str) -> Path:
    return SHARE / "config/policies" / f"{name}.onnx"


def race_policy_file(name: str) -> Path:
    """Of a shipped policy's name, or a path."""
    return shipped_file(name) if name in RACE_POLICIES else Path(name).expanduser()


class Policy(Generic[_Interface]):
    def __init__(self, file: str | Path | None, task: str, kind: type[_Interface]) -> None:
        """Without a file, the task's shipped policy."""
        path = Path(file).expanduser() if file else shipped_file(task)
        with prefix_errors(path):
            if path.stat().st_size > _MAX_BYTES:
                raise InputError("larger than the limit of 100 MB")
            self._session = _Session(path.read_bytes())
            described = self._described(task)
            self.interface: _Interface = validate(described.get("interface"), kind, "interface")
            self.training: Any = described.get("training")  # unchecked
            self._names = list(self.interface.outputs)
            self._try_out()

    def __call__(self, observations: Features) -> list[Any]:
        """For a row of features a car: an array for each of the interface's outputs."""
        return list(self._session.run(self._names, {"observation": observations}))

    def _described(self, task: str) -> dict[str, Any]:
        text = self._session.metadata.get(METADATA_KEY)
        if text is None:
            raise InputError(f"has no `{METADATA_KEY}` metadata to say what it observes")
        try:
            described = msgspec.json.decode(text, type=dict[str, Any])
        except msgspec.DecodeError as error:
            raise InputError(f"its `{METADATA_KEY}` metadata is damaged: {error}") from None
        if described.get("format") != POLICY_FORMAT:
            raise InputError(f"format {described.get('format')} is not one that this release reads")
        interface = described.get("interface")
        if isinstance(interface, dict) and interface.get("task") != task:
            raise InputError(f"is a policy for the task {interface.get('task')!r}, not {task!r}")
        return described

    def _try_out(self) -> None:
        features, wanted = self.interface.features, self.interface.outputs
        try:
            answers = self(np.ones((1, features), np.float32))
        except Exception as error:  # onnxruntime's exceptions share no other base
            raise InputError(
                f"does not take the {features} features it describes: {error}"
            ) from None
        for (name, shape), answer in zip(wanted.items(), answers, strict=True):
            if np.shape(answer) != (1, *shape):
                raise InputError(f"its {name} has the shape {np.shape(answer)}, not {(1, *shape)}")
            if not np.isfinite(answer).all():
                raise InputError(f"its {name} is not finite: the weights are damaged")


class _Session:
    """onnxruntime's session does not pickle, so a copy opens the model's bytes again."""

    def __init__(self, model: bytes) -> None:
        self._model, options = model, onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors come as exceptions too
        try:
            opened = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # as above
            raise InputError(f"not a usable ONNX model: {error}") from None
        self.run, self.metadata = opened.run, opened.get_modelmeta().custom_metadata_map

    def __reduce__(self) -> Any:
        return _Session, (self._model,)
