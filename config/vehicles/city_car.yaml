# A small car for the city, governed to 30 km/h. It stands for no real one.
format: 1
mass_kg: 1000
yaw_inertia_kgm2: 1400
cog_to_front_m: 1.15
cog_to_rear_m: 1.35
cog_height_m: 0.55
wheel_track_m: 1.5
wheel_radius_m: 0.3
drag_kg_per_m: 0.4
rolling_resistance: 0.03
body: {length_m: 3.8, width_m: 1.7, tail_m: 0.6}
tyre: {B: 10, D: 0.9}
steering: {max_deg: 40, rate_rad_per_s: 1.5}
drive: {axles: front, axle_torque_nm: 850, torque_caps: [], max_rpm: 265, reverse_rpm: 60}
brakes: {deceleration_mps2: 6}
