# `fsai train city`. race.yaml explains the trainer's keys.
format: 2
task: city
steps: 1.6e+7
cars: 1024
advance_at: 0.7
ppo:
  hidden: [128, 128]
  horizon: 32
  minibatch: 2048
  epochs: 2
  learning_rate: 0.001
  entropy: 0.005
  gamma: 0.985
  gae_lambda: 0.92
  clip: 0.2
  initial_std: 0.15
  min_feature_std: 0.3
env:
  stages:
    - [{layout: open_ground, cars: 1}]
    - [{layout: loop, cars: 1}]
    - [{layout: junction, cars: 1}, {layout: roundabout, cars: 1}]
    - - {layout: junction, cars: 8}
      - {layout: random, cars: 20}
      - {layout: random, cars: 30, town: {size: 3, long_blocks: 0}}
      - {layout: random, cars: 40, town: {size: 4, long_blocks: 0}}
