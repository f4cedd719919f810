"""A race or its replay, as the page's items. Times are stamps, in seconds."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from std_srvs.srv import Trigger

from fsai_sim import srv
from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.stage_names import driver_name
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.live import pictures
from fsai_sim.nodes.live.controls import Call, Controls, pace_calls
from fsai_sim.nodes.live.countdown import Countdown
from fsai_sim.nodes.viz.sampler import Reader
from fsai_sim.race.entry import Race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.view import view_of
from fsai_sim.report.scenes import race_scene
from fsai_sim.scoring.poses import IDENTITY, is_usable, map_frame_of
from fsai_sim.scoring.score_table import scores_by_stage
from fsai_sim.sim.events.kinds import Happened
from fsai_sim.sim.referee.points import points_of
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.results.result import (
    Result,
    lap_clock_s,
    points_note,
    read_result,
    skidpad_time,
    total_of,
)
from fsai_sim.sim.results.score_types import Scores
from fsai_sim.sim.results.verdict import UNSAFE_STOP
from fsai_sim.sim.setup import track_objects
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.track.cones import Colour
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import Mission

_CAR = "x", "y", "yaw", "vx", "steer"
_SENSED = "detections", "plan", "path", "mapped", "line", "cloud"
_SCORES = Call(topics.SCORES_SERVICE, Trigger)
_SCORES_S = 2.0  # the referee works them out on request, and they move in steps of 5 s


class RaceFeed:
    def __init__(self, race: Race, folder: Path | None, is_replay: bool, speed: object) -> None:
        self._race, self._is_replay, self._speed = race, is_replay, speed
        self._folder = RunFolder(folder) if folder else None
        config, sensors = race.config, race.config.sensors
        self.calls = pace_calls("player" if is_replay else "vehicle_dynamics")
        if not is_replay:
            mission = {"mission": Mission.named(race.mission).value}
            self.calls["mission"] = Call("vehicle/select_mission", srv.SelectMission, mission)
            self.calls["go"] = Call("vehicle/go", Trigger)
            self.calls["stop"] = Call("vehicle/emergency_stop", Trigger)
        # Each with its item's name, the seconds between its updates, and its conversion.
        self._sources: list[tuple[topics.Topic, str, float, Callable[[Any], Any]]] = [
            (topics.RACE_STATUS, "status", 0, self._status),
            (topics.CONES, "detections", 0, self._detections),
            (topics.PLAN, "plan", 0.19, self._path),
            (topics.MAPPED, "mapped", 0.29, self._mapped),
            (topics.LINE, "line", 1.0, self._path),
        ]
        if is_replay:
            self.calls["seek"] = Call(topics.SEEK_SERVICE, srv.Step)
            self._sources.append((topics.REPLAY_POSITION, "position", 0, _json_of))
        if config.is_outside("slam"):
            self._sources.append((topics.ESTIMATE, "mapFrame", 1.0, self._map_frame))
        if config.is_outside("tracker"):  # it may give no plan
            self._sources.append((topics.PATH, "path", 0.19, self._path))
        self._objects = track_objects(race)
        if race.is_stepped:
            self._sources.append((topics.STEPS, "steps", 0, _json_of))
        if config.events:
            self._sources.append((topics.EVENTS, "events", 0, _acting_events))
        if config.conditions.sensing.movable_cones or self._objects.can_change:
            self._sources.append((topics.CONE_POSES, "moved", 0.19, _positions))
        if sensors.lidar3d.enabled:
            self._sources.append((topics.CLOUD, "cloud", 0.19, self._cloud))
        if sensors.camera.enabled:
            self._sources.append((topics.IMAGE, "camera", 0.19, pictures.image_address))
        self.inputs = [topics.STATE, *(source[0] for source in self._sources)]
        self._due: dict[str, float] = {}
        self._awaits_result = False
        self._car: CarState | None = None
        self._origin = decoding.FIRST_ORIGIN
        self._asked: Any = None
        self._countdown = Countdown(config)

    def scene(self) -> dict[str, Any]:
        race, config, recorded = self._race, self._race.config, self._is_replay and self._result()
        return race_scene(race.track, race.actual_vehicle, self._objects) | {
            "kind": "replay" if self._is_replay else "race",
            "title": f"{race.mission.replace('_', ' ')} on {race.track.name}",
            "subtitle": f"{driver_name(config.controller, config.stages)}, seed {config.seed}",
            "mission": race.mission,
            "laps": race.laps,
            "isStepped": race.is_stepped,
            "steps": recorded.steps if recorded else None,
            "startsItself": config.graph.auto_start,
            "start": race.track.start,
            "speed": self._speed or config.graph.speed,
            "mayRunFlatOut": self._is_replay or bool(config.graph.lockstep),
            "scores": scores_by_stage(recorded.scores, config.slam) if recorded else [],
        }

    def news(self, reader: Reader, controls: Controls, is_last: bool) -> dict[str, Any]:
        state, now = reader.take(topics.STATE), time.monotonic()
        items = self._car_items(state) if state else {}
        for topic, name, period_s, convert in self._sources:
            if (is_last or now >= self._due.get(name, 0)) and (message := reader.take(topic)):
                self._due[name] = now + period_s
                with suppress(ValueError):  # a team's arrays of unequal lengths
                    items[name] = convert(message)
        if self._is_replay:
            return items
        return items | self._ask_referee(controls, now) | self._outcome(items.get("status"))

    def _outcome(self, status: dict[str, Any] | None) -> dict[str, Any]:
        """The result's own words, for a page that keeps the launch up after the race."""
        if status:
            self._awaits_result = bool(status["verdict"])
            if not self._awaits_result:
                return {"outcome": None}
        if not (self._awaits_result and (ending := self.ending())):
            return {}
        self._awaits_result = False
        return {"outcome": ending["detail"]}

    def ending(self) -> dict[str, Any] | None:
        if self._is_replay or not self._folder:
            return {}
        if not (result := self._result()):
            return None
        return {
            **_verdict(result.reason, result.total_s, result.unsafe_stop),
            "interrupted": result.reason == "interrupted",
            "detail": result.error or result.explanation or f"saved in {self._folder.path}",
            "scores": scores_by_stage(result.scores, self._race.config.slam),
            "steps": result.steps,
        }

    def _result(self) -> Result | None:
        with suppress(InputError):
            return read_result(self._folder.result) if self._folder else None
        return None

    def _ask_referee(self, controls: Controls, now: float) -> dict[str, Any]:
        items, client = {}, controls.client(_SCORES)
        if self._asked and self._asked.done():
            scores = msgspec.json.decode(self._asked.result().message, type=Scores)
            items["scores"], self._asked = scores_by_stage(scores, self._race.config.slam), None
        if now >= self._due.get("scores", 0) and client.service_is_ready():
            if self._asked:  # the answer was lost
                client.remove_pending_request(self._asked)
            self._asked, self._due["scores"] = client.call_async(Trigger.Request()), now + _SCORES_S
        return items

    def _car_items(self, message: Any) -> dict[str, Any]:
        car, origin = decoding.state_from(message), decoding.origin_of(message)
        items: dict[str, Any] = {}
        if self._car and (origin != self._origin or car.tick < self._car.tick):  # a reset
            items = dict.fromkeys(_SENSED)
        self._car, self._origin = car, origin
        items["car"] = {key: round(getattr(car, key), 3) for key in _CAR} | {
            "t": to_seconds(origin + car.tick),
            "elapsed": to_seconds(car.tick),
            "vcu": car.vcu_state.name,
            "fault": car.fault.name if car.fault else "",
            "goInS": self._countdown.seconds_left(car, time.monotonic()),
        }
        return items

    def _status(self, message: Any) -> dict[str, Any]:
        status = decoding.race_status_from(message)
        total_s = total_of(status, self._race.mission == "skidpad")
        verdict, unsafe_stop = None, False
        if status.is_over:
            recorded = self._result() if self._is_replay else None
            unsafe_stop = status.reason == UNSAFE_STOP or bool(recorded and recorded.unsafe_stop)
            reason = status.reason if status.phase is Phase.DNF else None
            verdict = _verdict(reason, total_s, unsafe_stop)
        laps, is_skidpad = status.lap_times_s, self._race.mission == "skidpad"
        return status._asdict() | {
            "phase": status.phase.name,
            "lap_time_s": lap_clock_s(status),
            "skidpadS": skidpad_time(laps) if is_skidpad and len(laps) >= 4 else None,
            "verdict": verdict,
            **self._points(status, total_s, unsafe_stop),
        }

    def _points(
        self, status: RaceStatus, total_s: float | None, unsafe_stop: bool
    ) -> dict[str, Any]:
        race, penalty_s = self._race, status.penalty_s
        points = points_of(race, total_s, len(status.lap_times_s), unsafe_stop, penalty_s)
        if points is None or not (points or status.is_over):  # only a trackdrive earns some sooner
            return {}
        best_s = race.config.rules.of(race.mission).best_s
        note = "" if total_s is None else points_note(race.mission, total_s - penalty_s, best_s)
        return {"points": points, "pointsNote": note}

    def _detections(self, message: Any) -> dict[str, Any]:
        cones = decoding.detections_from(message, 0, self._race.config.sensors)
        known = cones._replace(colours=np.minimum(cones.colours, Colour.UNKNOWN))
        view = view_of(cones.tick, known, None, None)
        return {"t": view.seen_at, "cones": view.cones}

    def _path(self, message: Any) -> dict[str, Any]:
        view = view_of(decoding.time_of(message), None, None, decoding.path_from(message))
        is_on_car = message.header.frame_id == messages.BASE_LINK
        return {"t": view.t, "points": view.plan, "isOnCar": is_on_car}

    def _mapped(self, message: Any) -> Any:
        return decoding.cones_from(message).positions.round(2).tolist()

    def _map_frame(self, message: Any) -> Any:
        """A team's SLAM may work in the track's frame, or from the start pose."""
        pose = decoding.odometry_from(message).pose
        if not (self._car and is_usable(pose)):
            return IDENTITY
        return [*map(float, map_frame_of(pose, self._car.pose, self._race.track.start))]

    def _cloud(self, message: Any) -> dict[str, Any]:
        mount = self._race.config.sensors.lidar3d.mount
        parts = pictures.cloud_from_above(message, mount, self._car or CarState())
        return {"t": to_seconds(decoding.time_of(message)), **parts}


def _json_of(message: Any) -> Any:
    return msgspec.json.decode(message.data)


def _positions(message: Any) -> list[list[float] | None]:
    """None for what is absent."""
    places = [each.position for each in message.poses]
    return [[round(at.x, 2), round(at.y, 2)] if at.z >= 0 else None for at in places]


def _acting_events(message: Any) -> list[str]:
    begun = msgspec.json.decode(message.data, type=list[Happened])
    return [each.event.describe() for each in begun if each.ended_s is None]


def _verdict(reason: str | None, total_s: float | None, unsafe_stop: bool) -> dict[str, Any]:
    if reason:
        return {"headline": f"DNF: {reason.replace('_', ' ')}", "good": False}
    finish = "Finished" if total_s is None else f"Finished in {total_s:.3f} s"
    return {"headline": finish + ", with an unsafe stop" * unsafe_stop, "good": not unsafe_stop}
