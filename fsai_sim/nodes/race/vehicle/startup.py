"""Holds the first tick until every node of the launch can hear it."""

import time

from fsai_sim.nodes.race.true_state import StateOutput
from fsai_sim.nodes.race.vehicle.controller_watch import ControllerWatch
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.support.compile_locks import has_timed_out
from fsai_sim.support.errors import InputError

_STARTUP_S = 180.0


def await_other_nodes(
    node: SimNode, state_out: StateOutput, controller: ControllerWatch, config: RunConfig
) -> None:
    wanted = {"perception", "referee"}
    wanted.update(["recorder"] * config.graph.record, ["renderer"] * bool(config.rendered_apart))
    began = time.monotonic()
    while True:
        node.spin_once(0.0)
        listeners, reached = state_out.listeners()
        missing = wanted - listeners
        if controller.is_absent():
            missing.add("the controller")
        if not missing and reached:
            return
        if missing and has_timed_out(time.monotonic() - began, _STARTUP_S):
            raise InputError(f"{', '.join(sorted(missing))} did not start in {_STARTUP_S:.0f} s")
        node.spin_once(0.02)
