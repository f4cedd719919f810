"""`fsai track`"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.errors import InputError, prefix_errors, unknown_name

if TYPE_CHECKING:
    from fsai_sim.race.config import RunConfig
    from fsai_sim.track.model import Track

app = typer.Typer(help="Generate, check, convert and draw tracks.")

Source = Annotated[str, typer.Argument(metavar="TRACK", help=options.TRACK_HELP)]
Out = Annotated[
    Path | None, typer.Option("--out", "-o", help="The file to write.", show_default="print it")
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format", "--to", help="eufs, fsds or pacsim.", show_default="pacsim for .yaml, else eufs"
    ),
]


@app.command()
def generate(
    kind: Annotated[str, typer.Argument(help="random or competition.")] = "random",
    out: Out = None,
    file_format: Format = None,
    seed: options.Seed = None,
    vehicle: options.Vehicle = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: options.Force = False,
) -> None:
    """Generate a circuit that keeps the rules."""
    from fsai_sim.track.sources import is_generated

    if not is_generated(kind):
        raise unknown_name("generator", kind, ["random", "competition"])
    settings = options.configure(config, assignments, track=kind, seed=seed, vehicle=vehicle)
    _write(_load(settings), out, file_format, force)


@app.command()
def info(
    source: Source,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    seed: options.Seed = None,
    vehicle: options.Vehicle = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
) -> None:
    """Describe a track, the rules that it breaks, and corners that the car cannot clear."""
    from fsai_sim.track.rules import broken_rules, place

    settings = options.configure(config, assignments, track=source, seed=seed, vehicle=vehicle)
    track = _load(settings)
    counts, lane = track.cones.counts(), track.lane
    warnings = [*track.warnings, *broken_rules(track, settings.track_rules)]
    if as_json:
        facts = {
            "event": track.event,
            "cones": counts,
            "closed": lane.closed,
            "length_m": round(track.length_m, 2),
            "min_width_m": round(float(lane.widths_m.min()), 3),
            "start": [round(value, 4) for value in track.start],
            "timing_lines": [line.round(4).tolist() for line in track.timing_lines()],
            "warnings": warnings,
        }
        print(json.dumps(facts, indent=2))
        return
    print(f"{track.name}: {track.event}, {'closed' if lane.closed else 'open'}")
    print(f"  length  {track.length_m:.1f} m")
    print(f"  width   {lane.widths_m.min():.2f} m at the narrowest")
    print(f"  cones   {', '.join(f'{count} {name}' for name, count in counts.items() if count)}")
    print(
        f"  start   ({track.start.x:.2f}, {track.start.y:.2f}), heading {track.start.yaw:.2f} rad"
    )
    for name, line in zip(("line", "finish"), track.timing_lines(), strict=False):
        (x, y), (left, right) = line.mean(axis=0), map(place, line)
        print(f"  {name:8}({x:.2f}, {y:.2f}), from {left} to {right}")
    for warning in warnings:
        print(f"  warning: {warning}")


@app.command()
def convert(
    source: Source,
    destination: Annotated[
        Path | None, typer.Argument(metavar="[OUT]", help="The same as --out.")
    ] = None,
    out: Out = None,
    file_format: Format = None,
    vehicle: options.Vehicle = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: options.Force = False,
) -> None:
    """Write a track for EUFS, FSDS or PacSim."""
    if destination and out:
        raise InputError("give the file to write once: as OUT or as --out")
    track = _load(options.configure(config, assignments, track=source, vehicle=vehicle))
    options.print_warnings(track)
    _write(track, destination or out, file_format, force)


@app.command()
def plot(
    source: Source,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="PNG, SVG or PDF.", show_default="NAME.png")
    ] = None,
    seed: options.Seed = None,
    vehicle: options.Vehicle = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: options.Force = False,
) -> None:
    """Draw a track."""
    from fsai_sim.track.plot import draw_track

    track = _load(options.configure(config, assignments, track=source, seed=seed, vehicle=vehicle))
    options.print_warnings(track)
    options.save_figure(
        draw_track(track), out or Path(f"{track.name.replace(':', '-')}.png"), force
    )


@app.command()
def raceline(
    source: Source,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="CSV.", show_default="NAME.raceline.csv")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option("--plot", help="PNG, SVG or PDF.", show_default="OUT, as PNG")
    ] = None,
    seed: options.Seed = None,
    vehicle: options.Vehicle = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: options.Force = False,
) -> None:
    """Write and draw the line that mpc would race, with its speeds."""
    from fsai_sim.controllers.mpc.controller import MpcController
    from fsai_sim.stack.planning.line_plot import draw_line, line_csv
    from fsai_sim.stack.planning.racing_line import line_for
    from fsai_sim.support.files import write_whole

    settings = options.configure(config, assignments, track=source, seed=seed, vehicle=vehicle)
    track, tuning = (
        _load(settings),
        MpcController.complete_tuning(settings.tuning, settings.sensors),
    )
    options.print_warnings(track)
    out = out or Path(f"{track.name.replace(':', '-')}.raceline.csv")
    with prefix_errors(out):
        options.claim_file(out, force)
    line = line_for(track, settings.vehicle, tuning)
    options.save_figure(draw_line(track, line), picture or out.with_suffix(".png"), force)
    with prefix_errors(out):
        write_whole(out, line_csv(line))
    print(f"wrote {out}" + f": a flying lap of {line.seconds:.2f} s" * track.lane.closed)


def _load(settings: "RunConfig") -> "Track":

    return settings.load_track()


def _write(track: "Track", out: Path | None, file_format: str | None, force: bool) -> None:
    from fsai_sim.support.files import write_whole
    from fsai_sim.track.formats.writers import WRITERS, notes_on_writing

    file_format = (
        file_format or ("pacsim" if out and out.suffix.lower() in (".yaml", ".yml") else "eufs")
    ).lower()
    if file_format not in WRITERS:
        raise unknown_name("format", file_format, WRITERS)
    for note in notes_on_writing(track, file_format):
        print(f"warning: {note}", file=sys.stderr)
    text = WRITERS[file_format](track)
    if out is None:
        print(text, end="")
        return
    with prefix_errors(out):
        options.claim_file(out, force)
        write_whole(out, text)
    print(f"wrote {out}")
