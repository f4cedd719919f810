"""The kinds of file that teams publish, each with its right reading."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsai_sim.race.config import load_config
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.cones import Colour
from fsai_sim.track.file_settings import TrackFileSettings
from fsai_sim.track.formats.writers import WRITERS
from fsai_sim.track.sources import load_track
from helpers import SHARED, fsai, is_clean, needs_shared, result_of, stadium

CASES = SHARED.parent / "cases" / "tracks"
OVAL, TURNED = (18, 18, 0, 4, 0), (30, -20, 1.571)
PLAIN = 18, 18, 0, 0, 0
# Cones, length, start, the middles of the lines, and what is said to be assumed.
READINGS = {
    "gazebo.world": (OVAL, 73.7, TURNED, [(30, -13.5)], None),
    "by_colour.json": (OVAL, 73.7, TURNED, [(30, -13.5)], None),
    "point_cloud.pcd": (OVAL, 73.7, (0, 0, 0), [(6.5, 0)], "0 blue, 1 yellow, 3 big_orange"),
    "headerless.csv": (OVAL, 73.7, (0, 0, 0), [(6.5, 0)], None),
    "x_z_columns.csv": (PLAIN, 73.7, (0, 0, 0), [(8.25, 0)], "track_file.mirror"),
    "lat_lon.csv": (PLAIN, 73.7, None, None, "track_file.reverse"),
    "no_colour.txt": (PLAIN, 73.7, (0, 0, 0), [(8.25, 0)], "towards +x"),
    "orange_large.csv": (OVAL, 73.7, (0, 0, 0), [(6.5, 0)], None),
    "line_behind_origin.csv": ((18, 18, 0, 2, 0), 73.7, None, [(-3, 0)], "3.0 m behind"),
    "stop_zone.csv": ((6, 6, 0, 16, 0), 28.5, (0, 0, 0), [(4.5, 0), (33, 0)], None),
    "centre_line_off_origin.csv": (None, 150, (98.9, 80, 3.142), [(90.7, 80)], None),
    "crossing.csv": (None, 221, (0, 0, 1.571), [(-1.6, 8.1)], None),
}
BLUE, YELLOW = stadium()
LAP_M = lengths(
    np.diff(np.mean(stadium(), axis=0), axis=0, append=[(BLUE[0] + YELLOW[0]) / 2])
).sum()


@pytest.fixture
def load(tmp_path):
    def load(text, **given):
        (tmp_path / "track").write_text(text if isinstance(text, str) else json.dumps(text))
        return load_track(tmp_path / "track", file=TrackFileSettings(**given))

    return load


def lines_of(points, form="{},{}\n"):
    return "".join(form.format(*point) for point in np.asarray(points).tolist())


def middles(track):
    return np.mean(track.timing_lines(), axis=1)


def assert_is_the_stadium(track, start=(0, 0, 0)):
    assert (track.lane.closed, track.length_m) == (True, pytest.approx(LAP_M, rel=0.02))
    assert sorted(track.cones.of(Colour.BLUE).round(3).tolist()) == sorted(BLUE.round(3).tolist())
    assert track.start == pytest.approx(start, abs=0.01)


@needs_shared
@pytest.mark.parametrize("name", READINGS)
def test_each_kind(name):
    cones, length_m, start, lines, assumed = READINGS[name]
    track = load_track(CASES / name)
    assert cones in (None, tuple(track.cones.counts().values()))
    assert track.lane.closed == (name != "stop_zone.csv")
    assert track.length_m == pytest.approx(length_m, rel=0.01)
    assert start is None or track.start == pytest.approx(start, abs=0.06)
    assert lines is None or middles(track) == pytest.approx(np.array(lines), abs=0.1)
    assert [assumed in warning for warning in track.warnings] == [True] * bool(assumed)
    assert 2.5 < track.timing_stations[0] - track.start_station < 8.3


@needs_shared
def test_a_crossing_is_clear_survives_a_conversion_and_can_be_raced(load):
    track = load_track(CASES / "crossing.csv")
    for each in track, load(WRITERS["eufs"](track)):
        assert (each.lane.closed, each.warnings) == (True, ())
        assert each.length_m == pytest.approx(221, rel=0.015)
        assert lengths(each.cones.positions - (-40, 0)).min() > 3
        assert lengths((each.edges[:, :2] + each.edges[:, 2:]) / 2 - (-40, 0)).min() > 3
    assert is_clean(result_of(track=str(CASES / "crossing.csv"), map="known"))


def test_a_wide_centre_line_with_a_sharp_corner_has_no_stray_cones(load):
    sides = [
        np.linspace(a, b, 20, endpoint=False) for a, b in ((0, 90), (90, 40 + 70j), (40 + 70j, 0))
    ]
    corners = np.concatenate(sides) + 200
    rows = lines_of(np.column_stack([corners.real, corners.imag]), "{},{},4,6\n")
    track = load("# x_m,y_m,w_tr_right_m,w_tr_left_m\n" + rows)
    for each in track, load(WRITERS["eufs"](track)):
        assert (each.lane.closed, each.warnings) == (True, ())


def include(uri, x, y, yaw=0, name="cone_right"):
    return f"<include><pose>{x} {y} 0 0 0 {yaw}</pose><uri>model://{uri}</uri><name>{name}</name></include>"


def link(mesh, x, y):
    shape = f"<geometry><mesh><uri>model://team/meshes/{mesh}.dae</uri></mesh></geometry>"
    parts = "".join(f"<{part} name='a'>{shape}</{part}>" for part in ("collision", "visual"))
    return f"<link name='link_7'><pose frame=''>{x} {y} 0 0 -0 0</pose>{parts}</link>"


@pytest.mark.parametrize(
    ("element", "names"),
    [
        (include, ("blue_cone", "yellow_cone", "big_cone")),
        (include, [f"team/models/cone_{kind}" for kind in ("blue", "yellow", "orange_big")]),
        (link, ("cone_blue", "cone_yellow", "cone_big")),
    ],
)
def test_gazebo_models(load, element, names):
    groups = zip(names, (BLUE, YELLOW, [(7, 2), (7, -2)]), strict=True)
    cones = "".join(element(name, x, y) for name, points in groups for x, y in points)
    others = link("cone", 9, 9) + include("sun", 3, 3) + include("ev24", 1, 0)
    track = load(f"\n<?xml version='1.0'?><sdf><model name='t'>{cones}{others}</model></sdf>")
    assert_is_the_stadium(track, start=(1, 0, 0))
    assert (list(track.cones.counts().values())[2:], track.warnings) == ([1, 2, 0], ())
    assert middles(track)[0] == pytest.approx((7, 0), abs=0.1)


def test_a_world_that_includes_its_track(tmp_path):
    world = tmp_path / "worlds" / "lap.world"
    world.parent.mkdir()
    world.write_text(
        f"<sdf><world>{include('ground_plane', 0, 0)}{include('lap', 5, 0)}</world></sdf>"
    )
    with pytest.raises(InputError, match="only includes model://lap"):
        load_track(world)
    (tmp_path / "models/lap").mkdir(parents=True)
    groups = ("cone_blue", BLUE), ("cone_yellow", YELLOW), ("time_keeping", [(9, 3), (9, -3)])
    cones = "".join(include(name, x - 5, y) for name, points in groups for x, y in points)
    (tmp_path / "models/lap/model.sdf").write_text(f"<sdf><model>{cones}</model></sdf>")
    assert_is_the_stadium(track := load_track(world))
    assert middles(track)[0] == pytest.approx((9, 0), abs=0.01)


BOTH = np.vstack([BLUE, YELLOW])
WORDS = ["blue"] * len(BLUE) + ["yellow"] * len(YELLOW)
ROWS = [(x, y, word) for (x, y), word in zip(BOTH.tolist(), WORDS, strict=True)]
EDGES = {
    f"{axis}_{side}": (np.append(row[:, i], row[0, i]) / 10).tolist()
    for side, row in (("i", BLUE), ("o", YELLOW))
    for i, axis in enumerate("XY")
}
SHAPES = {
    "parallel": {
        "x": BOTH[:, 0].tolist(),
        "y": BOTH[:, 1].tolist(),
        "color": WORDS,
        "centerline_x": [1],
    },
    "edges": EDGES | {"X": [0], "Y": [0], "Factor": 10},
    "records": {"cones": [{"x": x, "y": y, "type": f"{word}_cone"} for x, y, word in ROWS]},
    "yaml": f"blue_cones: {BLUE.tolist()}\nyellow_cones: {YELLOW.tolist()}\n",
    "spaces": "\n" + "".join(f"  {x}   {y}  {word}\n" for x, y, word in ROWS),
    "codes": "".join(f"{x},{y},{1 + (word == 'yellow')}.0\n" for x, y, word in ROWS),
    "side": "id,x,y,side,colour\n" + "".join(f"7,{x},{y},right,{word}\n" for x, y, word in ROWS),
    "y is up": "x;y;z;label\n" + "".join(f"{x};0.1;{y};{word}\n" for x, y, word in ROWS),
    "bare": "x,y\n" + lines_of(BOTH),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes(load, shape):
    assert_is_the_stadium(load(SHAPES[shape]))


def test_a_car_that_stands_on_its_line_keeps_its_place(load):
    big = [[4, 2], [4, -2]]
    car = {"pos": [4, 0], "heading": 0}
    track = load({"blue": BLUE.tolist(), "yellow": YELLOW.tolist(), "big": big, "car": car})
    assert_is_the_stadium(track, start=(4, 0, 0))
    assert middles(track)[0] == pytest.approx((4, 0), abs=0.01)
    assert track.timing_stations[0] - track.start_station == pytest.approx(2.551)


def test_a_gate_of_small_orange_cones_marks_the_line(load):
    track = load(SHAPES["codes"] + "11,2,3\n11,-2,4\n")
    assert middles(track)[0] == pytest.approx((11, 0), abs=0.1)


def test_the_flags_overrule_what_was_assumed(load):
    swapped = load(SHAPES["codes"], colour_codes=("unknown", "yellow", "blue"))
    assert "towards -x" in swapped.warnings[0]
    assert_is_the_stadium(
        load(SHAPES["codes"], colour_codes=("unknown", "yellow", "blue"), reverse=True)
    )
    assert abs(load(SHAPES["bare"], reverse=True).start.yaw) == pytest.approx(math.pi)
    mirrored = load(SHAPES["y is up"], mirror=True)
    assert mirrored.cones.positions[:, 1].mean() == pytest.approx(-BOTH[:, 1].mean())
    with pytest.raises(InputError, match="what code 2 means"):
        load(SHAPES["codes"], colour_codes=("blue", "yellow"))


def test_the_flags_go_with_their_file():
    flags = {"track_file": {"reverse": True}}
    assert load_config(None, [flags, {"track": "a.csv"}]).track_file.reverse
    assert not load_config(
        None, [flags | {"track": "a.csv"}, {"track": "b.csv"}]
    ).track_file.reverse


def test_a_survey_in_degrees_starts_at_its_car(load):
    def row(kind, x, y):
        return f"{kind},{48 + y / 111_200:.9f},{11 + x / 74_620:.9f},0.1\n"

    rows = [row(word.upper(), x, y) for x, y, word in ROWS]
    track = load("type,latitude,longitude,latitude_var\n" + "".join(rows) + row("car_start", 0, 0))
    assert track.cones.positions == pytest.approx(BOTH, abs=0.01)
    assert (track.start, track.warnings) == ((0, 0, 0), ())


@settings(max_examples=6)
@given(st.integers(0, 10_000))
def test_a_slams_map_without_colours(tmp_path_factory, seed):
    truth, rng = load_track("competition", seed=seed % 20), np.random.default_rng(seed)
    cones = truth.cones.positions[rng.random(len(truth.cones)) > 0.05]
    strays = truth.lane.points_at(rng.uniform(0, 200, 40)) + rng.uniform(-7, 7, (40, 2))
    strays = strays[
        lengths(strays - truth.lane.route.points[truth.lane.nearest_points(strays)]) > 4
    ]
    points = np.vstack([cones, cones[:6], strays[:4]])
    path = tmp_path_factory.mktemp("map") / "map.txt"
    path.write_text(
        lines_of(rng.permutation(points + rng.normal(0, 0.08, points.shape)), "{}\t{}\n")
    )
    track = load_track(path)
    assert (track.lane.closed, track.length_m) == (True, pytest.approx(truth.length_m, rel=0.03))
    assert track.start == pytest.approx((0, 0, 0), abs=0.2)


@pytest.mark.parametrize("circles_only", [False, True])
def test_a_skidpad_without_colours(load, circles_only):
    cones, frame = load_track("skidpad").cones, Pose(20, 3, 0.4)
    points = cones.of(Colour.BLUE, Colour.YELLOW) if circles_only else cones.positions
    track = load(lines_of(frame.to_parent(points)))
    assert track.event == "skidpad"
    assert track.start == pytest.approx(frame.ahead(-17.25), abs=0.1)


@pytest.mark.parametrize("laps", [1, 3])
def test_a_path_is_no_cones_until_it_is_given_a_width(load, laps):
    truth = load_track("random:3")
    text = "x,y\n" + lines_of(truth.lane.points_at(np.arange(0, laps * truth.length_m - 1, 0.9)))
    with pytest.raises(InputError, match=r"track_file\.path_width_m"):
        load(text)
    track = load(text, path_width_m=4)
    assert (track.lane.closed, track.length_m) == (True, pytest.approx(truth.length_m, rel=0.02))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 9\n", "Git LFS pointer"),
        ("1,2,azul\n3,4,azul\n", "line 1: unknown kind of cone 'azul'"),
        (",2,blue\n3,4,blue\n", "line 1: no value for x"),
        ("x,y\n#DIV/0!,2\n", "line 2: '#DIV/0!' is not"),
        ("<sdf><model>", "not valid XML"),
        ("<html></html>", "not <html>"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><sdf>&b;</sdf>', "entities"),
        ("<sdf><world/></sdf>", "holds no cones"),
        (f"<sdf>{include('blue_cone', 'a', 0)}</sdf>", "'a' is not a plain number"),
        ('{"blue": [[1, 2]], "yellow": [[1]]}', "yellow, entry 1: expected a list"),
        ('{"blue": [[1, 2]],\n"yellow": [', "line 2: not valid JSON"),
        ('{"x": [1, 2], "y": [1]}', "y has 1 values for 2 cones"),
        ('{"name": "ours"}', "not a track"),
        ("[" * 100_000, "nested too deep"),
        (lines_of(BOTH / 1e5 + 50), "name them lat and lon"),
        ("lat,lon\n" + lines_of(BOTH * 1000), "decimal degrees"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_track_is_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_info_gives_the_start_and_the_lines(tmp_path):
    facts = json.loads(fsai("track", "info", "acceleration", "--json", cwd=tmp_path).stdout)
    assert facts["start"] == pytest.approx([-2.551, 0, 0])
    assert np.mean(facts["timing_lines"], axis=1) == pytest.approx(np.array([[0, 0], [75, 0]]))
