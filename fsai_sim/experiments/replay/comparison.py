"""Where a driver's commands differ from those recorded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsai_sim.race.run_folder import TORQUE_COLUMNS
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.command import Command

_JOINED_S = 0.5  # differences closer together than this are one stretch
_LISTED = 10
_NAMES = *Command._fields, *TORQUE_COLUMNS
Step = tuple[float, float, Command, Command]  # the time, the progress, recorded and replayed


def numbers_of(command: Command) -> list[float]:
    return [*command, *(command.wheel_torques_nm or (0.0,) * len(TORQUE_COLUMNS))]


@dataclass(frozen=True)
class Comparison:
    times_s: Floats
    progress_m: Floats
    recorded: Floats  # a row a step: steering angle, throttle, brake, and any four torques
    replayed: Floats
    caveats: tuple[str, ...] = ()
    is_whole: bool = True  # or else the rest of the race could not be compared

    @classmethod
    def of(
        cls, steps: Sequence[Step], caveats: tuple[str, ...], is_whole: bool = True
    ) -> "Comparison":
        by_wheel = any(old.wheel_torques_nm or new.wheel_torques_nm for *_, old, new in steps)
        width = len(_NAMES) if by_wheel else len(Command._fields)
        rows = [
            [*at, *numbers_of(old)[:width], *numbers_of(new)[:width]] for *at, old, new in steps
        ]
        table = np.array(rows).reshape(-1, 2 + 2 * width)
        recorded, replayed = np.hsplit(table[:, 2:], 2)
        return cls(table[:, 0], table[:, 1], recorded, replayed, caveats, is_whole)

    @property
    def differences(self) -> Floats:
        """A command that is not finite equals only another such."""
        lost = ~np.isfinite(self.replayed), ~np.isfinite(self.recorded)
        plain = np.abs(np.where(lost[0], 0, self.replayed) - np.where(lost[1], 0, self.recorded))
        return np.where(lost[0] != lost[1], np.inf, plain)

    def stretches(self, tolerance: float) -> list[Any]:
        """The steps of each stretch in which the commands differ."""
        steps = np.flatnonzero(self.differences.max(axis=1) > tolerance)
        gaps = np.flatnonzero(np.diff(self.times_s[steps]) > _JOINED_S) + 1
        return np.split(steps, gaps) if len(steps) else []

    def summary(self, tolerance: float) -> str:
        def worst(steps: Any) -> str:
            steer, throttle, brake, *torques = self.differences[steps].max(axis=0, initial=0)
            pedals = f"steering {steer:.3g} rad, throttle {throttle:.3g}, brake {brake:.3g}"
            return f"{pedals}, wheel torque {max(torques):.3g} Nm" if torques else pedals

        stretches = self.stretches(tolerance)
        count = sum(map(len, stretches))
        lines = [f"{count} of {len(self.times_s)} commands differ; by at most {worst(slice(None))}"]
        for steps in stretches[:_LISTED]:
            (began, ended), (at, to) = (v[steps[[0, -1]]] for v in (self.times_s, self.progress_m))
            lines.append(f"  {began:.2f}-{ended:.2f} s, {at:.0f}-{to:.0f} m: {worst(steps)}")
        more = len(stretches) - _LISTED
        return "\n".join(lines + [f"  and {more} more stretches"] * (more > 0))

    def rows(self) -> list[dict[str, float]]:
        fields = _NAMES[: self.recorded.shape[1]]
        names = [f"{side}_{name}" for side in ("recorded", "replayed") for name in fields]
        table = np.column_stack([self.times_s, self.progress_m, self.recorded, self.replayed])
        return [dict(zip(["t", "progress", *names], row, strict=True)) for row in table.tolist()]
