"""The stacks under what teams report from real events, and how they stop when they are lost."""

import numpy as np
import pytest

from fsai_sim.controllers.lookahead import LookaheadController
from fsai_sim.race.runner import run_race
from fsai_sim.stack.planning.corridor import Corridor, Landmarks
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour, Cones
from hardships import DEAD_ENDS, HARDSHIPS, GoesBlind, hard_race
from helpers import eufs_file, is_clean, result_of, stadium

SHORT = {"track_rules__min_lap_m": 150, "track_rules__max_lap_m": 220}
DRIVABLE = [name for name in HARDSHIPS if name not in DEAD_ENDS]
SAW_NO_LANE = "the stack stopped because it saw no lane: "


class BlindOnLapTwo(GoesBlind):
    AT_S = 17.0


class Blinks(GoesBlind):
    def step(self, observation):
        return super().step(observation) if observation.time_s < 13 else observation.cones


class Watched(LookaheadController):
    said = []  # noqa: RUF012

    def step(self, observation):
        command = super().step(observation)
        if self.explanation:
            self.said.append((observation.time_s, observation.odometry.vx, self.explanation.text))
        return command


def centre_among(*groups):
    cones, corridor = Cones.from_groups(*groups), Corridor(20.0)
    seen = Landmarks(cones.positions, cones.colours, cones.colours != Colour.UNKNOWN)
    corridor.update(Pose(0.0, 0.0, 0.0), seen)
    return corridor.centre_line().points


def row(y, along):
    return np.column_stack([along, np.broadcast_to(y, len(along))])


@pytest.mark.parametrize("gap", [1, 5, 8, 10, 12])
@pytest.mark.parametrize("colours", [(Colour.BLUE, Colour.YELLOW), (Colour.UNKNOWN,) * 2])
def test_the_first_look_finds_a_lane_of_any_spacing(gap, colours):
    along = np.arange(2.0, 21, gap)
    points = centre_among((colours[0], row(1.75, along)), (colours[1], row(-1.75, along + gap / 3)))
    assert points[-1, 0] > 11
    assert np.abs(points[:, 1]).max() < 0.2


def test_the_path_ends_at_a_fork_until_the_colours_show():
    trunk, branch = np.arange(0.0, 13, 3), np.arange(15.0, 22, 3)
    spread = 0.45 * (branch - 12)
    known = (Colour.BLUE, row(1.75, trunk)), (Colour.YELLOW, row(-1.75, trunk))
    outer = row(1.75 + spread, branch), row(-1.75 - spread, branch)
    inner = row(spread - 1.75, branch)[1:], row(1.75 - spread, branch)[1:]
    points = centre_among(*known, (Colour.UNKNOWN, np.vstack(outer + inner)))
    assert 9 < points[-1, 0] < 16
    blue, yellow = np.vstack([outer[0], inner[1]]), inner[0]
    points = centre_among(*known, (Colour.BLUE, blue), (Colour.YELLOW, yellow))
    assert points[-1, 0] > 19
    assert points[-1, 1] > 2.5


@pytest.mark.parametrize("name", DRIVABLE)
def test_lookahead_laps_cleanly(name):
    assert is_clean(run_race(hard_race(name, 200, **SHORT)))


def test_mpc_laps_cleanly_among_cones_of_the_wrong_colour():
    name = "20 % of cones of the other colour"
    assert is_clean(run_race(hard_race(name, 200, controller="mpc", **SHORT)))


def test_mpc_stays_on_a_course_of_sparse_cones():
    """It may clip a cone, after a wrong guess beyond the range of colour."""
    result = run_race(hard_race("cones 10 m apart", 200, controller="mpc", **SHORT))
    assert (result.status, result.off_course) == ("finished", 0)


@pytest.mark.parametrize("name", DEAD_ENDS)
@pytest.mark.parametrize(
    "stack", [{}, {"controller": "mpc"}, {"slam": "odometry", "tracker": "pure_pursuit"}], ids=str
)
def test_a_lost_stack_stops_inside_the_lane_and_says_so(name, stack):
    result = run_race(hard_race(name, 200, **stack))
    assert (result.reason, result.cones_hit, result.off_course) == ("no_lane", 0, 0)
    assert result.error.startswith(SAW_NO_LANE)
    assert result.error in result.summary()


def test_it_warns_and_explains_before_it_gives_up(caplog):
    Watched.said.clear()
    result = run_race(hard_race("the track ends", 200, controller="test_hardships:Watched"))
    assert result.error == SAW_NO_LANE + "the path ends here"
    assert "the car waits for a lane: the path ends here" in caplog.text
    assert "Traceback" not in caplog.text
    assert Watched.said[-1][2] == "stopping: the path ends here"
    last_moved = max(time_s for time_s, speed, _ in Watched.said if speed > 0.2)
    assert result.sim_s - last_moved == pytest.approx(3.0, abs=0.3)


def test_a_mapped_lap_is_not_raced_blind(tmp_path):
    track, detector = eufs_file(tmp_path / "oval.csv", *stadium()), "test_hardships:BlindOnLapTwo"
    result = result_of(track=track, controller="mpc", mission="trackdrive", detector=detector)
    assert result.error == SAW_NO_LANE + "the detector gives no cones"
    assert (len(result.lap_times_s), result.cones_hit, result.off_course) == (1, 0, 0)
    assert result.sim_s < BlindOnLapTwo.AT_S + 8


def test_the_car_drives_on_when_the_cones_come_back():
    assert is_clean(run_race(hard_race("none", 200, detector="test_hardships:Blinks", **SHORT)))


def test_an_open_course_is_driven_to_its_finish(tmp_path):
    blue, yellow = (cones[:22] for cones in stadium())
    assert is_clean(result_of(track=eufs_file(tmp_path / "open.csv", blue, yellow)))
