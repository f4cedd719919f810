"""A user's program, written against the manual of release 89393da. It must never need an edit."""

import math
from pathlib import Path

import gymnasium
import numpy as np
from fsai_sim.errors import InputError
from fsai_sim.geometry import Pose
from fsai_sim.planning import corridor, events, fences, laps, mapping, racing_line, speed_profile
from fsai_sim.planning.abilities import abilities_of

import fsai_sim.learning  # noqa: F401
from fsai_sim.analysis.columns import load_bag
from fsai_sim.controllers import (
    Briefing,
    Command,
    Explanation,
    Observation,
    Plan,
    Survey,
    command_for_acceleration,
)
from fsai_sim.learning.city_env import CityEnv
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.runner import run_race
from fsai_sim.track.cones import Colour
from fsai_sim.track.sources import load_track

HERE = Path(__file__).parent


class Ours:
    """Every optional attribute, and the modules that "can be used without the controller"."""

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

    def reset(self, briefing: Briefing) -> None:
        assert (briefing.mission, briefing.laps, briefing.period_s) == ("acceleration", 1, 0.02)
        assert briefing.seed >= 0
        assert briefing.track.length_m == 75
        self.briefing, self.mapper = briefing, mapping.Mapper(briefing.sensors)
        self.corridor = corridor.Corridor(briefing.sensors.cones.range_m)
        self.counter = laps.LapCounter(Pose(0.0, 0.0, 0.0), briefing.vehicle.body.nose_m)
        Ours.last = self

    def step(self, observation: Observation) -> Command:
        seen, speed = observation, observation.odometry.vx
        assert (len(seen.rays.ranges), len(seen.wheels.rpm), len(seen.imu)) == (7, 4, 3)
        assert abs(seen.ground_truth.vx - speed) < 1
        if self.mapper.update(seen.time_s, seen.odometry, seen.cones):
            self.corridor.update(self.mapper.pose, self.mapper.landmarks())
        self.counter.update(self.mapper.pose)
        if seen.chequered_flag:
            return Command(steering_angle=0.0, throttle=0.0, brake=1.0)
        push = self.briefing.tuning["push"]
        return command_for_acceleration(self.briefing.vehicle, 0.0, push, speed)

    @property
    def survey(self):
        return Survey(Pose(0.0, 0.0, 0.0), self.mapper.cones(), np.zeros((0, 2)))


config = load_config(overrides=[{"track": "random:3", "vehicle": {"mass_kg": 320}}])
assert len(run_race(prepare_race(config)).lap_times_s) == 1
own = load_config(overrides=[{"track": "acceleration", "controller": "__main__:Ours"}])
assert run_race(prepare_race(own)).status == "finished"
assert Ours.last.counter.crossings == 1
assert len(Ours.last.corridor.centre_line().points) > 2
assert Colour.BLUE in Ours.last.survey.cones.colours
landmarks = Ours.last.mapper.landmarks()
assert abs(events.fit_straight(landmarks).left[0, 1] - 1.5) < 0.3
assert events.fit_skidpad(landmarks, 2.0).radius > 5
try:
    load_config(overrides=[{"laps": 0}])
except InputError:
    pass
else:
    raise AssertionError("bad input passed")

track = load_track("random:7")
assert (track.length_m > 200, track.cones.counts()["big_orange"], len(track.start)) == (True, 4, 3)
car, route = abilities_of(config.vehicle, 0.9), track.lane.route
sides = fences.fences_of(route, track.cones.positions, track.cones.colours)
line = racing_line.finish(racing_line.plan_line(car, route, sides, 0.1))
free = np.full(len(route.points), math.inf)
speeds = speed_profile.speed_profile(car, track.lane.curvature, route.spacing, True, free, True)
assert line.seconds < np.sum(route.spacing / speeds)

odom = load_bag(HERE / "recorded", ["odom"])["odom"]
assert len(odom["time_s"]) == len(odom["twist.twist.linear.x"]) > 100

few = [{"track": "competition", "count": 1}]
env = gymnasium.make("FsaiRace-v0", render_mode="rgb_array", vehicle="fs_prototype", tracks=few)
assert env.reset(seed=0)[0].shape == (25,)
assert env.render().ndim == 3
cars = gymnasium.make_vec("FsaiRace-v0", num_envs=4, tracks=few)
cars.reset(seed=0)
assert cars.step(cars.action_space.sample())[0].shape == (4, 25)
assert len(CityEnv(cars=20, layout="town", preset="thesis").reset(seed=0)[0]) == 20
print("all names work")
