format: 1
preset: paper
steer_gain: 2
