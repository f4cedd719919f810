"""From launch arguments to processes, under `ros2 launch` or `fsai launch`."""
