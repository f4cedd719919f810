int8 STATUS_NO_FIX=-1
int8 STATUS_FIX=0

std_msgs/Header header
int8 status
float64 latitude
float64 longitude
float64 altitude
float64[9] position_covariance
geometry_msgs/Quaternion orientation
float64[9] orientation_covariance  # -1 on the diagonal: not measured
float64 velocity_east
float64 velocity_north
float64 velocity_up
float64[9] velocity_covariance
