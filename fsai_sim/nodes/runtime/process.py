"""The life of a node's process. It imports little, so that signals are caught from the start."""

import logging
import os
import pkgutil
import signal
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

from fsai_sim.support.errors import InputError, in_words
from fsai_sim.support.signals import Stopped, StopRequest
from fsai_sim.support.startup import tune_process

# Fast DDS can spin for ever, holding the GIL, if a peer leaves just as a node is destroyed. By then
# the node's work is done, so an alarm ends the process.
_TEARDOWN_S = 3
EXECUTABLES = {
    "track_generator": "race.track_generator:TrackGenerator",
    "vehicle_dynamics": "race.vehicle.node:VehicleDynamics",
    "perception": "race.perception.node:Perception",
    "renderer": "race.perception.renderer:Renderer",
    "controller": "race.controller.node:ControllerNode",
    "lookahead_controller": "race.controller.node:ControllerNode",
    "fuzzy_controller": "race.controller.node:ControllerNode",
    "rl_policy": "race.controller.node:ControllerNode",
    "mpc_controller": "race.controller.node:ControllerNode",
    "keyboard": "race.manual.nodes:Keyboard",
    "joy_driver": "race.manual.nodes:Joystick",
    "can_driver": "bridges.can_driver:CanDriver",
    "eufs_bridge": "bridges.eufs:EufsBridge",
    "fsds_bridge": "bridges.fsds:FsdsBridge",
    "pacsim_bridge": "bridges.pacsim:PacsimBridge",
    "referee": "race.referee.node:RefereeNode",
    "visualizer": "viz.visualizer:Visualizer",
    "recorder": "replay.recorder:Recorder",
    "player": "replay.player:Player",
    "drive_guard": "drive.guard_node:GuardNode",
    "drive_stack": "drive.stack_node:StackNode",
    "drive_recorder": "drive.recorder:DriveRecorder",
    "drive_visualizer": "drive.visualizer:DriveVisualizer",
    "city_world": "city.world:CityWorld",
    "city_visualizer": "city.visualizer:CityVisualizer",
}
# Any other controller runs in the `controller` executable.
CONTROLLER_EXECUTABLES = {
    "lookahead": "lookahead_controller",
    "fuzzy": "fuzzy_controller",
    "policy": "rl_policy",
    "mpc": "mpc_controller",
    "keyboard": "keyboard",
    "joy": "joy_driver",
}
SIMULATOR = "simulator"  # several of those nodes in one process
_SEND_IMAGES = SIMULATOR, "perception", "renderer", "player", "eufs_bridge", "fsds_bridge"
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
LARGE_MESSAGES = Path(__file__).with_name("large_messages.xml")
QUICK_DISCOVERY = Path(__file__).with_name("quick_discovery.xml")


def main(executable: str) -> int:
    stop = StopRequest()
    tune_process()
    logging.basicConfig(format=f"[%(levelname)s] [{executable}]: %(message)s")
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        profile = LARGE_MESSAGES if executable in _SEND_IMAGES else QUICK_DISCOVERY
        os.environ.setdefault(PROFILE_VARIABLE, str(profile))
    import rclpy

    from fsai_sim.nodes.runtime.shared_process import SharedProcess

    members, common = _members(sys.argv[1:]) if executable == SIMULATOR else ([], None)
    rclpy.init(args=common, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    shared = SharedProcess() if members else None
    nodes = [
        pkgutil.resolve_name(f"fsai_sim.nodes.{EXECUTABLES[name]}")(name, stop, shared, arguments)
        for name, *arguments in members or [[executable]]
    ]
    try:
        with (
            suppress(Stopped),
            shared.taking_turns([node.turns() for node in nodes[1:]]) if shared else nullcontext(),
        ):
            nodes[0].run()
    except (InputError, OSError) as error:
        print(f"{executable}: {in_words(error)}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_TEARDOWN_S)
        for node in nodes:
            node.shut_down()
        rclpy.shutdown()
    return 0


def take_other_keys_as_ctrl_c() -> None:
    """After a `StopRequest`. Ctrl-Z or Ctrl-\\ would leave a real car with nothing to brake it."""
    for number in signal.SIGTSTP, signal.SIGQUIT:
        signal.signal(number, signal.getsignal(signal.SIGINT))


def _members(arguments: list[str]) -> tuple[list[list[str]], list[str]]:
    """Each node's executable and ROS arguments end in `--`. Those that follow are for all."""
    groups: list[list[str]] = [[]]
    for argument in arguments:
        if argument == "--":
            groups.append([])
        else:
            groups[-1].append(argument)
    *members, common = groups
    if not members or not all(member and member[0] in EXECUTABLES for member in members):
        sys.exit(f"{SIMULATOR} is started by the launch: use race.launch.py one_process:=true")
    return members, common
