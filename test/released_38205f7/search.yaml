format: 1
base: {map: known, vcu.ready_s: 0.2}
grid: {track: [acceleration], seed: [0]}
held_back: {seed: [100]}
search: {tuning.max_speed_mps: 8..16}
budget: {trials: 2}
