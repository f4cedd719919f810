std_msgs/Header header
float64 throttle
float64 steering
float64 brake
