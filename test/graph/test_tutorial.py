"""docs/tutorial.md, as a reader types it."""

import re
import shlex

from fsai_sim.sim.results.result import read_result
from helpers import ROOT, is_clean

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
UNWATCHED = "speed:=max", "rviz:=false"


def test_every_command_works_and_the_planner_is_clean_but_slower(ros):
    (planner,) = (code for language, code in BLOCKS if language == "python")
    (ros.folder / "ours.py").write_text(planner)
    lines = [line for language, code in BLOCKS if language == "bash" for line in code.splitlines()]
    for number, (program, *arguments) in enumerate(map(shlex.split, lines)):
        assert program == "./run"
        arguments += UNWATCHED * (arguments[0] == "launch")
        assert ros.start(f"step{number}", "-m", "fsai_sim", *arguments).wait() == 0

    results = [read_result(file) for file in ros.folder.glob("runs/*/result.json")]
    assert len(results) == 5
    assert all(map(is_clean, results))
    mpc, ours = (read_result(ros.folder / f"runs/{name}/result.json") for name in ("mpc", "ours"))
    assert mpc.total_s < ours.total_s
    assert (ros.folder / "compare.html").stat().st_size > 10_000
