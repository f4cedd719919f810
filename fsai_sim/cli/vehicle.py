"""`fsai vehicle`"""

from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.errors import InputError, prefix_errors

app = typer.Typer(help="Fit a vehicle to a log of its driving, or replay one.")

LogPath = Annotated[Path, typer.Argument(help="A CSV file, a bag or a run folder.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        "--topic",
        metavar="CHANNEL=NAME",
        help="Where the log has t, vx, steer, yaw_rate, vy, ay, ax, throttle or brake. "
        "A bag's topics may also be named by role, such as odom=/ekf/odom.",
    ),
]


@app.command()
def fit(
    log: LogPath,
    vehicle: options.Vehicle = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The vehicle. A PNG goes beside it.")
    ] = Path("fitted.yaml"),
    columns: Columns = None,
    force: options.Force = False,
) -> None:
    """Find the tyres, inertia, steering, drive and brakes, given the mass and geometry."""
    from fsai_sim.analysis.fitting import report
    from fsai_sim.analysis.fitting.fit import fit_vehicle
    from fsai_sim.analysis.fitting.plausibility import check_height
    from fsai_sim.analysis.fitting.plot import draw_fit
    from fsai_sim.analysis.fitting.replay import predict
    from fsai_sim.analysis.fitting.start import load_start
    from fsai_sim.analysis.logs.reading import read_log
    from fsai_sim.support.files import set_aside, write_whole
    from fsai_sim.vehicle.parameters import DEFAULT_VEHICLE

    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out}: the name must end in .yaml")
    picture = out.with_suffix(".png")
    start, notes = load_start(vehicle or DEFAULT_VEHICLE)
    driven = read_log(log, columns or ())
    _claim(log, force, out, picture)
    # The starting car stays where it is, so that the same command can be given again.
    is_start = out.resolve() == Path(vehicle or "").resolve()
    with set_aside(None if is_start else out, picture), prefix_errors(log):
        found = fit_vehicle(driven, start)
        yaw_rate = predict(driven, found.vehicle)["yaw_rate"]
        error = report.yaw_error(driven, yaw_rate, start.wheelbase_m)
        if not error.is_worse_than_kinematic:  # which is the plainer finding
            check_height(start, found.vehicle)
    if error.is_worse_than_kinematic:
        print(*driven.notes, *notes, error, report.FAILURE, sep="\n")
        raise typer.Exit(1)
    print(*driven.notes, *notes, *report.table(found), *found.notes, error, sep="\n")
    with prefix_errors(out):
        write_whole(out, report.vehicle_text(found))
    print(f"wrote {out}")
    options.save_figure(draw_fit(driven, found), picture, force)


@app.command()
def predict(
    log: LogPath,
    vehicle: options.Vehicle = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="A CSV file.")] = Path("predicted.csv"),
    columns: Columns = None,
    force: options.Force = False,
) -> None:
    """Replay a log's speed and steering, and write the yaw rate that the vehicle would have."""
    from fsai_sim.analysis.fitting import replay, report
    from fsai_sim.analysis.fitting.fit import check_units
    from fsai_sim.analysis.fitting.log import INPUTS, PEDALS
    from fsai_sim.analysis.logs.reading import read_log
    from fsai_sim.support.files import write_whole
    from fsai_sim.support.spreadsheet import csv_text
    from fsai_sim.vehicle.parameters import DEFAULT_VEHICLE, load_vehicle

    car = load_vehicle(vehicle or DEFAULT_VEHICLE)
    driven = read_log(log, columns or (), INPUTS, ["yaw_rate", *PEDALS])
    _claim(log, force, out)
    if "yaw_rate" in driven.channels:
        with prefix_errors(log):
            check_units(driven, car)
    predicted = replay.predict(driven, car)
    table = {"t": driven.origin + driven.t}
    table |= {name: driven.channels[name].at(driven.t) for name in INPUTS} | predicted
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    text = csv_text([{k: f"{v:.6f}" for k, v in zip(table, row, strict=True)} for row in rows])
    for note in driven.notes:
        print(note)
    if "yaw_rate" in driven.channels:
        print(report.yaw_error(driven, predicted["yaw_rate"], car.wheelbase_m))
    with prefix_errors(out):
        write_whole(out, text)
    print(f"wrote {out}")


def _claim(log: Path, force: bool, *outputs: Path) -> None:
    for path in outputs:
        with prefix_errors(path):
            if path.resolve() in (log.resolve(), log.resolve() / "telemetry.csv"):
                raise InputError("is the log itself; choose another name")
            options.claim_file(path, force)
