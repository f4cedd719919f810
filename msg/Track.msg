# A station is a distance along the lane's centre line.
std_msgs/Header header
string name
string event  # circuit, acceleration or skidpad
ConeArray cones

# The lane, as gates in driving order: the x, y of each gate's left and right end.
bool closed
float64[] left
float64[] right
float64[] edges  # what rays hit: x1, y1, x2, y2 of each segment

float64 start_x  # of base_link
float64 start_y
float64 start_yaw
float64 start_station
float64[] timing_stations
