"""A controller on a real car: `ros2 launch fsai_sim drive.launch.py --show-args`."""

from launch import LaunchDescription

from fsai_sim.support.startup import use_active_environment


def generate_launch_description() -> LaunchDescription:
    use_active_environment()
    from fsai_sim.nodes.launching.ros2_launch import launch_actions

    return LaunchDescription(launch_actions("drive"))
