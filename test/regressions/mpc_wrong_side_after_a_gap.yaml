# After a second without frames on its first lap, it drove over a cone of the left edge.
format: 2
controller: mpc
conditions: race_day
track: random
seed: 97
