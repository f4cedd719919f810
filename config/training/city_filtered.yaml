# The second part of the shipped city policy's training: behind the safety filter, in traffic.
# `fsai train city --config THIS_FILE --set start_from=FIRST_PART/policy.onnx`
format: 1
task: city
steps: 8.0e+6
evaluations: 2
ppo: {horizon: 64, minibatch: 4096, learning_rate: 0.0004, entropy: 0.002, gamma: 0.99, initial_std: 0.05}
env:
  safety_filter: true
  rewards: {filtered: -0.3, standing: -0.01}
  stages:
    - - {layout: random, cars: 20}
      - {layout: random, cars: 30, town: {size: 3}}
      - {layout: random, cars: 30, town: {size: 3, long_blocks: 0}}
      - {layout: random, cars: 48, town: {size: 4, long_blocks: 0}}
