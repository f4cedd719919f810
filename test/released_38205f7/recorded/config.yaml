format: 1
track: acceleration
controller: lookahead
detector: null
slam: null
planner: null
tracker: null
interface: null
mission: acceleration
laps: null
map: null
seed: 0
tuning: {spacing_m: 2.4, speed_horizon: 1.0, steering_horizon: 0.1, cornering_share: 0.86,
  braking_share: 0.8, yaw_damping: 0.5, steering_rate_share: 0.8, steering_lead_s: 0.05,
  max_speed_mps: 30.0, whole_checkpoints: false, grip_exponent: 1.5, unseen_radius_m: 3.0,
  doubted_m: 2.5, late_braking_share: 0.4, max_cut_m: 0.6, cut_reach_m: 3.5, cut_clearance_m: 0.4,
  assumed_grip: null, exploring_share: 0.72, heed_flag: true, give_up_s: 3.0, learn_vehicle: true}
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
  steering: {max_deg: 21.0, step_deg: 0.1, rate_rad_per_s: 0.84, delay_s: 0.05, lag_s: 0.0,
    offset_deg: 0.0, gain: 1.0}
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
    delay_s: 0.0
    lag_s: 0.0
  brakes: {deceleration_mps2: 9.2, front_share: 0.65, delay_s: 0.0, lag_s: 0.0}
  rear_tyre: {B: null, C: null, D: null, E: null}
  aero_front_share: null
  model: single_track
  wheels: {inertia_kgm2: null, load_sensitivity: 0.1, slip_stiffness_ratio: 1.3, ackermann: 1.0,
    roll_front_share: 0.55, differential: open}
actual: {}
conditions:
  model: null
  spread: {grip: 0.0, mass: 0.0, steering_gain: 0.0, balance: 0.0, steering_offset_deg: 0.0,
    steering_lag_s: 0.0}
  sensing: {true_side_slip: true, true_lane_rays: true, occlusion: false, movable_cones: false}
  wet: []
  actual: {}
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
  lidar3d:
    enabled: null
    rate_hz: 10.0
    delay_s: 0.0
    mount: {x_m: 2.1, y_m: 0.0, z_m: 0.35, roll_deg: 0.0, pitch_deg: 0.0, yaw_deg: 0.0}
    elevations_deg: [-15.0, -13.0, -11.0, -9.0, -7.0, -5.0, -3.0, -1.0, 1.0, 3.0,
      5.0, 7.0, 9.0, 11.0, 13.0, 15.0]
    azimuth_step_deg: 0.2
    view_deg: 360.0
    min_range_m: 0.5
    range_m: 100.0
    range_noise_m: 0.015
    beam_divergence_rad: 0.003
    dropout: 0.02
    dual_return: false
    motion_distortion: true
    clutter_per_100_m: 10.0
  camera:
    enabled: null
    rate_hz: 15.0
    delay_s: 0.0
    mount: {x_m: 0.5, y_m: 0.0, z_m: 0.85, roll_deg: 0.0, pitch_deg: 5.0, yaw_deg: 0.0}
    width: 640
    height: 360
    view_deg: 110.0
    pixel_noise: 3.0
    depth_range_m: 20.0
    depth_noise_per_m: 0.002
  gnss:
    enabled: null
    rate_hz: 10.0
    delay_s: 0.0
    mount: {x_m: 0.0, y_m: 0.0, z_m: 0.0, roll_deg: 0.0, pitch_deg: 0.0, yaw_deg: 0.0}
    latitude_deg: 52.0786
    longitude_deg: -1.0169
    altitude_m: 150.0
    noise_m: 0.3
    drift_m: 1.0
    drift_s: 60.0
    speed_noise_mps: 0.05
  ground_speed:
    enabled: null
    rate_hz: 50.0
    delay_s: 0.0
    mount: {x_m: 0.0, y_m: 0.0, z_m: 0.2, roll_deg: 0.0, pitch_deg: 0.0, yaw_deg: 0.0}
    noise_mps: 0.03
    scale_error: 0.002
  tilt: {pitch_deg_per_g: 1.0, roll_deg_per_g: 1.2}
control: {rate_hz: 50.0, ackermann: auto, declares: null}
vcu: {ready_s: 5.0, watchdog_s: 0.5}
can: {channel: vcan0, socketcan: false, timeout_s: 0.1}
bridge:
  truth_tf: null
  command_age_s: 0.15
  eufs: {variant: eufs_sim, command_mode: acceleration, select_after_s: 2.0}
  fsds: {prefixed: true, full_lock_deg: 25.0, lidar: Lidar1, camera: cam1, depth_camera: depth}
  pacsim: {steering_ratio: 0.23, gear_ratio: 12.23, wheel_radius_m: 0.206}
rules:
  acceleration: {cone_s: 2.0, off_course_s: null, stop_within_m: 100.0, unsafe_stop_is_dnf: true,
    best_s: null}
  skidpad: {cone_s: 0.2, off_course_s: null, stop_within_m: 25.0, unsafe_stop_is_dnf: true,
    best_s: null}
  autocross: {cone_s: 2.0, off_course_s: 10.0, stop_within_m: 30.0, unsafe_stop_is_dnf: true,
    best_s: null}
  trackdrive: {cone_s: 2.0, off_course_s: 10.0, stop_within_m: 30.0, unsafe_stop_is_dnf: false,
    best_s: null}
  steps: {inspection_a_rpm: 200.0, inspection_b_rpm: 50.0, spin_up_s: 10.0, spin_down_s: 5.0,
    drive_m: 10.0, stop_within_m: 10.0, tolerance: 0.05, lock_share: 0.9, demo_lock_share: 0.5,
    straight_deg: 2.0, timeout_s: 30.0}
  finish_within_s: 30.0
  trackdrive_laps: 10
  auto_stop: false
  stuck_s: 15.0
  lost_m: 12.0
  timeout_s: 2.0
generator: {harmonics: 5, amplitude: 0.3333333333333333, min_radius_m: null, width_m: 3.5,
  cone_gap_m: 4.5}
competition: {min_radius_m: null, min_width_m: 3.0, max_width_m: 5.0, roughness: 0.0,
  warp: 0.0}
track_rules: {min_width_m: 3.0, max_cone_gap_m: 5.0, min_hairpin_diameter_m: 9.0,
  max_straight_m: 80.0, min_lap_m: 200.0, max_lap_m: 500.0}
track_file:
  reverse: false
  mirror: false
  colour_codes: []
  path_width_m: null
graph:
  speed: max
  lockstep: null
  one_process: null
  rviz: false
  record: true
  record_except: []
  bag_storage: null
  namespace: ''
  map_to_odom: null
  auto_start: true
  keep_alive: false
  controller_timeout_s: 10.0
  stage_timeout_s: 2.0
