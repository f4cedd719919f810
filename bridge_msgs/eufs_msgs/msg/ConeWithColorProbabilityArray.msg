std_msgs/Header header
ConeWithColorProbability[] cones
