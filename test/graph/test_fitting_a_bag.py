"""What `actual.*` hid from the stack comes back from the race's bag."""

import pytest
from driven_logs import relative_errors

from fsai_sim.analysis.fitting.fit import fit_vehicle
from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.vehicle.parameters import load_vehicle


@pytest.mark.slow
def test_the_actual_car_comes_back_from_its_bag(ros, oval):
    hidden = {"tyre": {"B": 10, "D": 0.7}, "steering": {"gain": 0.9, "lag_s": 0.08}}
    arguments = {
        f"actual__{section}__{key}": value
        for section, values in hidden.items()
        for key, value in values.items()
    }
    graph = ros.launch(track=oval, speed="max", record=True, **arguments)
    assert graph.wait() == 0
    fit = fit_vehicle(read_log(graph.folder / "bag"), load_vehicle())
    assert max(map(abs, relative_errors(fit, load_vehicle(**hidden)).values())) < 0.05
