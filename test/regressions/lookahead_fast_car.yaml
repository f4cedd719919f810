# With plain pure pursuit and the ADS-DV's margins, a fast car hit a cone on this rough circuit.
format: 2
controller: lookahead
vehicle: fs_prototype
mission: autocross
track: competition
competition: {roughness: 1}
seed: 1000
conditions: {preset: race_day, sensor_errors: null}
