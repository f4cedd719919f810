# Hesai Pandar40P at 20 Hz, single return, on top of the main hoop: as in FSKITTI's Alverca clouds.
# At 10 Hz its azimuth step is 0.2 degrees.
format: 1
rate_hz: 20
azimuth_step_deg: 0.4
mount: {x_m: 0.6, z_m: 1.05}
elevations_deg: [
  -25, -19, -14, -13, -12, -11, -10, -9, -8, -7,
  -6, -5.67, -5.33, -5, -4.67, -4.33, -4, -3.67, -3.33, -3, -2.67, -2.33,
  -2, -1.67, -1.33, -1, -0.67, -0.33, 0, 0.33, 0.67, 1, 1.33, 1.67,
  2, 3, 5, 8, 11, 15,
]
min_range_m: 0.3
range_m: 200
range_noise_m: 0.02
