"""One race. `ros2 launch fsai_sim race.launch.py --show-args` lists the arguments."""

from launch import LaunchDescription

from fsai_sim.nodes.ros2_launch import race_actions


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(race_actions())
