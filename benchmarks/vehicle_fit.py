"""How well a fit predicts the half of a real log that it did not see, and finds hidden values.

`--cars FIRST COUNT` measures instead whether the stated errors hold, over seeded random cars.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "test"))

from driven_logs import (
    AV21,
    HIDDEN,
    PUTNAM_PARK,
    TEXTBOOK,
    TEXTBOOK_START,
    halves,
    relative_errors,
    simulate,
    textbook_log,
    true_values,
    write_csv,
)
from random_cars import fit_of, misses, race_log

from fsai_sim.analysis.fitting.fit import Fit, fit_vehicle
from fsai_sim.analysis.fitting.log import Log
from fsai_sim.analysis.fitting.replay import predict
from fsai_sim.analysis.fitting.report import table, yaw_error
from fsai_sim.analysis.fitting.start import load_start
from fsai_sim.analysis.logs.reading import read_log
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.parameters import Vehicle, load_vehicle


def timed_fit(log: Log, start: Vehicle) -> tuple[Fit, str]:
    predict(log, start)  # compiles
    began = time.process_time()
    fit = fit_vehicle(log, start)
    spent = time.process_time() - began
    return fit, f"{spent:.1f} s of CPU for {log.t[-1]:.0f} s of log"


def real(folder: Path, model: str) -> None:
    (folder / "av21.yaml").write_text(f"{AV21}model: {model}\n")
    start, _ = load_start(str(folder / "av21.yaml"))
    logs = [read_log(half) for half in halves(PUTNAM_PARK, folder)]
    for name, seen, unseen in (("first", *logs), ("second", *logs[::-1])):
        fit, cost = timed_fit(seen, start)
        error = yaw_error(unseen, predict(unseen, fit.vehicle)["yaw_rate"], start.wheelbase_m)
        print(f"Putnam Park, {model}, fitted on the {name} half in {cost}\n  {error}")
        if "-v" in sys.argv:
            print(*table(fit), *fit.notes, sep="\n")


def hidden(folder: Path, model: str) -> None:
    actual = load_vehicle(model=model, **HIDDEN)
    driven = simulate(actual, 60)
    for names in (list(driven), ["t", "vx", "steer", "yaw_rate"]):
        log = read_log(write_csv(folder / "log.csv", {name: driven[name] for name in names}))
        fit, cost = timed_fit(log, load_vehicle(model=model, downforce_kg_per_m=2))
        errors = relative_errors(fit, actual)
        print(f"simulated, {model}, {len(names)} columns, in {cost}")
        for status in dict.fromkeys(each.status for each in fit.estimates):
            keys = [each.key for each in fit.estimates if each.status == status]
            print(f"  {status}: " + ", ".join(f"{key} {errors[key]:+.1%}" for key in keys))
        if "-v" in sys.argv:
            print(*table(fit), *fit.notes, sep="\n")


def textbook(folder: Path) -> None:
    log = read_log(write_csv(folder / "log.csv", textbook_log(60)))
    fit, cost = timed_fit(log, load_vehicle(**TEXTBOOK_START))
    found = true_values(fit.vehicle)
    print(f"another model, 4 columns, in {cost}")
    print("  " + ", ".join(f"{key} {found[key] / true - 1:+.1%}" for key, true in TEXTBOOK.items()))


def stated_errors(folder: Path, seeds: range) -> None:
    found, rows, lost = [], 0, 0
    for seed in seeds:
        log = race_log(seed, folder / str(seed))
        try:
            fit = fit_of(seed, log)
        except InputError as refusal:
            lost += 1
            print(f"car {seed} is refused: {refusal}")
            continue
        driven = read_log(log)
        error = yaw_error(driven, predict(driven, fit.vehicle)["yaw_rate"], fit.vehicle.wheelbase_m)
        own = misses(seed, fit)
        found, rows, lost = (
            found + own,
            rows + len(fit.estimates),
            lost + error.is_worse_than_kinematic,
        )
        sure = [each for each in own if each.status == "determined"]
        outside = [f"{each.key} {each.share:.1%}" for each in sure if not each.is_within]
        ratio = error.model / error.kinematic
        print(
            f"car {seed}: ratio {ratio:.2f}, {len(sure)} determined", *outside, sep="; ", flush=True
        )
    print(f"{len(seeds)} cars, {lost} refused or failed; {rows} values in their reports")
    for status in ("determined", "rough"):
        own = [each for each in found if each.status == status]
        within, worst = sum(each.is_within for each in own), max(own, key=lambda each: each.share)
        print(f"{status}: {len(own)}, {within / len(own):.1%} within their stated error")
        print(f"  worst {worst.key} {worst.share:.1%}; {dict(Counter(each.key for each in own))}")


def main(folder: Path) -> None:
    if "--cars" in sys.argv:
        first, count = map(int, sys.argv[-2:])
        stated_errors(folder, range(first, first + count))
        return
    textbook(folder)
    for model in ("single_track", "four_wheel"):
        hidden(folder, model)
        if PUTNAM_PARK.is_file():
            real(folder, model)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
