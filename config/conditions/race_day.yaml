# The spreads are estimates of what one car varies by between a test day and an event.
format: 2
preset: ideal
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
sensor_errors:  # about those of a real drive; each is drawn within a quarter of its size
  mount_yaw_deg: 1.2  # these four go either way
  mount_x_m: 0.05
  skew_s_per_rad: 0.02
  time_offset_s: 0.01
  stamp_jitter_s: 0.01
  uneven_rate: 0.3
  lost_frames: 0.25
  gap_s: 0.8
  gaps_per_minute: 6
  min_range_m: 2.5
  clutter_per_100_m: 10
