format: 1
layout: junction
cars: 3
seconds: 4.0
seed: 0
driver: policy
policy: null
town: {size: null, long_blocks: 0.25, missing_streets: 0.12, roundabouts: 0.2}
lights: {min_green_s: 3.0, max_green_s: 15.0, amber_s: 2.0}
world:
  vehicle:
    mass_kg: 1000.0
    yaw_inertia_kgm2: 1400.0
    cog_to_front_m: 1.15
    cog_to_rear_m: 1.35
    cog_height_m: 0.55
    wheel_track_m: 1.5
    wheel_radius_m: 0.3
    drag_kg_per_m: 0.4
    downforce_kg_per_m: 0.0
    rolling_resistance: 0.03
    body: {length_m: 3.8, width_m: 1.7, tail_m: 0.6}
    tyre: {B: 10.0, C: 1.38, D: 0.9, E: -0.58}
    steering: {max_deg: 40.0, step_deg: 0.1, rate_rad_per_s: 1.5, delay_s: 0.05}
    drive:
      axles: front
      axle_torque_nm: 850.0
      torque_caps: []
      max_rpm: 265.0
      max_power_w: null
      reverse_rpm: 60.0
    brakes: {deceleration_mps2: 6.0, front_share: 0.65}
  period_s: 0.2
  sensor: {view_deg: 120.0, cell_deg: 3.0, range_m: 30.0, kerbs_hide: false, pool: 10,
    frames: 1, route_points: 9, tracked_cars: 4}
  rewards: {waypoint: 0.0, progress: 0.05, collision: -20.0, kerb: -10.0, tipping: -10.0,
    over_line: -0.1, step: 0.0, off_centre: -0.04, steering_change: -0.05, cornering: -0.002,
    standing: -0.005, reversing: -0.05}
  endings: {with_trip: true, min_return: -10000.0, max_steps: 1000000000}
  trips: {junctions: 2, patience_s: 30.0, slowest_mps: 2.0}
