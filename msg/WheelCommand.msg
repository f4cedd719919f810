# For a car with vehicle.drive.wheel_motors. The header is as in DriveCommand.
std_msgs/Header header
float64 steering_angle       # rad, positive left
float64[4] wheel_torques_nm  # front left, front right, rear left, rear right; below zero brakes
float64 brake                # 0..1. Under any brake the torques add up to zero at most.
