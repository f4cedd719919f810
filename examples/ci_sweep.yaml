# A gate for a stack of your own: ./run sweep examples/ci_sweep.yaml --out gate
base:
  program: python3 ackermann_node.py --ros-args -p speed:={tuning.speed}
  tuning.speed: 8.0
  mission: acceleration
grid:
  seed: 1..2
thresholds:
  min_clean_rate: 1
