format: 1
preset: noiseless
cones: {range_m: 25}
