"""The scores as result.json holds them. A figure is None where there was nothing to measure."""

from typing import get_args

import msgspec


class DetectorScores(msgspec.Struct, frozen=True):
    recall: float | None = None
    precision: float | None = None
    colour_accuracy: float | None = None
    position_rms_m: float | None = None
    step_ms: float | None = None


class SlamScores(msgspec.Struct, frozen=True):
    pose_rms_m: float | None = None
    map_rms_m: float | None = None
    map_rms_aligned_m: float | None = None
    missing_cones: float | None = None
    false_cones: float | None = None
    step_ms: float | None = None


class PlannerScores(msgspec.Struct, frozen=True):
    off_lane_share: float | None = None
    step_ms: float | None = None


class TrackerScores(msgspec.Struct, frozen=True):
    cross_track_rms_m: float | None = None
    step_ms: float | None = None


class Scores(msgspec.Struct, frozen=True):
    detector: DetectorScores | None = None
    slam: SlamScores | None = None
    planner: PlannerScores | None = None
    tracker: TrackerScores | None = None

    def by_stage(self) -> dict[str, dict[str, float]]:
        """The figures that were measured, of the stages that have any."""
        stages = {
            stage: {name: value for name, value in (figures or {}).items() if value is not None}
            for stage, figures in msgspec.to_builtins(self).items()
        }
        return {stage: figures for stage, figures in stages.items() if figures}

    def by_name(self) -> dict[str, float]:
        """The same, under names such as `slam.pose_rms_m`."""
        return {
            f"{stage}.{name}": value
            for stage, figures in self.by_stage().items()
            for name, value in figures.items()
        }


SCORE_NAMES = tuple(
    f"{stage.name}.{name}"
    for stage in msgspec.structs.fields(Scores)
    for name in get_args(stage.type)[0].__struct_fields__
)
