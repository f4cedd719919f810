# Something stands in the middle of the lane.
format: 1
events:
  - {obstacle: {along_m: 60, left_m: 0, size_m: 0.6}}
