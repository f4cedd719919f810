"""The speed of the working tree against that of a commit, side by side in one run.

python benchmarks/compare.py COMMIT [ROW ...] [--turns N]

COMMIT may also be the path of a checkout. Each row runs in a process for each side, and the two
take turns, so that both meet the same load on the machine. Both use this environment's libraries
and messages. The rows use only documented names, so that they run on any commit that has them.
"""

import argparse
import itertools
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parents[1]
SWEPT_RACES, PROGRAM_RACES, RAYS = 40, 4, 19
OUTSIDE = "controller:=none", "lockstep:=true"

# A row warms up, and then gives its figures, by unit, once for each turn.
Turns = Iterator[dict[str, float]]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float  # with its child processes
    peak_mb: float  # of the largest process


def fsai(*arguments: object, **variables: str) -> Cost:
    """Runs the command in this side's scratch folder."""
    command, began = [sys.executable, "-m", "fsai_sim", *map(str, arguments)], time.perf_counter()
    with Path("log").open("w") as log:
        process = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
        _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command[2:])} failed:\n{Path('log').read_text()[-2000:]}")
    return Cost(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def timed_run(*arguments: object) -> dict[str, float]:
    """Of a command that writes the run folder `run`. Its rate leaves out the start and the exit."""
    cost, result = fsai(*arguments), json.loads(Path("run/result.json").read_text())
    return {"x real time": result["sim_s"] / result["wall_s"], "MB at peak": cost.peak_mb}


def race(*options: str) -> Turns:
    command = "race", "--out", "run", "--force", *options
    fsai(*command, "--track", "acceleration")
    for seed in itertools.count():
        yield timed_run(*command, "--seed", seed)


def city(cars: int, seconds: int) -> Turns:
    command = "city", "--out", "run", "--force"
    fsai(*command, "--seconds", 1)
    for seed in itertools.count():
        yield timed_run(*command, "--cars", cars, "--seconds", seconds, "--seed", seed)


def graph(*arguments: str, example: str | None = None) -> Turns:
    """`example` is an outside node, started anew for each race."""
    command = "launch", "speed:=max", "out:=run", "force:=true", "rviz:=false"
    fsai(*command, "track:=acceleration")
    while True:
        with ExitStack() as running:
            if example:
                program = [sys.executable, checkout_under_test() / "examples" / example]
                node = running.enter_context(subprocess.Popen(program, stderr=subprocess.DEVNULL))
                running.callback(node.terminate)
            figures = timed_run(*command, *arguments)
        yield figures


def sweep() -> Turns:
    names = itertools.count()

    def run(races: int) -> Cost:
        Path("laps.yaml").write_text(f"grid: {{track: competition, seed: 1..{races}}}")
        return fsai("sweep", "laps.yaml", "--jobs", 1, "--out", f"sweep{next(names)}")

    run(1)
    while True:
        one, all_of_them = run(1), run(SWEPT_RACES)
        yield {
            "races/CPU s": SWEPT_RACES / all_of_them.cpu_s,
            "the same, once started": (SWEPT_RACES - 1) / (all_of_them.cpu_s - one.cpu_s),
            "MB at peak": all_of_them.peak_mb,
        }


def program() -> Turns:
    """One-lap races of the example node, on every core."""
    example = checkout_under_test() / "examples/ackermann_node.py"
    base = {"program": shlex.join([sys.executable, str(example)]), "mission": "autocross"}
    plan = {"base": base, "grid": {"seed": f"1..{PROGRAM_RACES}"}}
    Path("program.yaml").write_text(json.dumps(plan))
    fsai("race", "--track", "acceleration")
    for turn in itertools.count():
        cost = fsai("sweep", "program.yaml", "--out", f"program{turn}")
        yield {"races/minute": 60 * PROGRAM_RACES / cost.wall_s}


def first_run() -> Turns:
    """The wait for kernels is a race from an empty cache, less its repeat."""
    while True:
        figures = {}
        with tempfile.TemporaryDirectory() as cache:
            for name, controller in ("first race", "lookahead"), ("then mpc", "mpc"):
                command = "race", "--controller", controller, "--track", "acceleration"
                first, repeat = (fsai(*command, NUMBA_CACHE_DIR=cache) for _ in range(2))
                figures[f"s, {name}"] = first.wall_s - repeat.wall_s
                figures[f"CPU s, {name}"] = first.cpu_s - repeat.cpu_s
        yield figures


def environment(name: str, policy: str, cars: int, steps: int) -> Turns:
    """On one core. A twin is driven by the shipped policy, and only the replay of that is timed."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    import gymnasium
    import onnxruntime

    import fsai_sim.learning  # noqa: F401  registers the environments

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    path = checkout_under_test() / "config/policies" / f"{policy}.onnx"
    network = onnxruntime.InferenceSession(path, options)
    make = gymnasium.make if cars == 1 else partial(gymnasium.make_vec, num_envs=cars)
    twin, timed = make(name), make(name)

    def step(env: Any, actions: Any) -> Any:
        if cars > 1:
            return env.step(actions)[0]
        seen, _, terminated, truncated, _ = env.step(actions[0])
        return env.reset()[0] if terminated or truncated else seen

    seen, _ = twin.reset(seed=0)
    timed.reset(seed=0)
    for turn in itertools.count():
        driven = []
        for _ in range(steps if turn else 80):  # the first brings the cars up to speed
            driven.append(network.run(["action"], {"observation": seen.reshape(cars, -1)})[0])
            seen = step(twin, driven[-1])
        began = time.process_time()
        for actions in driven:
            step(timed, actions)
        if turn:
            yield {"steps/s": cars * steps / (time.process_time() - began)}


def simulation() -> Turns:
    """A lap's commands are replayed, so that the driver's time is left out."""
    from fsai_sim.controllers import Driver
    from fsai_sim.race.config import load_config
    from fsai_sim.race.entry import prepare_race
    from fsai_sim.sim import Simulation

    rays = {"angles_deg": [180 * ray / (RAYS - 1) - 90 for ray in range(RAYS)]}
    setup = prepare_race(load_config(overrides=[{"sensors": {"rays": rays}}]))
    sim, driver, commands = Simulation(setup), Driver("lookahead"), []
    driver.reset(sim.briefing)
    while not sim.is_over:
        commands.append(driver.step(sim.observation))
        sim.step(commands[-1])
    while True:
        sim, began = Simulation(setup), time.process_time()
        for command in commands:
            sim.step(command)
            assert len(sim.observation.rays.ranges) == RAYS
        seconds = time.process_time() - began
        assert sim.result.status == "finished"
        yield {"x real time": len(commands) * sim.briefing.period_s / seconds}


def f1tenth() -> Turns:
    """Its `Simulator`, without the Gym wrapper: one car, at 100 Hz, round a ring road."""
    os.environ["PYGLET_SHADOW_WINDOW"] = "0"  # it would need a display
    import numpy as np
    from f110_gym.envs import F110Env
    from f110_gym.envs.base_classes import RaceCar
    from PIL import Image

    radius_m, half_m, cell_m, steps = 15.0, 20.0, 0.05, 2000
    along = np.arange(-half_m, half_m, cell_m)
    is_road = abs(np.hypot(along, along[:, None]) - radius_m) < 1.75
    Image.fromarray(is_road.astype(np.uint8) * 255).save("ring.png")
    Path("ring.yaml").write_text(f"{{resolution: {cell_m}, origin: [{-half_m}, {-half_m}, 0]}}")
    sim = F110Env(map="ring", num_agents=1).sim
    RaceCar.scan_simulator = None  # all cars share one, which the next car makes
    RaceCar(sim.params, 0, num_beams=RAYS).set_map("ring.yaml", ".png")
    start_pose, driven, ranges = np.array([[radius_m, 0.0, math.pi / 2]]), [], np.zeros(RAYS)
    sim.reset(start_pose)
    for _ in range(steps):  # it steers towards the longer of two beams, at 3 m/s
        driven.append(np.array([[0.1 * (ranges[-7] - ranges[6]), 3.0]]))
        seen = sim.step(driven[-1])
        ranges = seen["scans"][0]
        assert (len(ranges), seen["collisions"][0]) == (RAYS, 0)
    while True:
        sim.reset(start_pose)
        began = time.process_time()
        for command in driven:
            sim.step(command)
        yield {"x real time": steps * sim.time_step / (time.process_time() - began)}


class Row(NamedTuple):
    measure: Callable[[], Turns]
    turns: int
    rival: Callable[[], Turns] | None = None  # takes the commit's place


ROWS = {
    "lookahead": Row(race, 5),
    "fuzzy": Row(partial(race, "--controller", "fuzzy"), 5),
    "mpc": Row(partial(race, "--controller", "mpc"), 3),
    "lidar": Row(partial(race, "--detector", "lidar"), 3),
    "v1_4096_cars": Row(partial(environment, "FsaiRace-v1", "race_day", 4096, 10), 7),
    "v0_one_car": Row(partial(environment, "FsaiRace-v0", "race", 1, 3000), 7),
    "v1_one_car": Row(partial(environment, "FsaiRace-v1", "race_day", 1, 3000), 7),
    "sweep": Row(sweep, 1),
    "program": Row(program, 1),
    "simulation": Row(simulation, 7, rival=f1tenth),
    "v0_8192_cars": Row(partial(environment, "FsaiRace-v0", "race", 8192, 20), 7),
    "graph": Row(graph, 3),
    "recording": Row(partial(graph, "record:=true"), 3),
    "outside_node": Row(partial(graph, *OUTSIDE, example="ackermann_node.py"), 2),
    "city": Row(partial(city, 200, 100), 3),
    "first_run": Row(first_run, 1),
}


def checkout_under_test() -> Path:
    return Path(os.environ["PYTHONPATH"].partition(os.pathsep)[0])


def serve(name: str, side: str) -> None:
    """Takes one turn for each line of input."""
    row, answers = ROWS[name], os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints is no answer
    turns = (row.rival if row.rival and side == "theirs" else row.measure)()
    for _ in sys.stdin:
        print(json.dumps(next(turns)), file=answers, flush=True)


def start(checkout: Path, name: str, side: str, folder: str) -> "subprocess.Popen[str]":
    path = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
    return subprocess.Popen(
        [sys.executable, Path(__file__).resolve(), "--serve", name, side],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def compare(checkout: Path, name: str, turns: int) -> bool:
    """Prints the row's figures. False if a side failed, which then has said why."""
    with (
        tempfile.TemporaryDirectory() as our_folder,
        tempfile.TemporaryDirectory() as their_folder,
        start(HERE, name, "ours", our_folder) as ours,
        start(checkout, name, "theirs", their_folder) as theirs,
    ):
        taken: dict[Any, list[dict[str, float]]] = {ours: [], theirs: []}
        for turn in range(turns):
            for side in (ours, theirs) if turn % 2 else (theirs, ours):
                print(file=side.stdin, flush=True)
                if not (answer := side.stdout.readline()):
                    print(f"{name:14}failed {'here' if side is ours else 'on the other side'}")
                    return False
                taken[side].append(json.loads(answer))
    for unit in taken[ours][0]:
        here, there = ([figures[unit] for figures in taken[side]] for side in (ours, theirs))
        ratios = [one / other for one, other in zip(here, there, strict=True)]
        old, new, ratio = map(statistics.median, (there, here, ratios))
        label = f"{unit} (f1tenth_gym)" if ROWS[name].rival else unit
        spread = f"  {min(ratios):.2f} to {max(ratios):.2f}" * (turns > 1)
        print(f"{name:14}{label:26}{old:13,.1f}{new:13,.1f}{ratio:8.2f}{spread}", flush=True)
    return True


def check_out(commit: str) -> Path:
    """It stays in .build, so that its kernels are compiled only once."""
    if Path(commit, "fsai_sim").is_dir():
        return Path(commit).resolve()
    git = "git", "-C", HERE
    lookup = *git, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}"
    if not (full := subprocess.run(lookup, stdout=subprocess.PIPE, text=True).stdout.strip()):
        raise ValueError(f"{commit} is neither a commit nor a checkout")
    if not (folder := HERE / ".build/checkouts" / full).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        unpacked = tempfile.mkdtemp(dir=folder.parent)
        archive = subprocess.check_output([*git, "archive", full])
        subprocess.run(["tar", "-x", "-C", unpacked], input=archive, check=True)
        Path(unpacked).rename(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("commit", help="or the path of a checkout")
    parser.add_argument("rows", nargs="*", help=f"all by default: {', '.join(ROWS)}")
    parser.add_argument("--turns", type=int, help="for every row, in place of its own number")
    given = parser.parse_intermixed_args()
    for name in set(given.rows) - ROWS.keys():
        parser.error(f"unknown row {name}; choose from {', '.join(ROWS)}")
    if given.turns is not None and given.turns < 1:
        parser.error("--turns must be at least 1")
    try:
        checkout = check_out(given.commit)
    except ValueError as error:
        parser.error(str(error))
    print(f"{'medians':40}{given.commit[-12:]:>13}{'this tree':>13}{'ratio':>8}  range", flush=True)
    passed = True
    for name in given.rows or ROWS:
        if ROWS[name].rival and not find_spec("f110_gym"):
            print(f"{name:14}not measured: f110_gym cannot be imported", flush=True)
        else:
            passed &= compare(checkout, name, given.turns or ROWS[name].turns)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    serve(*sys.argv[2:]) if sys.argv[1:2] == ["--serve"] else main()
