# The default fuzzy driver: the winner of tuning/fuzzy.yaml.
# Null turns off made_for, either guard, and each key from steer_halved_at_mps to braking_share.
format: 2
# The car that these numbers suit. With k times its grip, speeds count as √k times less.
made_for: {grip_mps2: 7.85, turning_radius_m: 3.99, throttle_mps2: 5.15, brake_mps2: 9.2, overhang_m: 0.72}
inference: blend  # or strongest
sets:  # three points make a triangle, and four a trapezium
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
# far: the most units that a ray counts.
left: {rays: [[15, 0.1247], [30, 0.5], [75, 0.0287]], unit: [0.2936, 0.03, 0.00835], far: 10}
front: {rays: [[-15, 0.2956], [0, 0.5], [15, 0.2956]], unit: [0.11, 0.017, 0.012526], far: 12.5}
right: {rays: [[-15, 0.1247], [-30, 0.5], [-75, 0.0287]], unit: [0.2936, 0.03, 0.00835], far: 10}
steer_gain: 7.982  # this and the next multiply the rules' outputs
drive_gain: 1.699
steer_halved_at_mps: 3.3  # the speed at which the steering gain has halved
# How far short of a wall it stops. Null also turns off the crawl, and the stop with no lane.
dead_end_m: 1.2
sight_m: 19.4  # the most that a ray counts
opening_mps: 4.0  # how fast a ray with no return grows; null: at once
cornering_share: 0.6995  # of the tyres' grip
braking_share: 0.9  # likewise; it also eases both pedals in a corner
# Takes this share off steering that would bring the rear axle so near a side ray's return.
edge_guard: {clearance_m: 1.3, strength: 0}
body_guard:  # keeps the body off recent returns; fsai_sim/controllers/fuzzy/rule_base.py has its keys
  clearance_m: 0.463
  lead_s: 0.04
  lock_share: 0.7835
  held_m: 1.2871
  held_s: 0.0543
  ahead_m: 6.146
  strength: 39.02
  caution: 1.699
yaw_damping: 0.9676  # from 10 m/s; it fades below
steady_pedals: true  # coast through a small demand for the other pedal
rules:  # a missing or contradictory one is refused
  #  left    front   right    steer    drive
  - [red,    red,    red,     0.0000, -1.0000]
  - [red,    red,    yellow,  0.0000, -0.5000]
  - [red,    red,    green,  -0.5000, -0.5000]
  - [red,    yellow, red,     0.0000, -0.8000]
  - [red,    yellow, yellow, -0.8191, -0.1292]
  - [red,    yellow, green,  -0.9000,  0.0000]
  - [red,    green,  red,     0.0000,  1.0000]
  - [red,    green,  yellow, -0.3478,  0.9000]
  - [red,    green,  green,   0.0000,  0.9000]
  - [yellow, red,    red,     0.0000, -0.5000]
  - [yellow, red,    yellow,  0.0000, -1.0000]
  - [yellow, red,    green,  -0.9000, -0.5000]
  - [yellow, yellow, red,     0.8191, -0.1292]
  - [yellow, yellow, yellow,  0.0000, -0.8886]
  - [yellow, yellow, green,  -0.7753,  0.1203]
  - [yellow, green,  red,     0.3478,  0.9000]
  - [yellow, green,  yellow,  0.0000,  1.0000]
  - [yellow, green,  green,   0.1829,  0.9000]
  - [green,  red,    red,     0.5000, -0.5000]
  - [green,  red,    yellow,  0.9000, -0.5000]
  - [green,  red,    green,   0.0000, -1.0000]
  - [green,  yellow, red,     0.9000,  0.0000]
  - [green,  yellow, yellow,  0.7753,  0.1203]
  - [green,  yellow, green,   0.0000, -0.8000]
  - [green,  green,  red,     0.0000,  0.9000]
  - [green,  green,  yellow, -0.1829,  0.9000]
  - [green,  green,  green,   0.0000,  1.0000]
