# The search that makes config/fuzzy/default.yaml: `fsai tune tuning/fuzzy.yaml`.
format: 2
base:  # where it begins
  controller: fuzzy
  conditions: race_day
  vcu.ready_s: 0.2
  tuning:
    left: {rays: [[15, 0.08], [30, 0.5], [75, 0.04]], unit: [0.3, 0.03, 0.009], far: 10}
    front: {rays: [[-15, 0.27], [0, 0.5], [15, 0.27]], unit: [0.11, 0.017, 0.011], far: 12.5}
    right: {rays: [[-15, 0.08], [-30, 0.5], [-75, 0.04]], unit: [0.3, 0.03, 0.009], far: 10}
    steer_gain: 9.0
    drive_gain: 1.8
    steer_halved_at_mps: 3.3
    cornering_share: 0.7
    braking_share: 0.9
    body_guard:
      clearance_m: 0.45
      lead_s: 0.04
      lock_share: 0.74
      held_m: 1.3
      held_s: 0.05
      ahead_m: 7.0
      strength: 90.0
      caution: 2.5
    yaw_damping: 1.0
    rules:
      - [red, red, red, 0, -1]
      - [red, red, yellow, 0, -0.5]
      - [red, red, green, -0.5, -0.5]
      - [red, yellow, red, 0, -0.8]
      - [red, yellow, yellow, -0.9, 0]
      - [red, yellow, green, -0.9, 0]
      - [red, green, red, 0, 1]
      - [red, green, yellow, -0.4, 0.9]
      - [red, green, green, 0, 0.9]
      - [yellow, red, red, 0, -0.5]
      - [yellow, red, yellow, 0, -1]
      - [yellow, red, green, -0.9, -0.5]
      - [yellow, yellow, red, 0.9, 0]
      - [yellow, yellow, yellow, 0, -0.8]
      - [yellow, yellow, green, -0.9, 0]
      - [yellow, green, red, 0.4, 0.9]
      - [yellow, green, yellow, 0, 1]
      - [yellow, green, green, 0, 0.9]
      - [green, red, red, 0.5, -0.5]
      - [green, red, yellow, 0.9, -0.5]
      - [green, red, green, 0, -1]
      - [green, yellow, red, 0.9, 0]
      - [green, yellow, yellow, 0.9, 0]
      - [green, yellow, green, 0, -0.8]
      - [green, green, red, 0, 0.9]
      - [green, green, yellow, 0, 0.9]
      - [green, green, green, 0, 1]
grid:
  track: competition
  # Surveyed lanes are often narrower and tighter than the rules allow.
  competition.min_radius_m: 4.2
  competition.min_width_m: 2.8
  competition.max_width_m: 5.5
  competition.roughness: 1
  track_rules.min_width_m: 2.7
  track_rules.max_cone_gap_m: 6
  track_rules.min_hairpin_diameter_m: 6
  track_rules.min_lap_m: 100
  track_rules.max_lap_m: 200
  vehicle: [ads_dv, fs_prototype]
  seed: 1000..1013
held_back: {seed: 2000..2024}
costs: {cone: 0.1, off_course: 0.5}
search:
  tuning.left.rays.0.1, tuning.right.rays.0.1: 0..0.2
  tuning.left.rays.2.1, tuning.right.rays.2.1: 0..0.12
  tuning.front.rays.0.1, tuning.front.rays.2.1: 0.15..0.4
  tuning.left.unit.0, tuning.right.unit.0: 0.2..0.4
  tuning.left.unit.2, tuning.right.unit.2: 0.007..0.011
  tuning.front.unit.2: 0.009..0.013
  tuning.steer_gain: 7..13
  tuning.drive_gain: 1.3..2.6
  tuning.cornering_share: 0.62..0.8
  tuning.yaw_damping: 0.7..1.4
  tuning.body_guard.clearance_m: 0.38..0.55
  tuning.body_guard.lock_share: 0.68..0.85
  tuning.body_guard.held_m: 1.1..1.6
  tuning.body_guard.held_s: 0..0.12
  tuning.body_guard.ahead_m: 5..8
  tuning.body_guard.strength: log 30..300
  tuning.body_guard.caution: 1.5..4
  # Each rule with its mirror image: the steering is item 3, and the pedal item 4.
  tuning.rules.4.3, -tuning.rules.12.3: -1..-0.5
  tuning.rules.4.4, tuning.rules.12.4: -0.4..0.4
  tuning.rules.7.3, -tuning.rules.15.3: -0.8..0
  tuning.rules.13.4: -1..-0.4
  tuning.rules.14.3, -tuning.rules.22.3: -1..-0.5
  tuning.rules.14.4, tuning.rules.22.4: -0.4..0.4
  tuning.rules.17.3, -tuning.rules.25.3: -0.4..0.4
budget: {trials: 42}
