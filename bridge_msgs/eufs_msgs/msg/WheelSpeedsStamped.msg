std_msgs/Header header
WheelSpeeds speeds
