# The search for fuzzy's units and gains: `fsai tune tuning/fuzzy.yaml`. `base` is where it began.
format: 2
base:
  controller: fuzzy
  vcu.ready_s: 0.2
  tuning:
    left: {unit: [0.11, 0.0792, 0.00613]}
    front: {unit: [0.0895, 0.0168, 0.0118]}
    right: {unit: [0.11, 0.0792, 0.00613]}
    steer_gain: 9.92
    cornering_share: 0.658
    edge_guard: {clearance_m: 1.31, strength: 0.255}
    yaw_damping: 0.889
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
  seed: 1000..1009
  conditions: [ideal, race_day]
held_back: {seed: 2000..2009}
costs: {cone: 0.2, off_course: 0.5}
search:
  tuning.left.unit.1, tuning.right.unit.1: 0.07..0.095
  tuning.front.unit.0: 0.07..0.2
  tuning.front.unit.2: 0.0102..0.0122
  tuning.steer_gain: 9..13
  tuning.cornering_share: 0.63..0.72
  tuning.edge_guard.clearance_m: 1.2..1.36
  tuning.edge_guard.strength: 0.22..0.36
  tuning.yaw_damping: 0.8..1.3
budget: {trials: 16}
