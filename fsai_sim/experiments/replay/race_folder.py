"""A race that has no bag, simulated again from the commands in its telemetry.

The driver of that day is never run, since its code may have changed. The telemetry has the commands
as the car took them, to six decimals. Where the new driver's round to the same, the car is given
those, so an unchanged driver repeats the race digit for digit. While an event disturbs the command,
the telemetry does not say what was sent, so the new driver's is used and not compared.
"""

import logging
import math
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from fsai_sim.experiments.replay.comparison import Comparison, Step, numbers_of
from fsai_sim.experiments.replay.replayer import Replayer, require_own_driver
from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.run_folder import (
    PEDAL_COLUMNS,
    TORQUE_COLUMNS,
    RunFolder,
    commands_in,
    have_the_same_cones,
)
from fsai_sim.race.settings.controller_settings import settle_controller
from fsai_sim.race.tables import read_table
from fsai_sim.sim import Simulation
from fsai_sim.sim.events.objects import with_start
from fsai_sim.sim.results.result import read_result
from fsai_sim.sim.setup import briefing_for
from fsai_sim.stack.registry import STAGES
from fsai_sim.support.clock import TICKS_PER_SECOND, to_seconds
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import Tree, from_stored, to_tree
from fsai_sim.track.model import Track
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.actuators import Limits, limit_pedals, limit_steer, limits_of
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.vcu_codes import State
from fsai_sim.vehicle.wheel_drive import limit_torques

_COLUMNS = "t", "x", "y", *PEDAL_COLUMNS, "progress", "vcu_state"
_DRIVERS_KEYS = "controller", "policy", *STAGES, "map", "tuning", "sensors", "vehicle"
_ROUNDING = 5.001e-7
_ASTRAY_M = 0.05


class RacedFolder:
    def __init__(self, folder: RunFolder) -> None:
        if folder.result.is_file():
            stored = read_result(folder.result).config
            with prefix_errors(folder.result):
                config = load_config(None, [from_stored(stored, RunConfig)])
        else:  # it was killed
            config = prepare_race(load_config(folder.config)).config
        if config.interface:
            raise InputError(f"{folder.path}: a race over {config.interface} needs record:=true")
        self._race = Race(config, with_start(_track_of(folder, config), config.events))
        self._rows = read_table(folder.telemetry, _COLUMNS, TORQUE_COLUMNS)
        self._commands = commands_in(self._rows)
        ticks = np.rint(self._rows["t"] * TICKS_PER_SECOND)
        if not np.array_equal(ticks, np.arange(len(ticks))):
            raise InputError(f"{folder.telemetry}: a replay needs a row for every 10 ms from 0")

    def configure(self, layers: list[Tree]) -> RunConfig:
        """The sensors may change too, since they are simulated anew."""
        for key in (key for layer in layers for key in layer if key not in _DRIVERS_KEYS):
            raise InputError(f"{key}: a replay repeats the race, so only its driver can change")
        config = load_config(None, [to_tree(self._race.config), *layers])
        require_own_driver(config)
        return settle_controller(config)

    def replay(self, config: RunConfig, replayer: Replayer) -> Comparison:
        raced, rows, compared = self._race.config, self._rows, list[Step]()
        race = Race(replace(raced, sensors=config.sensors, map=config.map), self._race.track)
        sim, limits = Simulation(race, from_go=False), limits_of(race.actual_vehicle)
        request, caveats = MissionRequest() if raced.control.declares else None, list[str]()
        with replayer.running(config.controller, briefing_for(config, race.track)):
            while not sim.is_over and (tick := sim.tick) < len(rows["t"]) - 1:
                if math.dist(sim.car.pose[:2], (rows["x"][tick], rows["y"][tick])) > _ASTRAY_M:
                    caveats.append(
                        f"the simulation leaves the recorded path at {to_seconds(tick):.2f} s, so "
                        "the rest is not compared; a bag (record:=true) can be replayed whole"
                    )
                    break
                observation, is_waiting = sim.newest_observation, sim.is_waiting
                command = replayer.answer(observation, is_waiting)
                if not (is_waiting or sim.is_command_disturbed):
                    if rows["vcu_state"][tick + 1] != State.DRIVING:
                        break
                    if raced.rules.auto_stop and observation and observation.chequered_flag:
                        command = command._replace(brake=1.0)
                    taken = _as_taken(limits, command)
                    command = self._recorded(tick + 1, taken)
                    compared.append((to_seconds(tick), rows["progress"][tick], command, taken))
                sim.step(command, request)
        comparison = Comparison.of(compared, tuple(caveats), is_whole=not caveats)
        if not compared and replayer.is_whole:
            raise InputError(caveats[0] if caveats else "the car took no command in that race")
        return comparison

    def _recorded(self, row: int, replayed: Command) -> Command:
        pairs = zip(numbers_of(self._commands[row]), numbers_of(replayed), strict=True)
        steer, throttle, brake, *torques = (
            new if abs(new - old) <= _ROUNDING else old for old, new in pairs
        )
        if any(torques) and not self._commands[row].throttle:
            return Command(steer, 0.0, brake, torques)
        return Command(steer, throttle, brake)


def _as_taken(limits: Limits, command: Command) -> Command:
    steer, throttle, brake = command
    torques = command.wheel_torques_nm and limit_torques(limits, command.wheel_torques_nm)
    return Command(
        float(limit_steer(limits, steer)), *limit_pedals(limits, throttle, brake), torques
    )


def _track_of(folder: RunFolder, config: RunConfig) -> Track:
    """The folder's copy has the cones in another order, which gives the sensors other noise."""
    copy = load_track(folder.track, config.vehicle)
    with suppress(InputError):  # its file may be gone
        if have_the_same_cones(track := config.load_track(), copy):
            return track
    logging.getLogger(__name__).warning(
        "%s is no longer the race's track, so its copy is used; the sensors' noise may differ",
        config.track,
    )
    return copy
