geometry_msgs/Point point
float64[4] covariance
