# The search for fuzzy's units and gains: `fsai tune tuning/fuzzy.yaml`. `base` is where it began.
format: 1
base:
  controller: fuzzy
  vcu.ready_s: 0.2
  tuning:
    left.unit: [0.185, 0.081, 0]
    front.unit: [0.035, 0.03, 0.0097]
    right.unit: [0.185, 0.081, 0]
    steer_gain: 7.5
    drive_gain: 2.6
    cornering_share: 0.73
    braking_share: 0.7
    yaw_damping: 0.88
grid:
  track: competition
  competition.roughness: 1
  seed: 1000..1011
  conditions: [default, race_day]
held_back: {seed: 2000..2011}
costs: {cone: 0.2, off_course: 0.5}
search:
  tuning.left.unit.0, tuning.right.unit.0: 0.14..0.23
  tuning.left.unit.1, tuning.right.unit.1: 0.07..0.09
  tuning.front.unit.1: 0.025..0.05
  tuning.front.unit.2: 0.009..0.012
  tuning.steer_gain: 6.0..9.0
  tuning.drive_gain: 1.8..3.0
  tuning.cornering_share: 0.65..0.9
  tuning.braking_share: 0.55..0.75
  tuning.yaw_damping: 0.6..1.0
budget: {trials: 24}
