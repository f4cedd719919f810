"""Runs the city, with its shared policy. A command on `command` drives the first car."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.readings import Odometry
from fsai_sim.nodes.clock.pace_services import Playback
from fsai_sim.nodes.interfaces import messages, tick_messages, topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.city.config import description_of, load_city
from fsai_sim.race.city.folder import CityFolder
from fsai_sim.race.city.run import CityRun
from fsai_sim.sim.city.grid_sensor import bearings_of
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose
from fsai_sim.support.terminal_text import ProgressLine
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.command import Command

_SILENT_S = 0.5
_ROUTE_M = np.arange(0.0, 45.0, 1.5)


class CityWorld(SimNode):
    own_parameters = "run_folder", "speed", "listeners"
    live_parameters = ("speed",)

    def run(self) -> None:
        given = self.given_parameters()
        if "run_folder" not in given:
            raise InputError("start it with `fsai launch city`, or city.launch.py")
        folder = CityFolder(Path(given["run_folder"]))
        city = load_city(folder.config)
        self.check_parameters(city.config)
        self._run, self._progress = CityRun(city, folder), ProgressLine()
        self._is_closed = False
        try:
            self._bearings, self._signals = bearings_of(city.world.sensor), ""
            self._out = {t.name: self.advertise(t) for t in topics.CITY_OUTPUTS}
            self._send(topics.CITY_CONFIG, String(data=description_of(city)))
            self.listen(topics.COMMAND, self._on_command, topics.ANY_SENDER)
            cars = self._out[topics.CITY_CARS.name]
            is_recorded = given.get("listeners", 0) > 1  # the visualizer is one
            refusal = "a city that is being recorded cannot be reset" if is_recorded else ""
            playback = Playback(self, lambda: self._run.tick, refusal)
            self.spin_until(lambda: cars.get_subscription_count() >= given.get("listeners", 0))
            while not self._drive(playback, city.config.seconds) or self._await_page(playback):
                self._close()
                folder.keep_files_before_reset()
                self._run, self._is_closed = CityRun(city, folder), False
        finally:
            self._progress.close()
            self._close()
        cars.wait_for_all_acked(Duration(seconds=2))

    def _drive(self, playback: Playback, seconds: float) -> bool:
        """To the end; or False, for a reset."""
        run = self._run
        self._publish()
        while not run.is_over:
            if not playback.await_tick():
                return False
            if run.command and time.monotonic() - self._heard_at > _SILENT_S:
                run.command = Command(run.command.steering_angle, 0.0, 1.0)
            before = run.tick
            run.advance()
            playback.pacer.count_tick(run.tick - before)
            self._publish()
            if self._progress.is_due:
                counts = (f"{k.replace('_', ' ')} {n}" for k, n in run.tally.counts.items())
                clock = f"{to_seconds(run.tick):.0f} of {seconds:g} s"
                self._progress.show("  ".join([clock, *counts]))
        return True

    def _await_page(self, playback: Playback) -> bool:
        self._progress.erase()
        self._close()
        return playback.await_page("the city's time is up")

    def _close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._run.close()

    def _on_command(self, message: Any) -> None:
        if (command := decoding.command_from(message)).is_finite():
            self._run.command, self._heard_at = command, time.monotonic()

    def _publish(self) -> None:
        run, world, now = self._run, self._run.world, decoding.FIRST_ORIGIN + self._run.tick
        x, y, yaw, *twist = world.plant.state[: rows.YAW_RATE + 1, 0].tolist()
        pose = Pose(x, y, yaw)
        self._send(topics.CLOCK, tick_messages.clock_message(now))
        link = messages.transform_message(messages.MAP, messages.BASE_LINK, pose, now)
        self._send(topics.TF, TFMessage(transforms=[link]))
        odometry = tick_messages.odometry_message(Odometry(pose, *twist), now, messages.MAP)
        self._send(topics.ODOMETRY, odometry)
        if (signals := run.signals) != self._signals:
            self._signals = signals
            self._send(topics.CITY_LIGHTS, String(data=signals))
        self._send(topics.CITY_CARS, messages.cars_message(run.poses, run.tally.counts, now))
        if run.tick % world.ticks == 0:
            grid = messages.grid_message(self._bearings, world.view_of(0), world.hull.centre, now)
            self._send(topics.CITY_GRID, grid)
            route = pose.to_local(world.route_of(0, _ROUTE_M))
            self._send(topics.PLAN, tick_messages.path_message(route, now))

    def _send(self, topic: topics.Topic, message: Any) -> None:
        self._out[topic.name].publish(message)
