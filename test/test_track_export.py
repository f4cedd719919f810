"""What each other simulator needs of a track that we write."""

import numpy as np
import pytest
import yaml
from matplotlib.path import Path as Polygon

from fsai_sim.support.geometry import Pose
from fsai_sim.track.car_size import REFERENCE_CAR
from fsai_sim.track.cones import Colour
from fsai_sim.track.formats.csv_writers import eufs_rows
from fsai_sim.track.formats.pacsim_writer import pacsim_frame
from fsai_sim.track.formats.writers import WRITERS, notes_on_writing
from fsai_sim.track.sources import load_track
from helpers import eufs_file, stadium


def elsewhere(tmp_path, source):
    track, frame = load_track(source), Pose(40, -7, 2.0)
    cones = zip(
        map(Colour, track.cones.colours),
        *frame.to_parent(track.cones.positions).T.tolist(),
        strict=True,
    )
    (tmp_path / "moved.csv").write_text(eufs_rows(cones, frame.compose(track.start)))
    return load_track(tmp_path / "moved.csv")


def places(entries):
    return np.array([entry["position"][:2] for entry in entries])


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(("event", "second_gate"), [("acceleration", 75), ("skidpad", 10.2)])
def test_pacsims_events_have_two_gates_and_a_course_that_holds_the_run(
    tmp_path, event, second_gate, moved
):
    track = elsewhere(tmp_path, event) if moved else load_track(event)
    written = yaml.safe_load(WRITERS["pacsim"](track))["track"]
    gates = places(written["time_keeping"]).reshape(2, 2, 2).mean(axis=1)
    assert gates == pytest.approx(np.array([[0, 0], [second_gate, 0]]), abs=0.05)
    assert written["start"]["position"][0] < -2
    course = Polygon(np.vstack([places(written["left"]), places(written["right"])[::-1]]))
    stations = np.arange(track.start_station - 2, track.timing_stations[-1] + 24)
    run = (pacsim_frame(track) or Pose(0, 0, 0)).to_local(track.lane.points_at(stations))
    assert course.contains_points(run).all()
    assert not course.contains_points([(-3, 25), (22, 3)]).any()
    assert event == "acceleration" or run[35, 1] < -1  # the first circle is at negative y


@pytest.mark.parametrize("big", [0, 2, 5, "acceleration"])
def test_fsds_starts_at_the_origin_before_two_or_four_big_cones(tmp_path, big):
    if big == "acceleration":
        track = elsewhere(tmp_path, big)
    else:
        marks = ["big_orange,7,2,0", "big_orange,7,-2,0", "big_orange,7.4,2,0"]
        marks += ["big_orange,7.4,-2,0", "big_orange,8,2.2,0"]
        track = load_track(
            eufs_file(tmp_path / "lap.csv", *stadium(), [*marks[:big], "car_start,1,0,0"])
        )
    rows = [line.split(",") for line in WRITERS["fsds"](track).splitlines()[1:]]
    cones = {tag: np.array([r[1:3] for r in rows if r[0] == tag], float) for tag, *_ in rows}
    assert len(cones["big_orange"]) == (2 if big == 2 else 4)
    line = track.start.ahead(0.765).to_local(track.timing_lines()[0]).mean(axis=0)
    assert cones["big_orange"].mean(axis=0) == pytest.approx(line, abs=0.2)
    nearest_blue = cones["blue"][np.argmin(np.hypot(*cones["blue"].T))]
    assert (line[0] + 0.765 > 2, nearest_blue[1] > 1) == (True, True)
    assert any("2 or 4" in note for note in notes_on_writing(track, "fsds")) == (big != 2)


@pytest.mark.parametrize("source", ["random:1", "acceleration"])
@pytest.mark.parametrize("cog_m", [0.765, 0.6])
def test_fsds_has_its_origin_under_the_centre_of_gravity_as_the_bridge_does(source, cog_m):
    track = load_track(source, REFERENCE_CAR._replace(cog_to_rear_m=cog_m))
    rows = [line.split(",") for line in WRITERS["fsds"](track).splitlines()]
    written = np.array([row[1:3] for row in rows if row[0] == "blue"], float)
    on_map = track.start.ahead(cog_m).to_local(track.cones.of(Colour.BLUE))
    assert np.sort(written, axis=0) == pytest.approx(np.sort(on_map, axis=0))


def test_eufs_starts_before_the_line_and_is_said_to_drop_unknown_cones(tmp_path):
    assert (
        WRITERS["eufs"](load_track("acceleration")).splitlines()[-1].startswith("car_start,-2.55")
    )
    track = load_track(eufs_file(tmp_path / "lap.csv", *stadium(), ["unknown,0,30,0"]))
    assert notes_on_writing(track, "eufs") == [
        "EUFS drops unknown cones, so it will not show these 1"
    ]


def test_a_stored_fsds_file_without_a_start_row_keeps_the_start_of_its_comment(tmp_path):
    turned = [Pose(0, 0, 0.3).to_parent(side) for side in stadium()]
    file = eufs_file(tmp_path / "lap.csv", *turned, ["# the car starts at the origin and faces +x"])
    assert load_track(file).start == pytest.approx((0, 0, 0))
