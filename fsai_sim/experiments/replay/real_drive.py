"""Any team's bag fed to a driver."""

from dataclasses import replace

from fsai_sim.analysis.drives.recorded_drive import RecordedDrive
from fsai_sim.experiments.replay.replayer import Replayer, require_own_driver
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS
from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.drive.rays import CastRays
from fsai_sim.race.drive.real_car import refuse_simulated_inputs
from fsai_sim.race.settings.controller_settings import settle_controller, with_real_cars_slam
from fsai_sim.sim.setup import briefing_for
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Tree, to_tree

# The stack is not to stop for a finish, since the recorded car did not.
_DEFAULTS = {"controller": "mpc", "mission": "trackdrive", "laps": 10_000}


def asked_for(layers: list[Tree]) -> RunConfig:
    """Before the bag is opened."""
    config = load_config(None, [_DEFAULTS, *layers])
    require_own_driver(config)
    return config


def configure(drive: RecordedDrive, layers: list[Tree]) -> RunConfig:
    """The first layer has the flags. `--sensors` replaces what was measured, but not the mounts."""
    (flags, *assignments), measured, asked = layers, to_tree(drive.sensors), asked_for(layers)
    if asked.detector == "lidar" and not drive.has_clouds:
        raise InputError("detector: lidar needs clouds; name their topic with --topic cloud=TOPIC")
    recorded: Tree = {name: {"enabled": measured[name]["enabled"]} for name in OPTIONAL_SENSORS}
    recorded["cones"] = {"mount": measured["cones"]["mount"]}
    if drive.has_clouds:
        recorded["lidar3d"] |= {key: measured["lidar3d"][key] for key in ("mount", "rate_hz")}
    implied: Tree = {"detector": "lidar"} if drive.has_clouds and not asked.detector else {}
    implied |= {} if asked.laps else {"laps": 1}  # another mission has dropped the default
    first = _DEFAULTS | {"sensors": measured}
    config = load_config(None, [first, flags, {"sensors": recorded}, *assignments, implied])
    config = settle_controller(with_real_cars_slam(config))
    refuse_simulated_inputs(config, drive.sensors)
    return config


def replay(drive: RecordedDrive, config: RunConfig, replayer: Replayer) -> None:
    briefing = replace(briefing_for(config, None), absent=drive.absent)
    rays = CastRays(briefing)
    with replayer.running(config.controller, briefing):
        for observation in drive.observations(briefing.period_s):
            replayer.answer(rays.added_to(observation, replayer.detections))
