# The FS-AI API's car. Mass, dimensions and limits are the organisers'; the lines marked
# "estimate" are not measurements (see docs/vehicle.md).
format: 1
mass_kg: 300
yaw_inertia_kgm2: 166  # estimate
cog_to_front_m: 0.765
cog_to_rear_m: 0.765
cog_height_m: 0.3  # estimate
wheel_track_m: 1.2
wheel_radius_m: 0.2525
drag_kg_per_m: 0.14  # force = this x speed squared
downforce_kg_per_m: 0
rolling_resistance: 0.0214
body: {length_m: 2.815, width_m: 1.43, tail_m: 0.564}
tyre: {B: 12.56, C: 1.38, D: 0.8, E: -0.58}  # estimate
steering:
  max_deg: 21
  step_deg: 0.1
  rate_rad_per_s: 0.84  # estimate
  delay_s: 0.05  # estimate
drive:
  axles: all
  axle_torque_nm: 195
  # Above each wheel speed in rpm, the most torque on one axle in Nm.
  torque_caps: [[300, 150], [400, 120], [500, 100], [600, 85], [700, 50]]
  max_rpm: 1143
  max_power_w: null
brakes:
  deceleration_mps2: 9.2
  front_share: 0.65  # estimate
