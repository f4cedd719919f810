"""A bag in RViz: `ros2 launch fsai_sim replay.launch.py bag:=RUN`."""

from launch import LaunchDescription

from fsai_sim.support.startup import use_active_environment


def generate_launch_description() -> LaunchDescription:
    use_active_environment()
    from fsai_sim.nodes.launching.ros2_launch import launch_actions

    return LaunchDescription(launch_actions("replay"))
