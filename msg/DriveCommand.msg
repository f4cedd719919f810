# In lockstep, header.stamp is the stamp of the sensor messages that this command answers.
# header.frame_id names the sender, so that the car can tell several controllers apart.
std_msgs/Header header
float64 steering_angle  # rad, positive left
float64 throttle        # 0..1
float64 brake           # 0..1. Any brake zeroes the throttle.
