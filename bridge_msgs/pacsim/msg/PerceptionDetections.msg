std_msgs/Header header
Landmark[] detections
