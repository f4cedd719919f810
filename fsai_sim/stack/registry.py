"""Finding a stage by name."""

from fsai_sim.inputs import stage_names
from fsai_sim.support.plugins import Registry

OUTSIDE_STAGE = stage_names.OUTSIDE_STAGE
SIMULATED = "simulated"
REAL_CARS_SLAM = "graph"  # the one that calibrates its sensors
WITHOUT_OWN_MAP = "truth", *stage_names.FORGETTING_SLAMS  # they make none of the whole track


def _registry(kind: str, group: str, package: str, **classes: str) -> Registry:
    targets = {name: f"fsai_sim.stack.{package}.{target}" for name, target in classes.items()}
    return Registry(kind, f"fsai_sim.{group}", targets)


STAGES = {
    registry.kind: registry
    for registry in (
        _registry(
            "detector",
            "detectors",
            "detection",
            simulated="simulated:SimulatedDetector",
            lidar="lidar:LidarDetector",
        ),
        _registry(
            "slam",
            "slam",
            "slam",
            ekf="ekf:EkfSlam",
            graph="graph.stage:GraphSlam",
            local_ekf="ekf:LocalEkfSlam",
            odometry="odometry:DeadReckoning",
            truth="truth:TrueMap",
        ),
        _registry(
            "planner",
            "planners",
            "planning",
            centre_line="centre_line:CentreLinePlanner",
            racing_line="racing_line:RacingLinePlanner",
        ),
        _registry(
            "tracker",
            "trackers",
            "tracking",
            pure_pursuit="pure_pursuit:PurePursuitTracker",
            lookahead="lookahead:LookaheadTracker",
            mpc="mpc.tracker:MpcTracker",
        ),
    )
}
