# The car before has knocked a cone of the left edge into the lane.
format: 1
events:
  - {moved_cone: {along_m: 50, side: left, left_m: -0.6, fallen: true}}
