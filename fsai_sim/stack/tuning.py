"""One flat `tuning` section, from which each stage takes the keys that its `Tuning` has."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

from fsai_sim.inputs.briefing import Briefing, StageNames
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.stack.registry import OUTSIDE_STAGE, STAGES
from fsai_sim.support.errors import InputError
from fsai_sim.support.plugins import as_bad_input, is_bundled
from fsai_sim.support.settings import Settings, Tree, to_tree, validate, within
from fsai_sim.vehicle.parameters import Vehicle

GripShare = Annotated[float, within(0.1, 1.2)]
_Clearance = Annotated[float, within(0, 1)]
_USUAL_GRIP_MPS2 = 8.5  # a car with more is faster, and strays further before it is corrected
_Tuning = TypeVar("_Tuning", bound=Settings)


class StackTuning(Settings, frozen=True):
    assumed_grip: Annotated[float, within(0.05, 3)] | None = None  # None: the car's tyre.D
    exploring_share: GripShare = 0.72  # for the speeds that the stack adds
    heed_flag: bool = True  # false: stop by its own count of laps
    give_up_s: Annotated[float, within(0, 1e6)] = 3.0  # at rest with no lane in sight
    learn_vehicle: bool = True  # false: `Estimate.vehicle` stays the told car
    ekf_calibrates: bool = True  # false: it takes the detector's mount and stamps to be exact
    recall_last_lap: bool = True  # false: `centre_line` ends at the last cones in sight
    avoid_obstacles: bool = True  # false: it keeps to the planner's path, whatever is on it

    def assume(self, vehicle: Vehicle) -> Vehicle:
        return vehicle.with_grip(self.assumed_grip) if self.assumed_grip else vehicle


class ClearanceTuning(Settings, frozen=True):
    """The racing line and the MPC must agree on it."""

    clearance_m: _Clearance = 0.05
    map_error_m: _Clearance = 0.02  # more clearance, on a map of its own
    wheel_slip_m: _Clearance = 0.06  # and for a car whose wheels spin and lock

    def clearance_for(self, briefing: Briefing, vehicle: Vehicle) -> float:
        slip_m = self.wheel_slip_m * max(vehicle.grip_mps2 / _USUAL_GRIP_MPS2, 1.0) ** 2
        slip_m *= vehicle.model == "four_wheel"
        return self.clearance_m + slip_m + (0 if briefing.known_track else self.map_error_m)


def own_tuning(tuning: Mapping[str, Any], model: type[_Tuning]) -> _Tuning:
    own = {key: value for key, value in tuning.items() if key in model.__struct_fields__}
    return validate(own, model, "tuning")


def stage_classes(names: StageNames) -> Iterator[tuple[str, type[Any]]]:
    """Those that run in Python, each with its kind and name."""
    for kind, name in names._asdict().items():
        if name not in (None, OUTSIDE_STAGE):
            yield f"{kind} {name}", STAGES[kind].find(name)


def declared_tuning(names: StageNames, tuning: Mapping[str, Any]) -> Tree:
    """The keys that these stages declare, with their defaults filled in."""
    models = [getattr(stage, "Tuning", Settings) for _, stage in stage_classes(names)]
    trees = [to_tree(own_tuning(tuning, model)) for model in models]
    return {key: value for tree in trees for key, value in tree.items()}


def complete_stack_tuning(
    names: StageNames, tuning: Mapping[str, Any], sensors: SensorSettings
) -> Tree:
    """A key that no stage declares is refused, unless a team's own stage may want it."""
    complete = declared_tuning(names, tuning) | to_tree(own_tuning(tuning, StackTuning))
    others = {key: value for key, value in tuning.items() if key not in complete}
    stages = dict(stage_classes(names))
    if others and all(map(is_bundled, stages.values())):
        raise InputError(f"tuning: unknown key `{next(iter(others))}`")
    for source, stage in stages.items():
        if hasattr(stage, "complete_tuning"):
            with as_bad_input(f"tuning of {source}"):
                others |= stage.complete_tuning(dict(others), sensors)
    return complete | others
