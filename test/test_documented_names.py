"""What the user docs and examples show can be imported: today's, and the last release's."""

import pkgutil
import re

import numpy as np
import pytest

from fsai_sim.controllers import Command, Explanation, Plan, Survey, command_for_acceleration
from fsai_sim.controllers.registry import ENTRY_POINT_GROUP
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race
from fsai_sim.stack import Colour, Pose, boundaries, speed_profile, vehicle_limits
from fsai_sim.stack.lap_counter import LapCounter
from fsai_sim.stack.planning import corridor, events, minimum_time
from fsai_sim.stack.registry import STAGES
from fsai_sim.track.sources import load_track
from helpers import ROOT

# Of release 38205f7, by module. Take one out only with an upgrade step in CHANGELOG.md.
RELEASED = {
    "analysis.columns": "load_bag",
    "analysis.reversals": "reversals_of",
    "controllers": "Briefing Command Explanation Observation Plan Survey command_for_acceleration",
    "learning.city_env": "CityEnv",
    "msg": "ConeArray RaceStatus Rays",
    "race.config": "load_config",
    "race.entry": "prepare_race",
    "race.runner": "run_race",
    "stack": "Briefing CameraFrame Colour Command Cones DetectedCones Estimate Fix GroundSpeed "
    "Observation Odometry PointCloud Pose Trajectory command_for_acceleration "
    "boundaries speed_profile vehicle_limits",
    "stack.detection.cloud_cones": "find_cones",
    "stack.lap_counter": "LapCounter",
    "stack.planning": "events",
    "stack.planning.corridor": "Corridor",
    "stack.planning.line_ahead": "LineAhead",
    "stack.planning.margins": "Margins",
    "stack.planning.minimum_time": "plan_line",
    "stack.slam.inertial_mapper": "InertialMapper",
    "stack.tracking.slip_control": "SlipControl",
    "support.errors": "InputError",
    "stack.tracking.allocator": "TorqueAllocator",
    "support.settings": "Settings",
    "track.cones": "Colour",
    "track.sources": "load_track",
    "vehicle.model": "VehicleModel model_of",
    "vehicle.wheel_drive": "step_by_wheel",
}


def shown_today():
    """In an import, by their whole path, or in a table of the modules of `fsai_sim.stack`."""
    names = set()
    manual = {ROOT / "README.md", *ROOT.glob("docs/*.md")} - {ROOT / "docs/development.md"}
    for file in *manual, *ROOT.glob("examples/**/*.py"):
        text = file.read_text("utf-8")
        for module, listed in re.findall(r"from (fsai_sim\S*) import (\([^)]*\)|[^#\n]*)", text):
            names |= {f"{module}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", listed)}
        names |= set(re.findall(r"(?:`|import )(fsai_sim(?:\.\w+)+)", text))
        for table in re.findall(r"(?m)^\| Module \|.*\n((?:\|.*\n)+)", text):
            names |= {f"fsai_sim.stack.{name}" for name in re.findall(r"(?m)^\| `(.+?)`", table)}
    return names - {ENTRY_POINT_GROUP, *(stages.group for stages in STAGES.values())}


def released():
    return {f"fsai_sim.{at}.{name}" for at, names in RELEASED.items() for name in names.split()}


@pytest.mark.parametrize("name", sorted(shown_today() | released()))
def test_a_documented_name_imports(name):
    if needed := {"msg": "fsai_sim.msg", "learning": "pettingzoo"}.get(name.split(".")[1]):
        pytest.importorskip(needed)
    pkgutil.resolve_name(name)


def test_each_way_of_showing_a_name_is_found():
    found = {name.rpartition(".")[2] for name in shown_today()}
    assert {"Simulation", "learning", "InputError", "LapCounter", "RaceStatus"} <= found


class Ours:
    """A team's controller with every optional attribute, which uses the stack's parts."""

    maps = ("known", "perceived")
    missions = ("acceleration",)
    plan = Plan(np.zeros((2, 2)), np.zeros((1, 2)))
    explanation = Explanation("straight on", {"throttle": 1.0})

    @staticmethod
    def complete_tuning(tuning, sensors):
        return {"push": 3.0, **tuning}

    @staticmethod
    def configure_sensors(tuning, sensors):
        return sensors

    def reset(self, briefing):
        assert (briefing.mission, briefing.laps, briefing.period_s) == ("acceleration", 1, 0.02)
        assert briefing.seed >= 0
        assert briefing.track.length_m == 75
        self.briefing = briefing
        self.counter = LapCounter(Pose(0.0, 0.0, 0.0), briefing.vehicle.body.nose_m)
        Ours.last = self

    def step(self, seen):
        speed = seen.odometry.vx
        assert (len(seen.rays.ranges), len(seen.wheels.rpm), len(seen.imu)) == (7, 4, 3)
        assert abs(seen.ground_truth.vx - speed) < 1
        self.counter.update(seen.odometry.pose)
        if seen.chequered_flag:
            return Command(steering_angle=0.0, throttle=0.0, brake=1.0)
        push = self.briefing.tuning["push"]
        return command_for_acceleration(self.briefing.vehicle, 0.0, push, speed)

    @property
    def survey(self):
        return Survey(Pose(0.0, 0.0, 0.0), self.briefing.track.cones, np.zeros((0, 2)))


def test_a_controller_with_every_optional_attribute():
    settings = {"track": "acceleration", "controller": f"{__name__}:Ours", "conditions": "ideal"}
    config = load_config(overrides=[settings])
    assert run_race(prepare_race(config)).status == "finished"
    assert Ours.last.counter.crossings == 1


def test_the_lane_is_found_without_the_stages():
    track = load_track("acceleration")
    colours, positions = track.cones.colours, track.start.to_local(track.cones.positions)
    cones = corridor.Landmarks(positions, colours, colours != Colour.UNKNOWN)
    ahead = corridor.Corridor(20.0)
    ahead.update(Pose(0.0, 0.0, 0.0), cones)
    assert len(ahead.centre_line().points) > 2
    assert events.fit_straight(cones).left[0, 1] == pytest.approx(1.5, abs=0.3)
    assert events.fit_skidpad(cones, 2.0).radius > 5


def test_a_line_is_planned_without_the_stages():
    track = load_track("random:7")
    assert (track.length_m > 200, track.cones.counts()["big_orange"]) == (True, 4)
    car, route = vehicle_limits.vehicle_limits_of(load_config().vehicle, 0.9), track.lane.route
    sides = boundaries.boundaries_of(route, track.cones.positions, track.cones.colours)
    line = minimum_time.finish(minimum_time.plan_line(car, route, sides, 0.1))
    free = np.full(len(route.points), np.inf)
    speeds = speed_profile.speed_profile(car, track.lane.curvature, route.spacing, True, free, True)
    assert line.seconds < np.sum(route.spacing / speeds)


def test_the_environments_as_the_docs_make_them():
    gymnasium = pytest.importorskip("gymnasium")
    from fsai_sim.learning.city_env import CityEnv

    few = [{"track": "competition", "count": 1}]
    env = gymnasium.make("FsaiRace-v0", render_mode="rgb_array", vehicle="fs_prototype", tracks=few)
    assert env.reset(seed=0)[0].shape == (25,)
    assert env.render().ndim == 3
    cars = gymnasium.make_vec("FsaiRace-v0", num_envs=4, tracks=few)
    cars.reset(seed=0)
    assert cars.step(cars.action_space.sample())[0].shape == (4, 25)
    assert len(CityEnv(cars=20, layout="town", preset="thesis").reset(seed=0)[0]) == 20
