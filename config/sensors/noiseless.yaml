# The default sensors' ranges, views and rates, with no noise, error or delay.
format: 1
cones:
  delay_s: 0
  colour_range_m: 500
  range_noise_m: 0
  bearing_noise_rad: 0
  miss_rate: 0
  wrong_colour_rate: 0
  false_per_frame: 0
rays: {delay_s: 0, noise_m: 0}
lidar: {noise_m: 0}
motion:
  wheel_scale_error: 0
  wheel_noise_mps: 0
  gyro_bias_rad_per_s: 0
  gyro_noise_rad_per_s: 0
  accelerometer_noise_mps2: 0
  heading_noise_rad: 0
errors:
  mount_yaw_deg: 0
  mount_x_m: 0
  skew_s_per_rad: 0
  time_offset_s: 0
  stamp_jitter_s: 0
  uneven_rate: 0
  lost_frames: 0
  gap_s: 0
  gaps_per_minute: 0
  min_range_m: 0
  clutter_per_100_m: 0
gnss: {noise_m: 0, drift_m: 0, speed_noise_mps: 0}
ground_speed: {noise_mps: 0, scale_error: 0}
lidar3d: {range_noise_m: 0, dropout: 0}
camera: {pixel_noise: 0, depth_noise_per_m: 0}
