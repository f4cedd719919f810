# Another track runs beside this one.
format: 1
events:
  - {neighbour: {gap_m: 3}}
