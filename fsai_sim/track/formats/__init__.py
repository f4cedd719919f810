"""Teams' and other simulators' track files, recognised by their content."""

import math
import re
from dataclasses import replace
from pathlib import Path

from fsai_sim.support.files import parse_json, parse_yaml, read_text
from fsai_sim.support.geometry import Pose
from fsai_sim.track.colouring import with_colours
from fsai_sim.track.cones import ConeMap
from fsai_sim.track.file_settings import TrackFileSettings
from fsai_sim.track.formats.cone_rows import read_cone_rows
from fsai_sim.track.formats.documents import read_document
from fsai_sim.track.formats.table import Row, column_name, read_rows
from fsai_sim.track.formats.vocabulary import FACES_COMMENT

_YAML_KEY = re.compile(
    r"""(^[ \t]*|\{\s*)["']?(track|cones\w*|(blue|yellow)\w*)["']?[ \t]*:\s*([\[{#&\r\n-]|$)""",
    re.I | re.M,
)
_JSON = re.compile(r"""\s*(\{\s*"|\[\s*[\[{])""")
_PCD = re.compile(rb"^FIELDS\s", re.M)


def read_cone_map(path: Path, nose_m: float, settings: TrackFileSettings | None = None) -> ConeMap:
    """`nose_m` places the rear axle where a file gives the pose of the car's nose."""
    settings = settings or TrackFileSettings()
    source = _read(path, nose_m, settings)
    source = with_colours(source.mirrored() if settings.mirror else source)
    return source.reversed() if settings.reverse else source


def _read(path: Path, nose_m: float, settings: TrackFileSettings) -> ConeMap:
    if path.is_file():  # a pipe can be read only once
        with path.open("rb") as file:
            if _PCD.search(file.read(2000)):
                return _read_cloud(path, settings)
    text = read_text(path)
    if text.lstrip().startswith("<"):
        from fsai_sim.track.formats.gazebo import read_gazebo

        return read_gazebo(text, path)
    if _JSON.match(text):
        return read_document(parse_json(text), nose_m, settings)
    if _YAML_KEY.search(text):
        return read_document(parse_yaml(text), nose_m, settings)
    rows, assumed = read_rows(text)
    source = read_cone_rows(rows, settings).with_warnings(*assumed)
    for axis, yaw in ("x", 0.0), ("y", math.pi / 2):
        if source.start is None and FACES_COMMENT + axis in text:
            return replace(source, start=Pose(0.0, 0.0, yaw))
    return source


def _read_cloud(path: Path, settings: TrackFileSettings) -> ConeMap:
    from fsai_sim.support.pcd import read_pcd_table  # slow to import

    table = read_pcd_table(path)
    names = [column_name(name) for name in table.dtype.names or ()]
    rows = (
        Row(f"point {number}", dict(zip(names, map(str, point), strict=True)))
        for number, point in enumerate(table, 1)
    )
    return read_cone_rows(rows, settings)
