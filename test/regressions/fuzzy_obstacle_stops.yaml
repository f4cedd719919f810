# The room beside the obstacle is near the least, so the lane opened and closed with the noise.
format: 2
controller: fuzzy
conditions: race_day
track: competition
seed: 2
scenario: obstacle
vcu: {ready_s: 0.2}
