# Two cones in a row are gone from each edge.
format: 1
events:
  - {missing_cone: {along_m: 30, side: left, count: 2}}
  - {missing_cone: {along_m: 55, side: right, count: 2}}
