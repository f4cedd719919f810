# For two frames after a gap the lane ended 3 m ahead, and the car swerved for the middle of it.
format: 2
controller: mpc
conditions: race_day
track: random
seed: 25
events:
  - {neighbour: {gap_m: 6}}
