# Cones as parallel arrays, which cost a tenth of nested messages.
uint8 BLUE=0
uint8 YELLOW=1
uint8 ORANGE=2
uint8 BIG_ORANGE=3
uint8 UNKNOWN=4

std_msgs/Header header  # for detections, the stamp is the time of capture
float64[] x
float64[] y
uint8[] colour
float64[] covariance  # xx, xy, yy of each detection in m^2. Empty for a track.
