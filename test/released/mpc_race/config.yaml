format: 1
track: acceleration
controller: mpc
mission: acceleration
laps: 1
map: perceived
seed: 0
tuning: {assumed_grip: null, grip_share: 0.96, exploring_share: 0.72, clearance_m: 0.1,
  map_error_m: 0.07, max_speed_mps: 100.0, stages: 17, stage_s: 0.08, solve_every_s: 0.04,
  max_iterations: 400, heed_flag: true}
vehicle:
  mass_kg: 300.0
  yaw_inertia_kgm2: 166.0
  cog_to_front_m: 0.765
  cog_to_rear_m: 0.765
  cog_height_m: 0.3
  wheel_track_m: 1.2
  wheel_radius_m: 0.2525
  drag_kg_per_m: 0.14
  downforce_kg_per_m: 0.0
  rolling_resistance: 0.0214
  body: {length_m: 2.815, width_m: 1.43, tail_m: 0.564}
  tyre: {B: 12.56, C: 1.38, D: 0.8, E: -0.58}
  steering: {max_deg: 21.0, step_deg: 0.1, rate_rad_per_s: 0.84, delay_s: 0.05}
  drive:
    axles: all
    axle_torque_nm: 195.0
    torque_caps:
    - [300.0, 150.0]
    - [400.0, 120.0]
    - [500.0, 100.0]
    - [600.0, 85.0]
    - [700.0, 50.0]
    max_rpm: 1143.0
    max_power_w: null
    reverse_rpm: 0.0
  brakes: {deceleration_mps2: 9.2, front_share: 0.65}
sensors:
  cones: {rate_hz: 10.0, delay_s: 0.1, range_m: 20.0, view_deg: 180.0, colour_range_m: 12.0,
    range_noise_m: 0.05, bearing_noise_rad: 0.007, miss_rate: 0.05, wrong_colour_rate: 0.01,
    false_per_frame: 0.2}
  rays:
    angles_deg: [-75.0, -30.0, -15.0, 0.0, 15.0, 30.0, 75.0]
    delay_s: 0.02
    range_m: 30.0
    noise_m: 0.03
    mount_x_m: 1.53
  lidar: {rate_hz: 10.0, beams: 1081, view_deg: 270.0, range_m: 30.0, noise_m: 0.02,
    mount_x_m: 2.1}
  motion: {wheel_scale_error: 0.01, wheel_noise_mps: 0.02, gyro_bias_rad_per_s: 0.002,
    gyro_noise_rad_per_s: 0.003, accelerometer_noise_mps2: 0.05}
control: {rate_hz: 50.0, ackermann: auto}
vcu: {ready_s: 0.2, watchdog_s: 0.1}
rules:
  acceleration: {cone_s: 2.0, off_course_s: null, stop_within_m: 100.0, unsafe_stop_is_dnf: true}
  skidpad: {cone_s: 0.2, off_course_s: null, stop_within_m: 25.0, unsafe_stop_is_dnf: true}
  autocross: {cone_s: 2.0, off_course_s: 10.0, stop_within_m: 30.0, unsafe_stop_is_dnf: true}
  trackdrive: {cone_s: 2.0, off_course_s: 10.0, stop_within_m: 30.0, unsafe_stop_is_dnf: false}
  trackdrive_laps: 10
  auto_stop: false
  stuck_s: 15.0
  lost_m: 12.0
  timeout_s: null
generator: {harmonics: 5, amplitude: 0.3333333333333333, min_radius_m: null, width_m: 3.5,
  cone_gap_m: 4.5}
competition: {min_radius_m: null, min_width_m: 3.0, max_width_m: 5.0, roughness: 0.0}
track_rules: {min_width_m: 3.0, max_cone_gap_m: 5.0, min_hairpin_diameter_m: 9.0,
  max_straight_m: 80.0, min_lap_m: 200.0, max_lap_m: 500.0}
graph: {speed: max, lockstep: true, rviz: false, record: false, namespace: '', map_to_odom: controller,
  auto_start: true, keep_alive: false, controller_timeout_s: 10.0}
