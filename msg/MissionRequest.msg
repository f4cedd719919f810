# What a controller declares, beside its commands. It holds until the next one.
std_msgs/Header header
bool finished        # the mission is over, and the car at rest
bool emergency_stop  # apply the EBS
