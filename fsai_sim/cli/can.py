"""`fsai can`"""

from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options

app = typer.Typer(help="Reach the simulated car's CAN bus.")


@app.command("exec", context_settings={"allow_interspersed_args": False})
def execute(
    command: Annotated[list[str], typer.Argument(metavar="-- PROGRAM [ARGUMENT]...")],
    channel: Annotated[
        str | None, typer.Option(help="The simulator's can.channel.", show_default="vcan0")
    ] = None,
) -> None:
    """Run a program with its SocketCAN sockets on the simulator's bus: no vcan, no root."""
    import msgspec

    from fsai_sim.support.errors import InputError
    from fsai_sim.vehicle.can import settings, shim

    try:
        name = settings.DEFAULT_CHANNEL if channel is None else channel
        msgspec.convert(name, settings.Channel)
    except ValueError:
        raise InputError(f"--channel: {channel!r} is not an interface name like vcan0") from None
    shim.execute(command, name)


@app.command()
def dbc(
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Copy it to this file.")] = None,
    force: options.Force = False,
) -> None:
    """Print the path of the DBC file that describes the bus."""
    from fsai_sim.support.errors import InputError, prefix_errors
    from fsai_sim.support.files import write_whole
    from fsai_sim.vehicle import can

    source = Path(can.__file__).with_name("ads_dv.dbc")
    if out:
        with prefix_errors(out):
            if out.exists() and not force:
                raise InputError("exists; --force replaces it")
            write_whole(out, source.read_bytes())
    print(out or source)
