# What one city car sees: for each cell, the distance in each channel, or +inf for nothing.
std_msgs/Header header
float64 mount_x  # of the sensor, ahead of the frame's origin
float64[] bearings
float64[] car
float64[] waypoint
float64[] kerb
