"""From the arguments of drive.launch.py to its processes."""

import sys
import uuid
from functools import partial
from pathlib import Path

from fsai_sim.analysis.drives.topics import ROLES, parse_topic_choices
from fsai_sim.nodes.launching.graph import Graph, Launch, node, viewer
from fsai_sim.nodes.launching.live import LIVE_ARGUMENTS, take_live_arguments
from fsai_sim.nodes.launching.race import LAUNCH as RACE
from fsai_sim.nodes.launching.race import overrides_of, require_cantools
from fsai_sim.race.config import load_config
from fsai_sim.race.drive.folder import DriveFolder
from fsai_sim.race.drive.outcome import read_changes
from fsai_sim.race.drive.settings import DrivePlan, DriveSettings
from fsai_sim.race.warm_up import warm_up
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Tree, settings_text, validate
from fsai_sim.vehicle.can.bus import join_bus

_ROLES = [role for role in ROLES if role not in ("command", "track")]
_AS_IN_A_RACE = "policy", "laps", "vehicle", "sensors", "config", "out", "force", "rviz"
_ARGUMENTS = {
    **{role: f"the topic for {role} (default: found by its type)" for role in _ROLES},
    "output": "ackermann (by speed), command or can (default: ackermann)",
    "output_topic": "for ackermann or command (default: cmd or command)",
    "mission": "as in a race (default: autocross; on CAN, the one that is chosen on the car)",
    "max_speed": "in m/s (default: 5)",
    "cones_timeout_s": "brake when the newest cones are older (default: 0.5)",
    "odom_timeout_s": "brake when the newest odometry is older (default: 0.25)",
    "step_timeout_s": "brake when the stack's newest answer is older (default: 0.25)",
    "resume_within_s": "after braking for longer, the car needs a new Go (default: 1)",
    "use_sim_time": "follow /clock, as a bag or a simulator gives it (default: false)",
    "controller": "a name or module:Class (default: lookahead)",
    "detector": "a name or module:Class (default: lidar for clouds, and otherwise none is needed)",
    "slam": "a name or module:Class (default: graph for lookahead and mpc)",
    **dict.fromkeys(("planner", "tracker"), "a name or module:Class (default: the controller's)"),
    **{name: RACE.arguments[name] for name in _AS_IN_A_RACE},
    **LIVE_ARGUMENTS,
    "record": "record a rosbag of the inputs and outputs (default: true)",
    "namespace": "for the drive's own nodes, services and output (default: none)",
}


def _plan(given: dict[str, str]) -> Graph:
    file, out = (
        Path(given.pop(name)).expanduser() if name in given else None for name in ("config", "out")
    )
    force = validate(given.pop("force", False), bool, "force")
    live = take_live_arguments(given)
    topics = [f"{role}={given.pop(role)}" for role in _ROLES if role in given]
    parse_topic_choices(topics)
    own: Tree = {name: given.pop(name) for name in DriveSettings.__struct_fields__ if name in given}
    overrides = overrides_of(given)
    if "mission" not in own:
        usual = None if own.get("output") == "can" else "autocross"
        own["mission"] = load_config(file, overrides).mission or usual
    settings = validate({**own, "topics": topics}, DriveSettings)
    plan = DrivePlan(uuid.uuid4().hex, settings, str(file.resolve()) if file else None, overrides)
    race = plan.race_for(settings.mission)
    if settings.output == "can":
        require_cantools("output")
        if race.config.can.socketcan:
            join_bus(race.config.can).close()  # which refuses an interface that is not up
    namespace = f"{settings.namespace.rstrip('/')}/drive"
    rviz = viewer("race", namespace, settings.rviz, has_clock=False)
    warm_up(race)
    if out and DriveFolder(out).bag.exists():
        raise InputError(
            f"{out}: has a drive's bag, which is never overwritten: choose another out"
        )
    folder = DriveFolder.start(race.config, "drive", out, force)
    folder.write(folder.plan, settings_text(plan))
    names = ["drive_guard", "drive_stack", *["drive_recorder"] * settings.record]
    processes = [
        node(name, namespace, run_folder=folder.path, use_sim_time=settings.use_sim_time)
        for name in names
    ]
    if (page := live.parameters(bool(rviz))) or rviz:
        processes.append(node("drive_visualizer", namespace, run_folder=folder.path, **page))
    return Graph([*processes, *rviz], "drive_guard", partial(_conclude, folder), True)


def _conclude(folder: DriveFolder) -> int:
    if not folder.guard.exists():
        print(f"the drive ended without a result; its folder is {folder.path}", file=sys.stderr)
        return 1
    last = read_changes(folder)[-1]
    if last.state == "finished":
        print("The car finished its mission, by its own count, and stands.")
    else:
        print(f"The car did not finish: {last.reason}.")
    print(f"Saved in {folder.path}")
    return int(last.state != "finished")


LAUNCH = Launch(_ARGUMENTS, _plan)
