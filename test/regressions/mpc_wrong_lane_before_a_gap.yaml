# Without a cone that it had seen once, the lane turned off along clutter. Then the frames stopped.
format: 2
controller: mpc
conditions: race_day
track: random
seed: 82
