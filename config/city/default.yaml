# The world of the shipped city policy.
# A policy's inputs come in this order:
# 1. The grid, as 1 - distance / range: newest frame first, then by channel, then from right to left.
#    It has cells of cell_deg, to view_deg on either side, pooled in groups of `pool`.
# 2. The heading, the speed and the distance from the path.
# 3. With route_points: cos and sin of the heading, steering, yaw rate, time at rest, nearness of the
#    next junction, and whether it is a roundabout. Then, for each point of the route: x, y, how near
#    a seen car is, and how soon one will be there.
# 4. For each of the nearest tracked_cars in the grid: nearness, x, y, cos and sin of the heading,
#    speed and yaw rate.
# With the safety filter on, rewards.filtered is earned for each choice that it replaces.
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
