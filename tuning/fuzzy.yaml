# The search for fuzzy's units and gains: `fsai tune tuning/fuzzy.yaml`. `base` is where it began.
format: 1
base:
  controller: fuzzy
  vcu.ready_s: 0.2
  tuning:
    left.unit: [0.187, 0.0771, 0]
    front.unit: [0.0262, 0.0332, 0.00964]
    right.unit: [0.187, 0.0771, 0]
    steer_gain: 8.31
    drive_gain: 2.52
    cornering_share: 0.699
    braking_share: 0.77
    yaw_damping: 0.761
grid:
  track: competition
  competition.roughness: 1
  competition.max_width_m: 3.4  # as narrow as most events
  seed: 1000..1007
  conditions: [default, race_day]
held_back: {seed: 2000..2005}
costs: {cone: 0.2, off_course: 0.5}
search:
  tuning.left.unit.0, tuning.right.unit.0: 0.16..0.22
  tuning.left.unit.1, tuning.right.unit.1: 0.068..0.083
  tuning.front.unit.1: 0.03..0.05
  tuning.front.unit.2: 0.009..0.012
  tuning.steer_gain: 7.1..10.0
  tuning.drive_gain: 2.0..3.0
  tuning.cornering_share: 0.63..0.84
  tuning.braking_share: 0.65..0.85
  tuning.yaw_damping: 0.61..0.91
budget: {trials: 14}
