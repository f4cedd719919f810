# Where mpc breaks, from cones alone: `fsai sweep` draws experiments.png.
format: 2
base: {controller: mpc, conditions: ideal, mission: trackdrive, laps: 2, tuning.assumed_grip: 0.8}
grid:
  track: competition
  seed: 0..3
experiments:
  - vehicle.tyre.D: [0.8, 0.68, 0.56, 0.44, 0.32]
  - perception noise:
      x1: {sensors.cones: {range_noise_m: 0.05, bearing_noise_rad: 0.007, miss_rate: 0.05, wrong_colour_rate: 0.01, false_per_frame: 0.2}}
      x2: {sensors.cones: {range_noise_m: 0.1, bearing_noise_rad: 0.014, miss_rate: 0.1, wrong_colour_rate: 0.02, false_per_frame: 0.4}}
      x4: {sensors.cones: {range_noise_m: 0.2, bearing_noise_rad: 0.028, miss_rate: 0.2, wrong_colour_rate: 0.04, false_per_frame: 0.8}}
      x6: {sensors.cones: {range_noise_m: 0.3, bearing_noise_rad: 0.042, miss_rate: 0.3, wrong_colour_rate: 0.06, false_per_frame: 1.2}}
      x9: {sensors.cones: {range_noise_m: 0.45, bearing_noise_rad: 0.063, miss_rate: 0.45, wrong_colour_rate: 0.09, false_per_frame: 1.8}}
