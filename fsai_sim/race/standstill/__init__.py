"""Why the car stands, when a team's nodes should drive it. It needs no ROS."""
