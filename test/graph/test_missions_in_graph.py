"""Requests and a model's own rows cross the graph."""

import pytest
from test_lockstep import assert_same_as_in_process

from fsai_sim.sim.results.result import read_result


@pytest.mark.parametrize("mission", ["inspection_a", pytest.param("demo", marks=pytest.mark.slow)])
def test_lockstep_equals_the_loop(ros, mission):
    graph = ros.launch(mission=mission, speed="max", tuning__ramp_rpm_per_s=100)
    assert graph.wait() == 0
    assert_same_as_in_process(graph)
    assert graph.result.steps == read_result(graph.folder / "in_process/result.json").steps


@pytest.mark.parametrize(
    "mission",
    ["inspection_b", *(pytest.param(m, marks=pytest.mark.slow) for m in ("inspection_a", "demo"))],
)
def test_the_bundled_driver_passes_over_can(ros, mission):
    pytest.importorskip("cantools")
    settings = {"can__timeout_s": 1}  # CI can stall
    graph = ros.launch(mission=mission, interface="can", controller="inspection", **settings)
    assert graph.wait() == 0
    assert {step.verdict for step in graph.result.steps} == {"passed"}
