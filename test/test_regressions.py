"""Races that a bundled driver once failed, as `fsai falsify` shrank them.

Each file of regressions/ is a race's configuration, named GROUP_WHAT.yaml. The race must be clean.
If the name ends in `_stops`, the car cannot go on, and must stop without touching anything.
"""

from itertools import groupby

import pytest

from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race
from helpers import ROOT

QUICK_IN_A_GROUP = 2  # the first by name; the rest are slow


def races():
    files = sorted((ROOT / "test" / "regressions").glob("*.yaml"))
    for _, group in groupby(files, lambda file: file.stem.split("_")[0]):
        for number, file in enumerate(group):
            marks = [pytest.mark.slow] * (number >= QUICK_IN_A_GROUP)
            yield pytest.param(file, id=file.stem, marks=marks)


@pytest.mark.parametrize("file", list(races()))
def test_a_race_that_once_failed(file):
    result = run_race(prepare_race(load_config(file)))
    if file.stem.endswith("_stops"):
        reason = "stuck" if file.stem.startswith("fuzzy") else "no_lane"  # it cannot give up
        assert (result.reason, result.cones_hit, result.off_course) == (reason, 0, 0)
    else:
        assert result.is_clean, result.explanation or result.clearance
