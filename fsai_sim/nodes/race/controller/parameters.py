"""A controller node's parameters, laid over the race's settings."""

from functools import reduce

from fsai_sim.controllers.registry import OUTSIDE
from fsai_sim.nodes.runtime.process import CONTROLLER_EXECUTABLES
from fsai_sim.race.config import RunConfig
from fsai_sim.race.settings.carry_over import carry_over
from fsai_sim.race.settings.controller_settings import settle_controller
from fsai_sim.stack.registry import SIMULATED, STAGES
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.settings import Tree, merge, nest, to_tree, validate

_PARAMETERS = "controller", *STAGES, "map", "policy", "tuning.KEY"


def with_parameters(race: RunConfig, executable: str, parameters: Tree) -> RunConfig:
    named = {node: name for name, node in CONTROLLER_EXECUTABLES.items()}.get(executable)
    given = {"controller": named or race.controller, **parameters}
    if (name := given["controller"]) in OUTSIDE:
        raise InputError("say which controller to run: --ros-args -p controller:=NAME")
    if "policy" in given:
        given["tuning.policy"] = given.pop("policy")
    for key in given:
        if key not in _PARAMETERS and not key.startswith("tuning."):
            raise unknown_name("parameter", key, _PARAMETERS)
    layer = reduce(merge, (nest(*item) for item in given.items()), Tree())
    tree = to_tree(race)
    tree = merge(carry_over(tree, layer), layer) | {k: tree[k] for k in ("sensors", "graph")}
    settled = settle_controller(validate(tree, RunConfig))
    if settled.sensors != race.sensors:
        raise InputError(f"{name} needs other sensors: launch the race with controller:={name}")
    for kind in settled.outside_stages + ["detector"] * ("detector" in given):
        if getattr(settled, kind) != (getattr(race, kind) or SIMULATED):
            raise InputError(f"{kind}: launch the race with {kind}:={getattr(settled, kind)}")
    return settled
