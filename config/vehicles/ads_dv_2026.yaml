# The organisers' 2026 car, where it differs from ads_dv.
format: 1
yaw_inertia_kgm2: 95  # estimate
wheel_radius_m: 0.266  # unloaded, from the tyre's size: 225/45 R13
steering: {max_deg: 30}
drive: {axles: rear, max_power_w: 5000}
