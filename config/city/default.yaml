# The world of the shipped city policy. docs/city.md explains each key.
format: 1
vehicle: {preset: city_car}
period_s: 0.2
sensor: {view_deg: 120, cell_deg: 3, range_m: 30, kerbs_hide: false, pool: 10, frames: 1, route_points: 9, tracked_cars: 4}
rewards:
  waypoint: 0
  progress: 0.05
  collision: -20
  kerb: -10
  tipping: -10
  over_line: -0.1
  step: 0
  off_centre: -0.04
  steering_change: -0.05
  cornering: -0.002
  standing: -0.005
  reversing: -0.05
endings: {with_trip: true, min_return: -10000, max_steps: 1000000000}
trips: {junctions: 2, patience_s: 30, slowest_mps: 2}
