"""`fsai fuzzy`"""

from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options

app = typer.Typer(help="Look into the fuzzy driver.")


@app.command()
def plot(
    preset: Annotated[str, typer.Argument(help="default, paper or a YAML file.")] = "default",
    out: Annotated[Path, typer.Option("--out", "-o", help="PNG, SVG or PDF.")] = Path("fuzzy.png"),
    force: options.Force = False,
) -> None:
    """Draw the sets and the control surfaces."""
    from fsai_sim.controllers.fuzzy.plot import draw_rule_base
    from fsai_sim.controllers.fuzzy.rule_base import load_rule_base

    options.save_figure(draw_rule_base(load_rule_base({"preset": preset})), out, force)
