"""Files as people save them: the same track, or a message that names the cause."""

import re
from dataclasses import replace

import numpy as np
import pytest
import yaml

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour
from fsai_sim.track.formats.csv_writers import fsds_cones
from fsai_sim.track.formats.writers import WRITERS
from fsai_sim.track.sources import load_track
from helpers import eufs_file, sorted_cones, stadium, written_origin

TRACK = load_track("random:1")


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "track.txt"  # the name says nothing of the format
    path.write_bytes(text.encode(encoding))
    return load_track(path)


def each_row(text, change):
    return "".join(change(line.split(",")) + "\n" for line in text.splitlines())


SPREADSHEET_HABITS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: each_row(
        text, lambda r: ",".join(f'"{c.replace(".", ",")}"' for c in r)
    ),
    "tabs": lambda text: text.replace(",", "\t"),
    "upper case": str.upper,
    "spaces": lambda text: text.replace(",", " , ").replace("big_orange", "Big Orange"),
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "title": lambda text: "Track walk, 12 May\n\n" + text,
    "reordered": lambda text: each_row(text, lambda row: ",".join(row[::-1])),
    "trailing commas": lambda text: text.replace("\n", ",,\n"),
    "empty first column": lambda text: each_row(text, lambda row: ",".join(["", *row])),
    "repeated header": lambda text: text + text.splitlines()[0],
    "comments": lambda text: text + "# checked twice\n",
}


@pytest.mark.parametrize("writer", ["eufs", "fsds"])
@pytest.mark.parametrize("habit", SPREADSHEET_HABITS)
def test_spreadsheet_habits_change_nothing(tmp_path, writer, habit):
    track = load(tmp_path, SPREADSHEET_HABITS[habit](WRITERS[writer](TRACK)))
    frame = written_origin(TRACK, writer)
    moved = type(track.cones)(frame.to_parent(track.cones.positions), track.cones.colours)
    track = replace(track, cones=moved, start=frame.compose(track.start))
    assert np.array_equal(sorted_cones(track.cones), sorted_cones(TRACK.cones))
    assert (track.start, track.warnings) == (TRACK.start, ())


