"""The core's values as the messages of eufs_msgs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from eufs_msgs import msg
from geometry_msgs.msg import Point
from std_msgs.msg import Header

from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.vcu_codes import Mission, State

# Numbers, because forks rename the constants: CanState's, SetMission's, and the word in state_str.
MISSIONS = {
    Mission.NONE: (10, 0, "NOT_SELECTED"),
    Mission.ACCELERATION: (11, 1, "ACCELERATION"),
    Mission.SKIDPAD: (12, 2, "SKIDPAD"),
    Mission.AUTOCROSS: (13, 3, "AUTOCROSS"),
    Mission.TRACKDRIVE: (14, 4, "TRACKDRIVE"),
    Mission.STATIC_INSPECTION_A: (18, 8, "DDT_INSPECTION_A"),
    Mission.STATIC_INSPECTION_B: (19, 9, "DDT_INSPECTION_B"),
    Mission.DEMO: (15, 10, "AUTONOMOUS_DEMO"),
}
_SIM2_NAMES = {Mission.TRACKDRIVE: "TRACK_DRIVE", Mission.DEMO: "DDT_AUTONOMOUS_DEMO"}
BY_AMI_STATE = {numbers[0]: mission for mission, numbers in MISSIONS.items()}
BY_SET_MISSION = {numbers[1]: mission for mission, numbers in MISSIONS.items()}
_LISTS = "blue", "yellow", "orange", "big_orange", "unknown_color"  # in the order of Colour
_PROBABILITIES = "blue_prob", "yellow_prob", "orange_prob", "big_orange_prob", "unknown_prob"
_LEAST_SLIP_MPS = 1.0
_BATTERY_V = 48.0  # nominal: no battery is simulated


def can_state(state: State, mission: Mission) -> Any:
    return msg.CanState(as_state=state - State.OFF, ami_state=MISSIONS[mission][0])


def state_text(state: State, mission: Mission, flag_name: str, flag: bool) -> str:
    name = state.name.removesuffix("_BRAKE")
    return f"AS:{name} AMI:{MISSIONS[mission][2]} {flag_name}:{str(flag).upper()}"


def sim2_state_text(state: State, mission: Mission) -> str:
    return f"AMIState: {_SIM2_NAMES.get(mission, MISSIONS[mission][2])}  ASState: {state.name}"


def cone_array(
    head: Header, positions: Floats, colours: Any, covariances: Floats | None = None
) -> Any:
    message = msg.ConeArrayWithCovariance(header=head)
    lists = [getattr(message, f"{name}_cones") for name in _LISTS]
    for colour, fields in _cones(positions, colours, covariances):
        lists[colour].append(msg.ConeWithCovariance(**fields))
    return message


def probability_array(
    head: Header, positions: Floats, colours: Any, covariances: Floats | None = None
) -> Any:
    """eufs_sim2's type. A cone's id is its place in the list."""
    cones = [
        msg.ConeWithColorProbability(id=index, **{_PROBABILITIES[colour]: 1.0}, **fields)
        for index, (colour, fields) in enumerate(_cones(positions, colours, covariances))
    ]
    return msg.ConeWithColorProbabilityArray(header=head, cones=cones)


def _cones(
    positions: Floats, colours: Any, covariances: Floats | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    spreads = np.zeros((len(colours), 4)) if covariances is None else covariances.reshape(-1, 4)
    for (x, y), colour, spread in zip(positions.tolist(), colours, spreads, strict=True):
        yield colour, {"point": Point(x=x, y=y), "covariance": spread}


def front_slip(twist: Any, steer: float, vehicle: Vehicle) -> float:
    """As eufs_sim has it: of the left tyre, from a twist midway between the axles."""
    sideways = twist.linear.y + twist.angular.z * vehicle.wheelbase_m / 2
    forward = max(twist.linear.x, _LEAST_SLIP_MPS) - twist.angular.z * vehicle.wheel_track_m / 2
    return math.atan2(sideways, forward) - float(steer)


def car_state(odometry: Any, ax: float, ay: float, slip_angle: float) -> Any:
    """From a nav_msgs/Odometry."""
    message = msg.CarState(
        header=odometry.header,
        child_frame_id=odometry.child_frame_id,
        pose=odometry.pose,
        twist=odometry.twist,
        slip_angle=slip_angle,
        state_of_charge=_BATTERY_V,
    )
    message.linear_acceleration.x, message.linear_acceleration.y = ax, ay
    return message


def wheel_speeds(head: Header, steering: float, speeds: list[float]) -> Any:
    message = msg.WheelSpeedsStamped(header=head)
    wheels = message.speeds
    wheels.steering = steering
    wheels.lf_speed, wheels.rf_speed, wheels.lb_speed, wheels.rb_speed = speeds
    return message
