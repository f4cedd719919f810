"""What the VCU sends at a tick."""

import math
from collections.abc import Iterator, Sequence

from fsai_sim.sim.can.vcu_end import VcuEnd
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.can.frames import WHEELS, encode
from fsai_sim.vehicle.can.shutdown import Cause
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.vcu_codes import State

_LOG_TICKS = 10
_EBS_ARMED, _EBS_TRIGGERED = 2, 3
_BRAKE_READY, _BRAKE_ENGAGED, _BRAKE_AVAILABLE = 1, 2, 3
_AUTONOMOUS, _TS_RUNNING, _DRIVE_AUTONOMOUS = 2, 3, 4
_AI_CAUSES = {1, 6, 7, 8, 11}  # those with a flag among the diagnostics too


def vcu_frames(
    end: VcuEnd, vehicle: Vehicle, wheel_rpm: Sequence[float], pulse_counts: Sequence[int]
) -> Iterator[Frame]:
    """The status goes last, so that an AI which answers it has heard the rest."""
    car, axles, comms = end.car.state, end.axles, end.comms
    vcu, ai = end.car.vcu, comms.newest["ai_status"]
    cause = Cause(end.shutdown.cause if end.shutdown else 0)
    flag = {cause.name.lower(): 1} if cause else {}
    ebs = _EBS_TRIGGERED if vcu.fault else _EBS_ARMED
    states = {"as_state": vcu.state, "mission": vcu.mission, "ebs_state": ebs}
    is_driving = vcu.state is State.DRIVING
    steer, steer_request = math.degrees(end.car.measured_steer), math.degrees(axles.steering_angle)

    drives = zip(axles.torques_nm, axles.requests, axles.most_torques_nm, strict=True)
    for name, (torque, asked, most) in zip(("front", "rear"), drives, strict=True):
        request = asked.torque_nm
        yield encode(f"vcu_{name}_drive", torque=torque, torque_request=request, torque_max=most)
    lock = vehicle.steering.max_deg
    yield encode("vcu_steer", angle=steer, angle_max=lock, angle_request=steer_request)
    yield encode(
        "vcu_brake",
        front=100 * axles.brakes[0],
        front_request=100 * axles.requests[0].brake,
        rear=100 * axles.brakes[1],
        rear_request=100 * axles.requests[1].brake,
        status=_BRAKE_READY,
        ebs_state=ebs,
    )
    yield encode("vcu_wheel_speeds", **dict(zip(WHEELS, map(abs, wheel_rpm), strict=True)))
    yield encode("vcu_pulse_counts", **dict(zip(WHEELS, pulse_counts, strict=True)))
    yield encode(
        "vcu_log_dynamics",
        speed=3.6 * abs(car.vx),
        speed_target=ai["speed_demand"],
        steer=steer,
        steer_target=steer_request,
        brake=100 * car.brake,
        brake_target=100 * end.car.request.brake,
        torque=100 * abs(car.throttle),
        torque_target=100 * end.car.request.throttle,
    )
    if car.tick % _LOG_TICKS == 0:
        yield encode(
            "vcu_log_status",
            **states,
            **{key: ai[key] for key in ("laps", "cones_now", "cones_in_all")},
            steering_active=is_driving,
            service_brake=_BRAKE_ENGAGED if car.brake else _BRAKE_AVAILABLE,
        )
    yield encode(
        "vcu_diagnostics",
        **{f"{name.removeprefix('ai_')}_late": 1 for name in comms.late},
        **(flag if cause in _AI_CAUSES else {}),
        system_state=_DRIVE_AUTONOMOUS,
        as_state=vcu.state,
        operating_state=_AUTONOMOUS,
    )
    yield encode(
        "vcu_status",
        **states,
        **flag,
        handshake=comms.handshake,
        operating_state=_AUTONOMOUS,
        as_switch=vcu.as_switch,
        ts_switch=1,
        go=vcu.has_taken_go,
        steering_active=is_driving,
        fault=bool(cause),
        ts_state=0 if vcu.fault else _TS_RUNNING,
        shutdown_cause=cause,
    )
