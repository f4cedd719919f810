# A path for the rear axle, in driving order, with what nav_msgs/Path has no room for.
std_msgs/Header header
float64[] x
float64[] y
float64[] speed  # m/s at each point, or empty
bool closed      # the last point leads on to the first
float64[] left   # the track boundaries: x, y of each cone in driving order, or empty
float64[] right
