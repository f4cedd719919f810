# Every car of the city, at its rear axle, and the trips that have ended so far.
std_msgs/Header header
float64[] x
float64[] y
float64[] yaw
float64[] speed

uint32 trips  # completed
uint32 collisions
uint32 kerb_hits
uint32 timeouts
