# The default of `fsai train race`, which goes on from the shipped policy. race.yaml explains the keys.
format: 2
task: race
start_from: any_car
steps: 1.0e+13
minutes: 30
threads: 1
cars: 2048
advance_at: 0
evaluations: 3
ppo:
  hidden: [256, 128]
  gamma: 0.987
  horizon: 24
  minibatch: 6144
  learning_rate: 0.0006
  entropy: 0.008
  gae_lambda: 0.9
  initial_std: 0.22
  critic_first_steps: 2.0e+6
env:
  version: 2
  family: {share: 0.6}
  conditions: [race_day, race_day, race_day, race_day, race_day, race_day, race_day, ideal]
  truth_for_critic: true
  period_s: 0.06
  laps: 1.3
  variation: {grip: 0.02, mass: 0.03, retry_share: 0.3}
  costs: {crash: 60, touching_per_m: 3, clearance_m: 0.14, pedal_change: 0.03, steering: 0.04}
  tracks:  # real maps break the rules, so these do too
    - track: competition
      count: 250
      competition: {min_radius_m: 5, min_width_m: 2.8, max_width_m: 5.5, roughness: 1, warp: 0.6}
      track_rules: &loose
        min_width_m: 2.7
        max_cone_gap_m: 6
        min_hairpin_diameter_m: 6
        max_straight_m: 150
        min_lap_m: 230
    - track: competition  # kinks, slaloms and sparse corners
      count: 170
      first_seed: 2000000
      competition: {min_radius_m: 4.2, min_width_m: 2.8, max_width_m: 5.5, roughness: 1.1}
      track_rules: *loose
    - track: competition  # long bends that tighten, and run into each other
      count: 170
      first_seed: 3000000
      competition: {min_radius_m: 8, min_width_m: 2.8, max_width_m: 5, roughness: 0.6, warp: 0.7}
      track_rules: {<<: *loose, min_lap_m: 280}
    - track: competition  # tidy
      count: 260
      first_seed: 9000000
      competition: {min_radius_m: 6, min_width_m: 2.9, max_width_m: 5, roughness: 0.4, warp: 0.4}
      track_rules: {<<: *loose, max_cone_gap_m: 5.5}
    - track: competition  # small
      count: 150
      first_seed: 4000000
      competition: {min_radius_m: 4.4, min_width_m: 2.8, max_width_m: 5, roughness: 1, warp: 0.4}
      track_rules: {<<: *loose, min_lap_m: 100, max_lap_m: 250}
    - track: competition  # cones close together
      count: 100
      first_seed: 5000000
      competition: {min_radius_m: 4.6, min_width_m: 2.8, max_width_m: 5, roughness: 0.8, warp: 0.5}
      track_rules: {<<: *loose, max_cone_gap_m: 3.2, min_lap_m: 150, max_lap_m: 300}
    - track: competition  # wide
      count: 130
      first_seed: 6000000
      competition: {min_radius_m: 5.5, min_width_m: 4.5, max_width_m: 10, roughness: 1.3, warp: 0.5}
      track_rules: {<<: *loose, max_cone_gap_m: 8.5}
    - track: random  # long straights into hairpins
      count: 50
      first_seed: 7000000
      generator: {harmonics: 9, amplitude: 0.25, min_radius_m: 4.6, width_m: 3.2, cone_gap_m: 4}
      track_rules: {<<: *loose, max_straight_m: 300, max_lap_m: 3000}
    - {track: random, count: 30, first_seed: 8000000}
