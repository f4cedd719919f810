# `fsai train race --config race`, and what the other presets leave out.
# fsai_sim/learning/training/settings.py lists the other keys, such as minutes and threads.
# With start_from, the actor begins as that policy. Its layers may be wider, and env a later version.
format: 2
task: race
steps: 2.0e+8  # the learning rate and the entropy bonus fall over the budget
cars: 1024  # stepped together
advance_at: 0.6  # the share of successful episodes that opens the next stage
ppo:
  hidden: [96, 64]
  horizon: 32
  minibatch: 2048
  epochs: 2
  learning_rate: 0.002
  entropy: 0.002
  gamma: 0.99
  gae_lambda: 0.95
  clip: 0.2
  initial_std: 0.6
env:  # the environment's settings; presets and paths work as in a race's configuration
  version: 0  # as in FsaiRace-v0
  tracks:  # each set is a stage, and joins those before it
    - {track: random, count: 40}
    - {track: competition, count: 100}
    - track: competition
      count: 60
      first_seed: 3000000
      competition: {min_radius_m: 5, min_width_m: 4.5, max_width_m: 9, roughness: 1}
      track_rules: {max_cone_gap_m: 7}
    - track: competition  # real maps break the rules
      count: 240
      first_seed: 2000000
      competition: {min_radius_m: 4.2, min_width_m: 2.8, max_width_m: 5.5, roughness: 1}
      track_rules: {min_width_m: 2.7, max_cone_gap_m: 6, min_hairpin_diameter_m: 7, min_lap_m: 120, max_lap_m: 350}
