# The shipped policy: `fsai train race --config race_day`. docs/learning.md explains each key.
format: 1
task: race
steps: 2.5e+8
cars: 2048
advance_at: 0
evaluations: 40
ppo:
  hidden: [192, 128]
  minibatch: 8192
  learning_rate: 0.0012
  entropy: 0.02  # with less, the noise dies early and learning with it
  gae_lambda: 0.9
  initial_std: 0.5
env:
  version: 1
  conditions: [race_day, default]
  truth_for_critic: true
  variation: {grip: 0.02, mass: 0.03}
  costs: {crash: 70, touching_per_m: 4, clearance_m: 0.18, pedal_change: 0.03, steering: 0.01}
  tracks:  # each set is a stage, and joins those before it
    - {track: competition, count: 80}
    - track: competition  # wide
      count: 80
      first_seed: 3000000
      competition: {min_radius_m: 5, min_width_m: 4, max_width_m: 8, roughness: 1.2}
      track_rules: {max_cone_gap_m: 8, max_straight_m: 120}
    - track: competition  # real maps break the rules
      count: 350
      first_seed: 2000000
      competition: {min_radius_m: 4.2, min_width_m: 2.8, max_width_m: 5.5, roughness: 1.3}
      track_rules: {min_width_m: 2.7, max_cone_gap_m: 6, min_hairpin_diameter_m: 6, min_lap_m: 100, max_lap_m: 400}
    - track: competition  # small, with cones close together
      count: 130
      first_seed: 4000000
      competition: {min_radius_m: 4.2, min_width_m: 2.8, max_width_m: 5, roughness: 1}
      track_rules: {min_width_m: 2.7, max_cone_gap_m: 3.2, min_hairpin_diameter_m: 6, min_lap_m: 100, max_lap_m: 280}
    - track: competition  # very wide and rough
      count: 50
      first_seed: 5000000
      competition: {min_radius_m: 5.5, min_width_m: 6, max_width_m: 11, roughness: 1.5}
      track_rules: {max_cone_gap_m: 9, max_straight_m: 120}
    - {track: random, count: 40}
    - track: competition  # long bends that run into each other
      count: 120
      first_seed: 6000000
      competition: {min_radius_m: 9, min_width_m: 2.8, max_width_m: 4, roughness: 0.7}
      track_rules: {min_width_m: 2.7, max_straight_m: 150, min_lap_m: 250}
    - track: random  # long straights, and bends that tighten
      count: 70
      first_seed: 7000000
      generator: {harmonics: 9, amplitude: 0.25, min_radius_m: 4.6, width_m: 3.2, cone_gap_m: 3.2}
      track_rules: {min_width_m: 2.7, min_hairpin_diameter_m: 6, max_straight_m: 300, max_lap_m: 3000}
    - track: random
      count: 60
      first_seed: 8000000
      generator: {harmonics: 14, amplitude: 0.16, min_radius_m: 4.6, width_m: 3.4, cone_gap_m: 4}
      track_rules: {min_width_m: 2.7, min_hairpin_diameter_m: 6, max_straight_m: 300, max_lap_m: 3000}
