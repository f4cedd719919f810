"""Text and bars that ride beside the car."""

import math
from typing import Any

from visualization_msgs.msg import Marker

from fsai_sim.nodes.viz.markers import WHITE, Rgb, marker, text
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.results.result import lap_clock_s
from fsai_sim.vehicle.state import CarState

_BAR_M, _BAR_PITCH_M = 0.4, 0.7
_BAR_FOOT_M = 5.85  # at the top of the chase view, which shows little of the ground behind the car
_BAR_PAINTS: dict[str, Rgb] = {
    "red": (1.0, 0.2, 0.15),
    "yellow": (1.0, 0.85, 0.05),
    "green": (0.15, 0.85, 0.3),
}


def telemetry_markers(car: CarState, status: RaceStatus, laps: int) -> list[Marker]:
    """Two panels of text that ride beside the car."""
    headline = {
        Phase.WAITING: car.vcu_state.name,
        Phase.RACING: f"lap {max(status.lap, 1)} of {laps}",
        Phase.FINISHED: f"FINISHED {status.reason}".strip(),
        Phase.DNF: f"DNF: {status.reason}",
    }.get(status.phase, status.phase.name)
    last = f"{status.lap_times_s[-1]:.2f} s" if status.lap_times_s else "-"
    race = [
        car.fault.name if car.fault else headline,
        f"lap time {lap_clock_s(status):.2f} s",
        f"last lap {last}",
        f"cones hit {len(status.hit_cones)}",
    ]
    motion = [
        f"speed {car.vx:.1f} m/s",
        f"lateral {car.ay:+.1f} m/s2",
        f"yaw rate {car.yaw_rate:+.2f} rad/s",
        f"checkpoint {math.degrees(status.checkpoint_angle):+.0f} deg",
    ]
    return [
        text("overlay", number, "\n".join(lines), 0.22, WHITE, (-1.0, y, 0.8))
        for number, (lines, y) in enumerate(((race, 3.4), (motion, -3.4)))
    ]


def explanation_markers(explanation: Any) -> list[Marker]:
    """A row of bars above the car, painted by the last word of their names, and the text."""
    markers = [text("text", 0, explanation.text, 0.11, WHITE, (-4.6, 0.0, _BAR_FOOT_M + 0.62))]
    for number, (name, value) in enumerate(
        zip(explanation.names, explanation.values, strict=False)
    ):
        y = ((len(explanation.names) - 1) / 2 - number) * _BAR_PITCH_M
        height = max(_BAR_M * min(value, 1.0), 0.01)
        paint = _BAR_PAINTS.get(name.rpartition(" ")[2], WHITE)
        middle = -3, y, _BAR_FOOT_M + height / 2
        markers += [
            marker(Marker.CUBE, "bars", number, (0.05, 0.45, height), paint, at=middle),
            text(
                "names", number, name.replace(" ", "\n"), 0.11, WHITE, (-3.2, y, _BAR_FOOT_M - 0.17)
            ),
        ]
    return markers
