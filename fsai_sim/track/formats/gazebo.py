"""Gazebo worlds and models (SDF). A cone's URI gives its colour, since names are often wrong."""

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import read_text
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import MAX_CONES, Colour, ConeMap, Cones
from fsai_sim.track.formats.vocabulary import as_number

_COLOURS = {
    "blue": Colour.BLUE,
    "yellow": Colour.YELLOW,
    "big|large": Colour.BIG_ORANGE,
    r"orange|cone(\W|$)": Colour.ORANGE,
}
_CAR = re.compile(r"car(?![a-z])|vehicle|ads.?dv|kart|robot")
_TIMING = re.compile(r"time.?keep|tk_device")
_SCENERY = re.compile(r"ground|plane|sun|sky|light|asphalt|grass|camera")
_MAX_DEPTH, _FOLDERS_UP = 20, 3
_ORIGIN = Pose(0.0, 0.0, 0.0)


def read_gazebo(text: str, path: Path) -> ConeMap:
    world = _World()
    world.read(text, _ORIGIN)
    missing, read = [], []
    for uri, pose in [] if world.cones else list(world.other_includes):
        if model := _model_file(uri, path):
            with prefix_errors(model):
                world.read(read_text(model), pose)
            read.append(uri)
        else:
            missing.append(uri)
    if not world.cones:
        cause = f"it only includes {missing[0][:80]}, so give that model's file" if missing else ""
        raise InputError(f"holds no cones: {cause or 'no URI in it names a cone'}")
    # A car may have any name: then it is the one other thing that was given a place.
    placed = [pose for uri, pose in world.other_includes if pose != _ORIGIN and uri not in read]
    start = next(iter(world.cars or placed * (len(placed) == 1)), None)
    return ConeMap(Cones.from_rows(world.cones), start, np.array(world.timing).reshape(-1, 2))


class _World:
    def __init__(self) -> None:
        self.cones: list[tuple[float, float, Colour]] = []
        self.timing: list[tuple[float, float]] = []
        self.cars: list[Pose] = []
        self.other_includes: list[tuple[str, Pose]] = []
        self._saved: dict[str | None, Element] = {}

    def read(self, text: str, frame: Pose) -> None:
        try:
            root = fromstring(text.lstrip())
        except ParseError as error:
            raise InputError(f"not valid XML: {error}") from None
        except DefusedXmlException:
            raise InputError("XML entities are not read; write them out") from None
        if root.tag not in ("sdf", "gazebo"):
            raise InputError(f"not a track: XML must be Gazebo's <sdf>, not <{root.tag[:40]}>")
        # A world that Gazebo saved has its models' present poses here.
        self._saved = {model.get("name"): model for model in root.iterfind("world/state/model")}
        self._visit(root, frame, 0)

    def _visit(self, parent: Element, frame: Pose, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise InputError(f"nested more than {_MAX_DEPTH} levels deep")
        for element in parent:
            if element.tag not in ("world", "model", "link", "include"):
                continue
            name = element.get("name") or element.findtext("name", "")
            is_saved = parent.tag == "world" and element.tag == "model"
            with prefix_errors(f"<{element.tag}> {name[:40]}"):
                pose = frame.compose(
                    _pose_of(self._saved.get(name, element) if is_saved else element)
                )
                if element.tag == "include":
                    self._include(element.findtext("uri", "").strip(), name.lower(), pose)
                elif element.tag == "link":
                    self._link(element, f"{parent.get('name', '')}/{name}".lower(), pose)
            if element.tag in ("world", "model"):
                known = len(self.cones)
                self._visit(element, pose, depth + 1)
                if (
                    element.tag == "model"
                    and len(self.cones) == known
                    and _CAR.search(name.lower())
                ):
                    self.cars.append(pose)

    def _include(self, uri: str, name: str, pose: Pose) -> None:
        model = uri.lower().rstrip("/").rpartition("/")[2]
        if _TIMING.search(model):
            self.timing.append(pose[:2])
        elif self._add_cone(model, pose) or _SCENERY.search(model):
            return
        elif _CAR.search(model) or _CAR.search(name):
            self.cars.append(pose)
        else:
            self.other_includes.append((uri, pose))

    def _link(self, link: Element, name: str, pose: Pose) -> None:
        """Its mesh is given twice, to be seen and to be hit."""
        parts = link.findall("visual") or link.findall("collision")
        meshes = [(part, _mesh_of(part)) for part in parts]
        for part, uri in (each for each in meshes if each[1]):
            *folders, file = uri.lower().split("/")
            model = next((folder for folder in folders if "cone" in folder), "")
            is_plain = "cone" not in file or file.startswith("cone.")
            self._add_cone(model if model and is_plain else file, pose.compose(_pose_of(part)))
        if parts and not any(uri for _, uri in meshes):  # a cylinder, say
            self._add_cone(name, pose)

    def _add_cone(self, words: str, pose: Pose) -> bool:
        kinds = [colour for pattern, colour in _COLOURS.items() if re.search(pattern, words)]
        if "cone" not in words or not kinds:
            return False
        if len(self.cones) == MAX_CONES:
            raise InputError(f"more cones than the limit of {MAX_CONES:,}")
        self.cones.append((pose.x, pose.y, kinds[0]))
        return True


def _mesh_of(part: Element) -> str:
    return (part.findtext(".//mesh/uri") or part.findtext("uri", "")).strip()


def _pose_of(element: Element) -> Pose:
    given = element.find("pose")
    if given is None or not (given.text or "").strip():
        return _ORIGIN
    x, y, *rest = [*map(as_number, (given.text or "").split()), 0.0]
    if len(rest) == 6:  # a quaternion
        _, i, j, k, w, _ = rest
        return Pose(x, y, math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k)))
    if len(rest) not in (2, 5):
        raise InputError("a pose needs x, y, z, roll, pitch and yaw")
    yaw = rest[3] if len(rest) == 5 else 0.0
    return Pose(x, y, math.radians(yaw) if given.get("degrees") in ("true", "1") else yaw)


def _model_file(uri: str, world: Path) -> Path | None:
    """Where a package keeps its models: in a folder `models` beside its worlds."""
    name = uri.rstrip("/").rpartition("/")[2]
    folders = (
        parent / models / name
        for parent in world.resolve().parents[:_FOLDERS_UP]
        for models in ("models", "")
    )
    return next((f / "model.sdf" for f in folders if (f / "model.sdf").is_file()), None)
