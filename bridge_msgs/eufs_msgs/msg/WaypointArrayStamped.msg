std_msgs/Header header
Waypoint[] waypoints
