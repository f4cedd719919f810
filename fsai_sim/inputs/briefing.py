"""What a controller, and each of its stages, is told."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from fsai_sim.inputs.optional_readings import (
    NO_READINGS,
    CameraFrame,
    Fix,
    GroundSpeed,
    OptionalReadings,
    PointCloud,
)
from fsai_sim.inputs.readings import (
    NO_RAYS,
    DetectedCones,
    Imu,
    MotionReadings,
    Odometry,
    Rays,
    Wheels,
)
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle

MapMode = Literal["known", "perceived"]
MissionName = Literal[
    "acceleration", "skidpad", "autocross", "trackdrive", "inspection_a", "inspection_b", "demo"
]


class StageNames(NamedTuple):
    """Each is a registered name or `module:Class`. None leaves the choice to the named stack."""

    detector: str | None = None
    slam: str | None = None
    planner: str | None = None
    tracker: str | None = None


@dataclass(frozen=True)
class Briefing:
    """What a driver knows before the start."""

    vehicle: Vehicle
    sensors: SensorSettings
    mission: MissionName
    laps: int
    period_s: float  # between steps
    tuning: Mapping[str, Any]  # the configuration's `tuning` section
    seed: int  # for the controller's own random draws
    track: Track | None  # only with map=known
    stages: StageNames = StageNames()  # noqa: RUF009  a tuple
    before_go: "tuple[Observation, ...]" = ()  # those made before this briefing, at rest
    # Of "imu", "wheels" and "steering": those that this car lacks. They follow from its odometry.
    absent: frozenset[str] = frozenset()

    @property
    def known_track(self) -> Track | None:
        """The track, if the stack's map frame is the track's own."""
        return self.track if self.stages.slam in (None, "truth") else None


@dataclass(slots=True)  # a frozen one takes four times as long to make
class Observation:
    """What the car knows at one step."""

    time_s: float
    cones: DetectedCones
    rays: Rays
    odometry: Odometry  # drifts; starts at the origin
    imu: Imu
    wheels: Wheels
    chequered_flag: bool  # the last lap is done: stop
    ground_truth: Odometry | None  # in the track's frame; only with map=known
    # None from a sensor that is off or has yet to deliver. Their arrays are read-only.
    cloud: PointCloud | None = None
    camera: CameraFrame | None = None
    gnss: Fix | None = None
    ground_speed: GroundSpeed | None = None


# Those that are judged step by step, and not timed.
STEPPED_MISSIONS = "inspection_a", "inspection_b", "demo"


def observation_of(
    motion: MotionReadings,
    cones: DetectedCones | None,
    rays: Rays | None,
    chequered_flag: bool,
    ground_truth: Odometry | None,
    optional: OptionalReadings = NO_READINGS,
) -> Observation | None:
    """From the newest of each reading. None until the first frame of cones."""
    if cones is None:
        return None
    tick, odometry, imu, wheels = motion
    told = odometry, imu, wheels, chequered_flag, ground_truth
    return Observation(tick / TICKS_PER_SECOND, cones, rays or NO_RAYS, *told, *optional)
