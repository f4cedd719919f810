# It braked for a cone of the inner edge, locked its front wheels and ran wide.
format: 2
controller: mpc
conditions: race_day
track: competition
seed: 46
events:
  - {at: {along_m: 105}, for_s: 4, set: {sensors.cones.colour_range_m: 0, sensors.cones.miss_rate: 0.25}}
  - {cone: {along_m: 127, left_m: -3, colour: blue}}
