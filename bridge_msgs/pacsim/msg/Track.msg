std_msgs/Header header
bool lanes_first_with_last_connected
Landmark[] left_lane
Landmark[] right_lane
Landmark[] unknown
Landmark[] time_keeping_gates
