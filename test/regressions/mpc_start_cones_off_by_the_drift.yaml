# Before the loop closed, it steered for the first cones of its map, which lay 2 m to the left.
format: 2
controller: mpc
conditions: race_day
track: random
seed: 11
events:
  - {neighbour: {gap_m: 5.5}}
  - {at: {along_m: 306}, for_s: 1.5, set: {sensors.cones.false_per_frame: 1.5}}