def test_eufs_rows_without_a_header(tmp_path):
    track = load(tmp_path, WRITERS["eufs"](TRACK).partition("\n")[2])
    assert np.array_equal(sorted_cones(track.cones), sorted_cones(TRACK.cones))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("purple,1,2,0", "line 3: unknown kind of cone 'purple'"),
        ("blue,1,,0", "line 3: no value for y"),
        (",1,2,0", "line 3: no value for tag"),
        ("blue,nan,2,0", "line 3: 'nan' is not a plain number"),
        ("blue,1e300,2,0", "line 3: 1e300 is too large"),
        ('blue,"1,234.5",2,0', "line 3: '1,234.5' is not a plain number"),
        ('blue,"1,234",2,0', "line 3: 1,234 is ambiguous"),
        ("blue,1,5,2,5,0", "line 3 has 6 cells under 4 headings"),
        ('blue,1,2,"0', "line 3: a quotation mark is not closed"),
        ("car_start,5,0,0", "a second, different car_start"),
    ],
)
def test_a_bad_row_is_named(tmp_path, oval, row, message):
    lines = (tmp_path / "oval.csv").read_text().splitlines()
    with pytest.raises(InputError, match=re.escape(message)):
        load(tmp_path, "\n".join([*lines[:2], row, *lines[2:]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a track"),
        ("a,b\n1,2\n", "not a track"),
        ("tag,y (mm),x (mm)\nblue,1,2\n", "must name tag, x and y"),
        ("track:\n  left:\n  - position: [1, 2\n", "line 4: not valid YAML"),
        ("track:\n  left:\n  - position: [1,5, 2,5, 0]\n", "left, entry 1: expected a list"),
        ("track:\n  left: []\n  left: []\n", "line 3: left is given twice"),
        ("cones_left: [[1, 2]]\ncones_rihgt: []\n", "unknown key cones_rihgt"),
        ("cones_left: " + "[" * 100_000, "nest"),
        ("tag,x,y\n" + "blue,1,2\n" * 20_001, "limit of 20,000"),
        (
            "track:\n  left:\n" + "  - {position: [1, 2, 0], class: blue}\n" * 30_000,
            "limit of 20,000",
        ),
        ("#" * 10_000_001, "limit of 10 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"track.txt: .*{re.escape(message)}"):
        load(tmp_path, text)


def test_utf_16_is_named(tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        load(tmp_path, WRITERS["eufs"](TRACK), "utf-16")


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("source", ["random:2", "skidpad", "acceleration", "far away"])
def test_a_round_trip_keeps_every_cone_and_the_start(tmp_path, writer, source):
    if source == "far away":
        frame = Pose(4e5, 5e6, 1.0)
        extra = [
            "car_start,400000,5000000,1.0",
            "unknown,400050,5000000,0",
            "orange,400060,5000000,0",
        ]
        source = eufs_file(tmp_path / "far.csv", *map(frame.to_parent, stadium()), extra)
    before = load_track(source)
    after = load(tmp_path, WRITERS[writer](before))
    frame = written_origin(before, writer)
    moved = type(after.cones)(frame.to_parent(after.cones.positions), after.cones.colours)
    written = fsds_cones(before) if writer == "fsds" else before.cones
    assert sorted_cones(moved) == pytest.approx(sorted_cones(written), rel=0, abs=1e-4)
    assert frame.compose(after.start) == pytest.approx(before.start, rel=0, abs=1e-4)
    assert (after.event, after.lane.closed) == (before.event, before.lane.closed)


def test_fssim_gives_the_pose_of_the_nose(tmp_path):
    left, right = (row.tolist() for row in stadium())
    document = {"cones_left": left, "cones_right": right, "starting_pose_front_wing": [1, 0, 0]}
    track = load(tmp_path, yaml.safe_dump(document | {"tk_device": [[9, 3], [9, -3]]}))
    assert track.start == pytest.approx((1 - 2.251, 0, 0))
    assert track.lane.pose_at(track.timing_stations[0]).x == pytest.approx(9)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_centre_line_gets_cones_at_its_widths(tmp_path, shuffled):
    centre = np.mean(stadium(), axis=0)
    if shuffled:
        centre = np.random.default_rng(0).permutation(centre)
    track = load(
        tmp_path,
        "# x,y,right_width,left_width\n" + "".join(f"{x},{y},1.5,2.5\n" for x, y in centre),
    )
    beside_start = np.hypot(*track.cones.positions.T) < 4
    offsets = dict(
        zip(track.cones.colours[beside_start], track.cones.positions[beside_start, 1], strict=True)
    )
    assert offsets == pytest.approx({0: 2.5, 1: -1.5})
    assert (track.lane.closed, bool(track.warnings)) == (True, shuffled)


@pytest.mark.parametrize(
    ("back_m", "said"), [(0.0, []), (3.0, ["the file's start is moved 3.0 m"])]
)
def test_it_is_said_when_an_events_start_is_moved(tmp_path, back_m, said):
    straight, path = load_track("acceleration"), tmp_path / "straight.csv"
    names = {colour: colour.name.lower() for colour in Colour}
    cones = zip(straight.cones.colours, straight.cones.positions, strict=True)
    rows = [f"{names[colour]},{x},{y},0" for colour, (x, y) in cones]
    x, y, yaw = straight.start.ahead(-back_m)
    path.write_text("\n".join(["tag,x,y,direction", *rows, f"car_start,{x},{y},{yaw}"]))
    track = load_track(path)
    assert track.start == pytest.approx(straight.start, abs=0.05)
    assert [warning.partition(",")[0] for warning in track.warnings] == said
