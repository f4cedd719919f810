# The truth about a car whose model has states of its own, such as its wheels' speeds.
std_msgs/Header header
VehicleState state
float64[] extra
