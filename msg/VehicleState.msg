# The truth about the car, at every tick.
std_msgs/Header header
uint64 tick  # 10 ms each, since the start or the last reset

# base_link in the map frame, and its velocity in the body frame
float64 x
float64 y
float64 yaw
float64 vx
float64 vy
float64 yaw_rate

# at the centre of gravity
float64 ax
float64 ay

float64 steer

# the requests, after the limits
float64 steer_cmd
float64 throttle
float64 brake

# as in VehicleStatus
uint8 vcu_state
uint8 fault
string command_source
