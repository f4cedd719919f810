"""A digest of a team's own code, so that trials of two versions of it are never compared."""

import hashlib
import sys
from pathlib import Path

from fsai_sim.controllers.registry import find_controller
from fsai_sim.race.config import RunConfig
from fsai_sim.stack.tuning import stage_classes
from fsai_sim.support.plugins import is_bundled


def team_source(config: RunConfig) -> str:
    """Of the top-level module or package of each class that is not ours."""
    if config.has_outside_controller:  # a program's files are in each race's key
        return ""
    classes = find_controller(config.controller), *dict(stage_classes(config.stages)).values()
    names = {each.__module__.partition(".")[0] for each in classes if not is_bundled(each)}
    digest = hashlib.sha256()
    for module in (sys.modules[name] for name in sorted(names)):
        folders = getattr(module, "__path__", [])
        files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
        for file in files or [Path(getattr(module, "__file__", None) or "")]:
            if file.is_file():
                digest.update(file.read_bytes())
    return digest.hexdigest()
