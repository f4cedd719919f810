# Every noise figure is one standard deviation. Delays are whole 10 ms ticks.
format: 1
cones:
  rate_hz: 10
  delay_s: 0.1
  range_m: 20
  view_deg: 180
  colour_range_m: 12
  range_noise_m: 0.05
  bearing_noise_rad: 0.007
  miss_rate: 0.05
  wrong_colour_rate: 0.01
  false_per_frame: 0.2
rays:  # against the lines that join the cones, at the control rate
  angles_deg: [-75, -30, -15, 0, 15, 30, 75]
  delay_s: 0.02
  range_m: 30
  noise_m: 0.03
  mount_x_m: 1.53  # ahead of the rear axle
lidar:  # against the cones themselves
  rate_hz: 10
  beams: 1081
  view_deg: 270
  range_m: 30
  noise_m: 0.02
  mount_x_m: 2.1
motion:  # at the control rate; scale error and bias are drawn once a run
  wheel_scale_error: 0.01
  wheel_noise_mps: 0.02
  gyro_bias_rad_per_s: 0.002
  gyro_noise_rad_per_s: 0.003
  accelerometer_noise_mps2: 0.05
  heading_noise_rad: 0.005
errors: {}  # such as mount_yaw_deg: 1.2; the conditions draw those that are not given
