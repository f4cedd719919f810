# The steering motor overheats, and stays slow.
format: 1
events:
  - {at: {along_m: 30}, set: {actual.steering.lag_s: 0.2, actual.steering.rate_rad_per_s: 0.4}}
