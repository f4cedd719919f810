"""Pages that work offline, from templates named by their path in the package."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fsai_sim.support.resources import PACKAGE

_SIGNATURE = b'<meta name="generator" content="fsai_sim">'


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(PACKAGE)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def is_own_page(path: Path) -> bool:
    """One that can be made again, and so may be replaced without asking."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(200)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)
