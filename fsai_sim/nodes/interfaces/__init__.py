"""The topics, and the core's values as ROS messages."""
