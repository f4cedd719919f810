# Distances to the lines that join the cones.
std_msgs/Header header  # the stamp is the time of capture
float64[] angles  # rad from straight ahead, positive left
float64[] ranges  # m, or +inf where nothing is within range
