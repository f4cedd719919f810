import numpy as np
import pytest

from fsai_sim.sim.city.generator import TownSettings, load_layout
from fsai_sim.sim.city.roads import kerbs_of, pack, points_of, room_on
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import distances_to_segments, lengths
from fsai_sim.support.settings import preset_names, settings_text
from helpers import ROOT

LOOP = (ROOT / "config/layouts/loop.yaml").read_text()


@pytest.mark.parametrize("source", [*preset_names("layouts"), "random:0", "random:3"])
def test_paths_join_smoothly_and_keep_half_a_lane_from_the_kerbs(source):
    layout = load_layout(source)
    roads, kerbs = pack([layout], 2, 20), kerbs_of(layout)
    steps = np.diff(roads.points, axis=1) / (roads.paths["length"] / 48)[:, None, None]
    assert lengths(steps) == pytest.approx(1, abs=0.01)
    for number, path in enumerate(roads.paths):
        for onward in range(path["onward"], path["onward"] + path["branches"]):
            assert roads.points[onward, 0] == pytest.approx(roads.points[number, -1], abs=1e-9)
            assert steps[onward, 0] == pytest.approx(steps[number, -1], abs=0.01)
    gaps = distances_to_segments(points_of(layout).reshape(-1, 1, 2), kerbs[:, :2], kerbs[:, 2:])
    assert gaps.min(initial=2) > 1.45


@pytest.mark.parametrize("cars", [1, 20, 200, 2000])
def test_generated_towns_have_four_junctions_and_room(cars):
    for seed in range(20 if cars < 200 else 1):
        layout = load_layout("random", seed, cars)
        assert layout.junctions >= 4
        assert room_on(layout) >= 2 * cars
        assert layout == load_layout(f"random:{seed}", 99, cars)
    sparse = TownSettings(missing_streets=1)
    assert load_layout("random", 0, cars % 2000, sparse).junctions >= 4


def test_a_layout_reads_back_also_as_typed_on_windows(tmp_path):
    layout, path = load_layout("random:5"), tmp_path / "ours.yaml"
    path.write_text(settings_text(layout))
    assert load_layout(str(path)) == layout
    path.write_bytes(b"\xef\xbb\xbf" + LOOP.replace("NE}", "e n}").replace("\n", "\r\n").encode())
    assert np.array_equal(points_of(load_layout(str(path))), points_of(load_layout("loop")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "[1, 0]",
            "[1, 5]",
            r"piece 1 \(bend at \[0, 0\]\) does not join: its E arm meets nothing",
        ),
        ("0], arms: EW", "0], arms: NS", r"piece 1 .* meets the side of piece 2 \(straight"),
        ("[1, 0]", "[0, 0]", "piece 2 .* is on top of piece 1"),
        ("arms: NE", "arms: NS", "piece 1 .* needs two arms at a right angle"),
        ("arms: NE", "arms: NX", "piece 1 .* use N, E, S and W"),
        ("bend, at: [0, 0]", "curve, at: [0, 0]", r"pieces\[0\].kind"),
        ("format: 1", "format: 2", "format 2"),
    ],
)
def test_a_faulty_layout_is_refused_by_its_piece(tmp_path, old, new, message):
    (tmp_path / "bad.yaml").write_text(LOOP.replace(old, new))
    with pytest.raises(InputError, match=f"bad.yaml: .*{message}"):
        load_layout(str(tmp_path / "bad.yaml"))


def test_two_networks_are_refused(tmp_path):
    second = LOOP.partition("pieces:\n")[2].replace(", 0]", ", 8]").replace(", 1]", ", 9]")
    (tmp_path / "two.yaml").write_text(LOOP + second)
    with pytest.raises(InputError, match=r"piece 7 .* cannot be reached"):
        load_layout(str(tmp_path / "two.yaml"))
