# The car saw it from 14 m, but kept so much grip for the corner that it could not stop.
format: 2
track: competition:4
seed: 4
controller: lookahead
conditions: race_day
vcu: {ready_s: 2}
events:
  - {obstacle: {along_m: 60, left_m: 0, size_m: 0.6}}
