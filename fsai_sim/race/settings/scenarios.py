"""A scenario: a named list of events, bundled or in a user's file."""

from pathlib import Path

from fsai_sim.sim.events.kinds import Events
from fsai_sim.support.errors import prefix_errors, unknown_name
from fsai_sim.support.settings import Settings, preset_file, preset_names, read_tree, validate


class Scenario(Settings, frozen=True):
    events: Events


def scenario_events(name: str) -> Events:
    names = preset_names("scenarios")
    path = preset_file("scenarios", name) if name in names else Path(name).expanduser()
    if not path.suffix and not path.is_file():
        raise unknown_name("scenario", name, [*names, "or give a YAML file"])
    tree = read_tree(path, Scenario)
    with prefix_errors(path):
        return validate(tree, Scenario).events
