# Front left, front right, rear left, rear right.
std_msgs/Header header
float64[4] rpm
uint16[4] pulse_counts  # 20 a turn
float64 steering_angle  # rad, as the wheels stand
