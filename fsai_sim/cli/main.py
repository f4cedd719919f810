"""The commands, and how their errors reach the user.

Each command imports what it needs when it runs, so that `--help` answers at once.
"""

import io
import logging
import sys
import warnings
from typing import Annotated

import typer

from fsai_sim.cli import (
    analysis,
    can,
    city,
    detect,
    diagnose,
    export,
    falsify,
    fuzzy,
    race,
    replay,
    sweep,
    track,
    train,
    tune,
    vehicle,
)
from fsai_sim.cli.map import map_command
from fsai_sim.support.errors import InputError, in_words
from fsai_sim.support.signals import end_outright_on_ctrl_c
from fsai_sim.support.startup import tune_process

app = typer.Typer(
    help="A Formula Student Driverless simulator and driving stack.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(race.race)
app.command()(city.city)
app.command()(train.train)
app.command()(analysis.report)
app.command()(diagnose.diagnose)
app.command()(export.export)
app.command()(replay.replay)
app.command("map")(map_command)
app.command()(sweep.sweep)
app.command()(tune.tune)
app.command()(falsify.falsify)
app.command()(detect.detect)
app.add_typer(track.app, name="track")
app.add_typer(fuzzy.app, name="fuzzy")
app.add_typer(can.app, name="can")
app.add_typer(vehicle.app, name="vehicle")


@app.command()
def launch(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[race|replay|city|drive] [NAME:=VALUE]...")
    ] = None,
    show_args: Annotated[bool, typer.Option("--show-args", help="List the arguments.")] = False,
) -> None:
    """Run the ROS 2 graph, with the arguments of `ros2 launch fsai_sim race.launch.py`."""
    from fsai_sim.nodes.launching import graph, launcher

    arguments = list(arguments or [])
    chosen = graph.find_launch(
        arguments.pop(0) if arguments and "=" not in arguments[0] else "race"
    )
    if show_args:
        print("\n".join(f"{name:20}{text}" for name, text in chosen.arguments.items()))
        return
    given = {}
    for argument in arguments:
        name, separator, value = argument.partition(":=")
        if not separator:
            raise InputError(f"expected NAME:=VALUE, not {argument!r}")
        given[name] = value
    raise typer.Exit(launcher.launch(chosen, given))


def main() -> None:
    end_outright_on_ctrl_c()
    tune_process()
    logging.basicConfig(format="%(levelname)s: %(message)s")
    # A file's name may be in any script, or in no encoding at all.
    warnings.filterwarnings("ignore", "Glyph .* missing from")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(args=sys.argv[1:] or ["--help"], prog_name="fsai", standalone_mode=False))
    except InputError as error:
        _fail(str(error), 2)
    except typer.TyperException as error:
        _fail(str(InputError(error.format_message())), 2)
    except OSError as error:
        _fail(in_words(error), 1)
    except UnicodeEncodeError as error:
        _fail(in_words(error), 2)


def _fail(message: str, status: int) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
