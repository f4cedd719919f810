# The search for lookahead's defaults: `fsai tune tuning/lookahead.yaml`. `base` is where it began.
format: 2
base:
  controller: lookahead
  vcu.ready_s: 0.2
  tuning:
    spacing_m: 2.4
    cornering_share: 0.92
    braking_share: 0.78
    grip_exponent: 1.6
    yaw_damping: 0.6
    steering_lead_s: 0.05
    steering_rate_share: 0.55
    unseen_radius_m: 3.0
    doubted_m: 2.5
    max_cut_m: 1.0
    cut_reach_m: 6.0
    cut_clearance_m: 0.38
grid:
  track: competition
  competition.roughness: 1
  seed: 1001..1004
  conditions: [ideal, race_day]
held_back: {seed: 2000..2002}
costs: {cone: 0.15, off_course: 0.5}
# The ranges are narrow, since eight races cannot show a crash that comes once in fifty.
search:
  tuning.spacing_m: 2.2..2.6
  tuning.cornering_share: 0.88..0.97
  tuning.braking_share: 0.7..0.85
  tuning.grip_exponent: 1.2..1.7
  tuning.yaw_damping: 0.45..0.8
  tuning.steering_lead_s: 0.02..0.07
  tuning.steering_rate_share: 0.45..0.8
  tuning.unseen_radius_m: 2.0..3.5
  tuning.doubted_m: 2.0..4.0
  tuning.max_cut_m: 0.7..1.2
  tuning.cut_reach_m: 4.5..7.5
  tuning.cut_clearance_m: 0.3..0.5
budget: {trials: 10}
