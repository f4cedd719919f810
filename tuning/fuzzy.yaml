# The search for fuzzy's units and gains: `fsai tune tuning/fuzzy.yaml`. `base` is where it began.
format: 1
base:
  controller: fuzzy
  vcu.ready_s: 0.2
  tuning:
    left: {unit: [0.149, 0.0725, 0]}
    front: {unit: [0.0158, 0.0352, 0.0092]}
    right: {unit: [0.149, 0.0725, 0]}
    steer_gain: 6.51
    drive_gain: 2.03
    cornering_share: 0.59
    braking_share: 0.79
    yaw_damping: 1.63
grid:
  track: competition
  competition.roughness: 0.5
  competition.min_width_m: 2.7  # surveyed lanes are often narrower than the rules allow
  competition.max_width_m: 3.3
  track_rules.min_width_m: 2.4
  seed: 1000..1003
  conditions: [default, race_day]
held_back: {seed: 2000..2002}
costs: {cone: 0.2, off_course: 0.5}
search:
  tuning.left.unit.0, tuning.right.unit.0: 0.13..0.17
  tuning.left.unit.1, tuning.right.unit.1: 0.064..0.078
  tuning.front.unit.1: 0.032..0.053
  tuning.front.unit.2: 0.0086..0.011
  tuning.steer_gain: 5.5..7.8
  tuning.drive_gain: 1.6..2.4
  tuning.cornering_share: 0.53..0.71
  tuning.braking_share: 0.67..0.87
  tuning.yaw_damping: 1.3..2.0
budget: {trials: 8}
