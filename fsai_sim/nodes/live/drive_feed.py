"""A drive on a real car, as the page's items. There is no truth: all is as the stack believes."""

from typing import Any

from std_srvs.srv import Trigger

from fsai_sim.nodes.drive.channels import DriveContext
from fsai_sim.nodes.live.controls import Call, Controls
from fsai_sim.nodes.viz.sampler import Reader
from fsai_sim.race.config import RunConfig
from fsai_sim.report.scenes import race_scene


class DriveFeed:
    def __init__(self, drive: DriveContext, config: RunConfig) -> None:
        self._drive, self._config, self._steer, self._is_finished = drive, config, 0.0, False
        self.inputs = [drive.status.topic, drive.pictures.topic]
        self.calls = {"stop": Call("emergency_stop", Trigger)}
        if drive.output:
            self.calls["go"] = Call("go", Trigger)

    def scene(self) -> dict[str, Any]:
        settings, output = self._drive.settings, self._drive.output
        return race_scene(None, self._config.vehicle) | {
            "kind": "drive",
            "title": "Driving a real car",
            "subtitle": f"{self._config.controller}, out to {output.name if output else 'CAN'}",
            "maxSpeed": settings.max_speed,
            "isBySpeed": settings.output == "ackermann",
        }

    def news(self, reader: Reader, controls: Controls, is_last: bool) -> dict[str, Any]:
        statuses, pictures = self._drive.status, self._drive.pictures
        items: dict[str, Any] = {}
        if status := statuses.read(reader.take(statuses.topic)):
            items["status"], self._steer = status, status.command.steering_angle
            self._is_finished = status.state == "finished"
        if picture := pictures.read(reader.take(pictures.topic)):
            car = {"t": picture.t, "elapsed": picture.t, "vx": picture.speed, "steer": self._steer}
            items |= {
                "car": car | picture.pose._asdict() | {"lap": picture.lap, "laps": picture.laps},
                "detections": {"t": picture.seen_at, "cones": picture.cones},
                "plan": {"t": picture.t, "points": picture.plan, "isOnCar": True},
                "cones": picture.mapped,
                "racingLine": picture.line,
            }
        return items

    def ending(self) -> dict[str, Any] | None:
        verdict = {"headline": "Finished", "good": True} if self._is_finished else {}
        return verdict | {"detail": f"saved in {self._drive.folder.path}"}
