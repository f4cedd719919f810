"""`fsai export`"""

from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.cli.analysis import BagPath, Namespace
from fsai_sim.support.errors import InputError, prefix_errors, writing_to


def export(
    bag: BagPath,
    out: Annotated[Path, typer.Option("--out", "-o", help="A folder.")] = Path("csv"),
    topics: Annotated[
        list[str] | None,
        typer.Option("--topic", help="Repeat it.", show_default="all but viz/*"),
    ] = None,
    namespace: Namespace = None,
    force: options.Force = False,
) -> None:
    """Write a bag as CSV, PNG and PCD files, with labels where it holds the truth."""
    from fsai_sim.analysis.bags.bag import Bag
    from fsai_sim.analysis.export.bag_export import export_bag
    from fsai_sim.analysis.export.folder import MANIFEST

    source = Bag(bag, namespace)
    with prefix_errors(out):
        if not force and out.exists() and any(each.name != MANIFEST for each in out.iterdir()):
            raise InputError("is not empty; choose another folder, or overwrite with --force")
        out.mkdir(parents=True, exist_ok=True)
    full = ["/" + topic.strip("/") for topic in topics or ()]
    names = [topic.removeprefix(source.namespace).lstrip("/") for topic in full] or None
    with writing_to(out):
        files = export_bag(source, out, names, _config_from)
    print(f"wrote {len(files)} files in {out}" + ", but not all of the bag" * bool(source.warnings))


def _config_from(message: object) -> object:
    from fsai_sim.race.config import config_from  # slow to import, and only labels need it

    return config_from(message)
