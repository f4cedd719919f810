# The spreads are estimates of what one car varies by between a test day and an event.
format: 1
model: four_wheel
spread:
  grip: 0.15
  mass: 0.1
  steering_gain: 0.08
  balance: 0.04
  steering_offset_deg: 1
  steering_lag_s: 0.1
sensing:
  true_side_slip: false
  true_lane_rays: false
  occlusion: true
  movable_cones: true
