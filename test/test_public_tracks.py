"""Other teams' files, where ../shared/tracks is present."""

import numpy as np
import pytest

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose, wrap_angle
from fsai_sim.track.build import build_track
from fsai_sim.track.cones import ConeMap, Cones
from fsai_sim.track.formats import read_cone_map
from fsai_sim.track.formats.csv_writers import fsds_cones
from fsai_sim.track.formats.writers import WRITERS
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.parameters import load_vehicle
from helpers import SHARED, needs_shared, reference_laps, shared_files, written_origin

pytestmark = needs_shared
BODY = load_vehicle().body
TOO_NARROW = "eufs/qut_track_created.csv"
LOADABLE = [name for name in shared_files() if name != TOO_NARROW]


@pytest.mark.parametrize("name", LOADABLE)
def test_the_event_and_direction_are_right_wherever_the_cones_are(name):
    track = load_track(SHARED / name)
    event = next((event for event in ("skidpad", "acceleration") if event in name), "circuit")
    assert (track.event, track.lane.closed) == (event, event == "circuit" and "VSV" not in name)
    if event != "skidpad":
        local = track.start.ahead(8).to_local(track.cones.positions)
        nearest_blue = np.argmin(np.where(track.cones.colours == 0, np.hypot(*local.T), np.inf))
        assert local[nearest_blue, 1] > 0

    source, rng = read_cone_map(SHARED / name, BODY.nose_m), np.random.default_rng(0)
    for turn in rng.uniform(0, 6.3, 4):
        frame, order = Pose(3e6, 4e6, turn), rng.permutation(len(source.cones))
        cones = Cones(frame.to_parent(source.cones.positions[order]), source.cones.colours[order])
        start = source.start and frame.compose(source.start)
        moved = build_track(
            name, ConeMap(cones, start, frame.to_parent(source.timing_points)), load_vehicle()
        )
        assert (moved.event, moved.lane.closed) == (track.event, track.lane.closed)
        assert moved.cones.counts() == track.cones.counts()
        assert moved.length_m == pytest.approx(track.length_m, rel=0.01)
        if start:
            assert abs(wrap_angle(moved.start.yaw - turn - track.start.yaw)) < 0.01


@pytest.mark.parametrize("name", LOADABLE)
def test_conversion_keeps_the_cones_and_the_start(name, tmp_path):
    track = load_track(SHARED / name)
    for writer, text_of in WRITERS.items():
        (tmp_path / writer).write_text(text_of(track))
        again = load_track(tmp_path / writer)
        frame = written_origin(track, writer)
        assert (
            again.cones.counts()
            == (fsds_cones(track) if writer == "fsds" else track.cones).counts()
        )
        assert track.start.inverse().compose(frame.compose(again.start)) == pytest.approx(
            (0, 0, 0), abs=0.05
        )


def test_reference_circuits_have_their_length_and_room_for_the_car():
    for name, row in reference_laps().items():
        track = load_track(SHARED / name)
        assert track.length_m == pytest.approx(float(row["length_m"]), rel=0.025)
        assert all(warning.startswith(("merged", "the timing line")) for warning in track.warnings)


def test_the_particular_files():
    def load(name):
        return load_track(SHARED / name)

    with pytest.raises(InputError, match="narrower than the car"):
        load(TOO_NARROW)
    assert "cannot clear the corner at (2" in load("eufs/comp_2021.csv").warnings[0]
    assert load("fsds/autoX_Vaudoise_Sponso_cones.csv").warnings[0] == "merged 18 duplicate cones"
    assert (
        load("eufs/rand.csv").cones.counts()["unknown"]
        == load("eufs/skidpad.csv").cones.counts()["unknown"]
        == 0
    )
    assert len(load("pacsim/FSE24.yaml").cones) == 97 + 95 + 142
    assert list(load("pacsim/skidpad.yaml").cones.counts().values()) == [29, 29, 11, 4, 0]
    assert load("fssim/FSG.yaml").length_m == pytest.approx(
        load("fssim/rtg_FSG.yaml").length_m, rel=0.002
    )
    assert load("fssim/skidpad.yaml").start.x < 0


@pytest.mark.parametrize("name", ["fssim/FSG.yaml", "pacsim/FSS19.yaml", "fsds/skidpad_cones.csv"])
def test_the_lane_is_found_without_colours(name, tmp_path):
    track = load_track(SHARED / name)
    np.savetxt(tmp_path / "map.txt", track.cones.positions)
    found = load_track(tmp_path / "map.txt")
    assert (found.event, found.length_m) == (track.event, pytest.approx(track.length_m, rel=0.02))
    assert found.start.yaw == pytest.approx(track.start.yaw, abs=0.05)
