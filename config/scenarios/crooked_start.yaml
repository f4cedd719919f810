# The car is staged off the centre line, and points at the cones.
format: 1
events:
  - {start: {left_m: 0.3, yaw_deg: 8}}
