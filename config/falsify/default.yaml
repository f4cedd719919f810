# What `fsai falsify` searches without a file. A sound stack should survive any three at once.
# Each range goes from its mild end to its harsh one. The sizes are estimates, not measurements.
format: 2
grid:
  track: [competition, random]
  seed: 0..99
faults:
  dropout: {at: {along_m: anywhere}, for_s: 0.1..0.6 step 0.05, drop: perception}
  late_frames: {at: {along_m: anywhere}, for_s: 0.5..3 step 0.5, delay: {perception: 0.02..0.3 step 0.02}}
  low_sun:
    at: {along_m: anywhere}
    for_s: 0.5..4 step 0.5
    set: {sensors.cones.colour_range_m: 0, sensors.cones.miss_rate: 0.1..0.4 step 0.05}
  spray:
    at: {along_m: anywhere}
    for_s: 0.5..4 step 0.5
    set: {sensors.cones.false_per_frame: 0.5..2 step 0.25}
  short_sight: {at: {along_m: anywhere}, for_s: 0.5..4 step 0.5, set: {sensors.cones.range_m: 18..10 step 1}}
  frozen_imu: {at: {along_m: anywhere}, for_s: 0.05..0.15 step 0.05, freeze: imu}
  frozen_wheels: {at: {along_m: anywhere}, for_s: 0.05..0.3 step 0.05, freeze: wheels}
  late_command: {at: {along_m: anywhere}, for_s: 0.5..3 step 0.5, delay: {command: 0.01..0.04 step 0.01}}
  slow_steering: {at: {along_m: anywhere}, for_s: 0.5..4 step 0.5, set: {actual.steering.lag_s: 0.01..0.06 step 0.01}}
  damp_patch: {at: {along_m: anywhere}, for_s: 0.5..4 step 0.5, set: {grip: 0.99..0.92 step 0.01}}
  missing_cone: {missing_cone: {along_m: anywhere, side: [left, right]}}
  stray_cone: {cone: {along_m: anywhere, left_m: [3, -3], colour: [blue, yellow, orange]}}
  next_door: {neighbour: {gap_m: 8..5 step 0.5}}
  crooked_start: {start: {yaw_deg: [-4, -2, 2, 4]}}
