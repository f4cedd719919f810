# The experiments of Walotek and others (2021), on our car: `fsai sweep` draws experiments.png.
format: 2
base:
  controller: fuzzy
  conditions: ideal
  vehicle.drive.torque_caps: []  # so that the torque asked for is there at every speed
grid:
  track: competition
  seed: 0..9
  tuning.preset: [default, paper]
experiments:
  - vehicle.drive.axle_torque_nm: [25, 50, 100, 195, 300, 450]
  - drive:  # equal total torque
      front: {vehicle.drive.axles: front, vehicle.drive.axle_torque_nm: 390}
      rear: {vehicle.drive.axles: rear, vehicle.drive.axle_torque_nm: 390}
      all: {vehicle.drive.axles: all, vehicle.drive.axle_torque_nm: 195}
  - vehicle.tyre.D: [0.4, 0.5, 0.6, 0.8, 1.2, 1.6]
