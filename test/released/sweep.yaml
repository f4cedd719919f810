format: 1
base: {vcu.ready_s: 0.2}
grid:
  track: [acceleration, "random:1"]
  controller: [lookahead, fuzzy]
thresholds: {min_finish_rate: 1, max_cones_per_race: 0.1}
