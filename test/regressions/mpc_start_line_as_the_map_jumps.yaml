# The loop closed 2 m off, and the lane stayed where the map had been.
format: 2
controller: mpc
conditions: race_day
track: random
seed: 68
events:
  - {start: {yaw_deg: 4}}
  - {at: {along_m: 277}, for_s: 2, set: {grip: 0.95}}
  - {at: {along_m: 176}, for_s: 1, delay: {command: 0.01}}
