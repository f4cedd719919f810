format: 1
task: race
seed: 0
steps: 2000.0
minutes: null
threads: 1
cars: 16
advance_at: 0.6
evaluations: 1
checkpoint_s: 30.0
ppo:
  hidden: [8]
  horizon: 32
  minibatch: 128
  epochs: 2
  learning_rate: 0.002
  entropy: 0.002
  gamma: 0.99
  gae_lambda: 0.95
  clip: 0.2
  initial_std: 0.6
  min_feature_std: 0.01
  device: auto
  precision: auto
env:
  tracks:
  - {track: random, count: 1}
  version: 1
  truth_for_critic: true
