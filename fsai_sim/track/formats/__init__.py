"""Track files of other simulators, recognised by their content."""

import re
from pathlib import Path

from fsai_sim.support.files import read_text
from fsai_sim.track.cones import ConeMap
from fsai_sim.track.formats.csv_tracks import read_csv_track
from fsai_sim.track.formats.yaml_tracks import read_yaml_track

_YAML_KEY = re.compile(
    r"""(^[ \t]*|\{\s*)["']?(track|cones_\w+)["']?[ \t]*:\s*([\[{#&\r\n]|$)""", re.I | re.M
)


def read_cone_map(path: Path, nose_m: float) -> ConeMap:
    """`nose_m` places the rear axle where a file gives the pose of the car's nose."""
    text = read_text(path)
    return read_yaml_track(text, nose_m) if _YAML_KEY.search(text) else read_csv_track(text)
