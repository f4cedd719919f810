"""A race at a terminal: its progress, its result, and the next command to try."""

from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.settings.carry_over import DEFAULT_CONTROLLER
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.results.result import Result, lap_clock_s
from fsai_sim.support.terminal_text import suggest
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State


def progress_text(car: CarState, status: RaceStatus, laps: int) -> str:
    if status.phase is Phase.WAITING:
        awaited = "its mission" if car.vcu_state is State.OFF else "the start"
        return f"the car is {car.vcu_state.name}, waiting for {awaited}"
    stage = f"lap {max(status.lap, 1)}/{laps}" if status.phase is Phase.RACING else "stopping"
    hit = len(status.hit_cones)
    return f"{stage} {lap_clock_s(status):6.1f} s {car.vx:5.1f} m/s  cones hit {hit}"


def print_result(result: Result, folder: RunFolder, in_graph: bool) -> None:
    print(f"{result.summary()}\n  saved in {folder.path}", flush=True)
    path = str(folder.path)
    steps = [("see the report", ["report", path])]
    if folder.bag.is_dir():
        steps.append(("watch it again", ["launch", "replay", f"bag:={path}"]))
    elif not (in_graph or result.config.get("handovers")):
        steps.append(("watch it live", ["launch", f"config:={folder.config}"]))
    if result.controller == DEFAULT_CONTROLLER and result.total_s is not None:
        given = {key: result.config[key] for key in ("track", "mission", "seed")}
        settings = {key: value for key, value in given.items() if value} | {"controller": "mpc"}
        words = [f"{k}:={v}" if in_graph else f"--{k}={v}" for k, v in settings.items()]
        steps.append(("a faster driver", ["launch" if in_graph else "race", *words]))
    suggest(*steps)
