# The search behind the mpc stack's defaults. The clearances are left out: so few races cannot show
# how near a cone is too near.
format: 2
base:
  controller: mpc
  mission: trackdrive
  laps: 3
  vcu.ready_s: 1
  track_rules: {min_lap_m: 150, max_lap_m: 230}
  tuning: {grip_share: 1.015, grip_margin: 0.04, line_error_m: 0.18, speed_error_mps: 0.3, stage_s: 0.08}
grid:
  track: competition
  seed: 0..1
  conditions: [ideal, race_day]
held_back: {seed: 100..103}
search:
  tuning.grip_share: 0.98..1.04
  tuning.grip_margin: 0.01..0.06
  tuning.line_error_m: 0.1..0.35
  tuning.speed_error_mps: 0.15..0.6
  tuning.stage_s: 0.06..0.11 step 0.01
minimise: best_lap
budget: {trials: 30}
