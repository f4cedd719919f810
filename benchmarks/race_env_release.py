"""`FsaiRace-v0` on one core, against a checkout of an earlier release, by CPU time.

python benchmarks/race_env_release.py CHECKOUT

Each runs in its own process, under the same policy, and they take their rounds in turn.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

CARS, WARM_UP, STEPS, ROUNDS = 8192, 80, 20, 15


def serve(policy_file: str) -> None:
    """For each line read, prints steps a second at racing speed, less the policy's own time."""
    from fsai_sim.controllers.policy.interface import RaceInterface
    from fsai_sim.controllers.policy.model import Policy
    from fsai_sim.learning.racing.env import RaceVectorEnv

    policy = Policy(policy_file, "race", RaceInterface)
    leader, env = RaceVectorEnv(CARS, 1), RaceVectorEnv(CARS, 1)
    seen = leader.reset(seed=0)[0]
    env.reset(seed=0)
    for count in (WARM_UP, *[STEPS] * ROUNDS):
        sys.stdin.readline()
        actions = []
        for _ in range(count):
            actions.append(policy(seen)[0])
            seen = leader.step(actions[-1])[0]
        began = time.process_time()
        for action in actions:
            env.step(action)
        print(CARS * count / (time.process_time() - began), flush=True)


def start(checkout: Path, policy: Path) -> "subprocess.Popen[str]":
    command = [sys.executable, str(Path(__file__).resolve()), "--serve", str(policy)]
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    variables, pipe = os.environ | {"PYTHONPATH": path}, subprocess.PIPE
    return subprocess.Popen(
        command, cwd=checkout, env=variables, stdin=pipe, stdout=pipe, text=True
    )


def one_round(server: "subprocess.Popen[str]") -> float:
    assert server.stdout
    print(file=server.stdin, flush=True)
    return float(server.stdout.readline())


def main(release: Path) -> None:
    policy = release / "config/policies/race.onnx"
    with start(Path(__file__).resolve().parents[1], policy) as ours, start(release, policy) as old:
        rounds = [(one_round(ours), one_round(old)) for _ in range(1 + ROUNDS)][1:]
    new, released = (statistics.median(rates) / 1e6 for rates in zip(*rounds, strict=True))
    print(f"{new:.2f} million steps a second, against {released:.2f}; ratio {new / released:.2f}")


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1] == "--serve" else main(Path(sys.argv[1]).resolve())
