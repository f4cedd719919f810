"""The ROS 2 graph: the only part of the package that imports rclpy."""
