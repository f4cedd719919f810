format: 1
base: {map: known, vcu.ready_s: 0.2}
grid: {track: [acceleration, skidpad], controller: [lookahead]}
