"""Options that several commands share."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fsai_sim.support.errors import InputError, prefix_errors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fsai_sim.race.config import RunConfig
    from fsai_sim.track.model import Track

TRACK_HELP = "A file, random[:SEED], competition[:SEED], skidpad or acceleration."

Vehicle = Annotated[
    str | None, typer.Option(help="A preset or a YAML file.", show_default="ads_dv")
]
Seed = Annotated[int | None, typer.Option(help="For the track and the noise.", show_default="0")]
Config = Annotated[Path | None, typer.Option(help="A YAML file of overrides.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Override one setting."),
]
Detector = Annotated[str | None, typer.Option(help="simulated, lidar, or module:Class.")]
Slam = Annotated[
    str | None, typer.Option(help="graph, ekf, local_ekf, odometry, truth, or module:Class.")
]
Planner = Annotated[str | None, typer.Option(help="centre_line, racing_line, or module:Class.")]
Tracker = Annotated[str | None, typer.Option(help="pure_pursuit, lookahead, mpc, or module:Class.")]
RaceTrack = Annotated[str | None, typer.Option(help=TRACK_HELP, show_default="random")]
Controller = Annotated[
    str | None, typer.Option(help="A name or module:Class.", show_default="lookahead")
]
Policy = Annotated[str | None, typer.Option(help="Race this ONNX policy.")]
Mission = Annotated[
    str | None,
    typer.Option(
        help="autocross, trackdrive, skidpad, acceleration, inspection_a, inspection_b or demo."
    ),
]
Laps = Annotated[int | None, typer.Option(help="Overrides the mission's count.")]
Sensors = Annotated[
    str | None, typer.Option(help="A preset or a YAML file.", show_default="default")
]
Conditions = Annotated[
    str | None, typer.Option(help="race_day, ideal or a YAML file.", show_default="race_day")
]
Scenario = Annotated[
    str | None, typer.Option(help="What goes wrong: a name, such as rain, or a YAML file.")
]
Map = Annotated[str | None, typer.Option("--map", help="known or perceived.")]
Topics = Annotated[
    list[str] | None,
    typer.Option(
        "--topic",
        metavar="ROLE=TOPIC[:FIELD]",
        help="Name an input, such as cones=/ours:cones[].position or odom=/ekf/odom.",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Overwrite what exists.")]


def layers(assignments: list[str] | None, **flags: object) -> list[dict[str, Any]]:
    """The flags that were given, then each `--set`."""
    from fsai_sim.support.settings import parse_assignments

    given = {name: value for name, value in flags.items() if value is not None}
    return [given, *parse_assignments(assignments or [])]


def configure(file: Path | None, assignments: list[str] | None, **flags: object) -> "RunConfig":
    from fsai_sim.race.config import load_config

    return load_config(file, layers(assignments, **flags))


def print_warnings(track: "Track") -> None:
    for warning in track.warnings:
        print(f"warning: {track.name}: {warning}", file=sys.stderr)


def claim_file(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise InputError("exists already; --force overwrites it")
    path.parent.mkdir(parents=True, exist_ok=True)


def save_figure(figure: "Figure", path: Path, force: bool) -> None:
    from fsai_sim.support.files import write_whole

    with prefix_errors(path):
        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError("the name must end in .png, .svg or .pdf")
        claim_file(path, force)
        figure.savefig(picture := io.BytesIO(), format=path.suffix[1:].lower(), dpi=120)
        write_whole(path, picture.getvalue())
    print(f"wrote {path}")
