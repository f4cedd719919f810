# The car of the FSAI Unity driving simulator, where it differs from ads_dv.
format: 1
mass_kg: 225
yaw_inertia_kgm2: 31.27
cog_to_front_m: 0.869
cog_to_rear_m: 0.711
wheel_track_m: 1.4
drag_kg_per_m: 1.0
downforce_kg_per_m: 1.9
rolling_resistance: 0
tyre: {D: 1.6}
drive: {axles: rear, torque_caps: []}  # 195 Nm gives 3.432 m/s², up to 30.2 m/s
brakes: {deceleration_mps2: 10}
