# The car is as the stack is told, and some of the sensors are ideal.
format: 2
model: null  # the vehicle's own
spread:  # the actual car is drawn evenly from this far either side of the told one
  grip: 0  # shares of the told value
  mass: 0
  steering_gain: 0
  balance: 0  # of the weight, moved between the axles
  steering_offset_deg: 0
  steering_lag_s: 0  # only ever added
sensing:
  true_side_slip: true  # false: odometry has only the wheels and the gyro
  true_lane_rays: true  # false: rays hit the edges that join the detected cones
  occlusion: false
  movable_cones: false
sensor_errors: null  # or their typical sizes, as in race_day.yaml
wet: []  # such as {from_m: 40, to_m: 70, grip: 0.6}, along the lane from the start
