"""What `fsai sweep`, `tune` and `falsify` share: their options, and how they stop."""

import importlib.util
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.support.errors import InputError
from fsai_sim.support.signals import end_outright_on_ctrl_c
from fsai_sim.support.startup import core_count

if TYPE_CHECKING:
    from fsai_sim.experiments.tune.folder import SearchFolder

Out = Annotated[Path | None, typer.Option(help="Its folder.", show_default="its own, in runs/")]
Tracks = Annotated[
    Path | None,
    typer.Option(help="The folder of its tracks and any reference.", show_default="the file's"),
]
StartAgain = Annotated[bool, typer.Option("--force", help="Start again, and overwrite.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, max=1024, show_default="all cores")
]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address.")]
Trials = Annotated[int | None, typer.Option(help="In place of the file's budget.")]
Minutes = Annotated[float | None, typer.Option(help="Likewise.")]


def require_optuna(purpose: str) -> None:
    if not importlib.util.find_spec("optuna"):
        raise InputError(f'{purpose} needs Optuna: pip install ".[tune]" in a checkout')


def begin_search(folder: "SearchFolder") -> str:
    """The first words of a search. It says so, if an earlier one was set aside."""
    if folder.earlier:
        print(f"fsai_sim has changed: racing the trials again; their files are in {folder.earlier}")
    begun = f"going on from {len(folder.trials)} trials" if folder.trials else "searching"
    return f"{begun} in {folder.path}"


def workers(jobs: int | None, scheduler: str | None) -> int | str:
    if scheduler and not importlib.util.find_spec("distributed"):
        raise InputError('--scheduler needs Dask: pip install ".[cluster]" in a checkout')
    return scheduler or jobs or core_count()


@contextmanager
def stoppable(done: Callable[[], str]) -> Iterator[None]:
    """Ctrl-C or SIGTERM ends the command, which says how much is `done`."""
    # The kernels run in other processes, so here an exception is safe.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        print(f"stopped after {done()}; the same command goes on")
        raise typer.Exit(1) from None
    finally:
        end_outright_on_ctrl_c()
