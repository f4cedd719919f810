# The organisers' 2026 car, where it differs from ads_dv.
format: 1
mass_kg: 325
yaw_inertia_kgm2: 95  # estimate
wheel_track_m: 1.157
wheel_radius_m: 0.251
steering: {max_deg: 30}
drive: {axles: rear, max_power_w: 5000}
