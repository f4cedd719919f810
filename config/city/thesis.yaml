# The world as Astamidze (2023) describes it.
format: 1
period_s: 0.06
sensor: {view_deg: 120, cell_deg: 3, range_m: 20, kerbs_hide: true, pool: 1, frames: 4, route_points: 0, tracked_cars: 0}
rewards:
  waypoint: 0.2
  progress: 0
  collision: -10
  kerb: -1
  tipping: -1
  over_line: -0.1
  step: -0.0002
  off_centre: 0
  steering_change: 0
  cornering: 0
  standing: 0
  reversing: 0
endings: {with_trip: false, min_return: -100, max_steps: 5000}
trips: {patience_s: 1000000}
