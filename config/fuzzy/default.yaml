# The default fuzzy driver: the winner of tuning/fuzzy.yaml. docs/fuzzy.md explains each key.
format: 2
made_for: {grip_mps2: 7.85, turning_radius_m: 3.99, throttle_mps2: 5.15, brake_mps2: 9.2, overhang_m: 0.72}
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.1247], [30, 0.5], [75, 0.0287]], unit: [0.2936, 0.03, 0.00835], far: 10}
front: {rays: [[-15, 0.2956], [0, 0.5], [15, 0.2956]], unit: [0.11, 0.017, 0.012526], far: 12.5}
right: {rays: [[-15, 0.1247], [-30, 0.5], [-75, 0.0287]], unit: [0.2936, 0.03, 0.00835], far: 10}
steer_gain: 7.982
drive_gain: 1.699
steer_halved_at_mps: 3.3
dead_end_m: 1.2
sight_m: 19.4
opening_mps: 4.0
cornering_share: 0.6995
braking_share: 0.9
edge_guard: {clearance_m: 1.3, strength: 0}
body_guard:
  clearance_m: 0.463
  lead_s: 0.04
  lock_share: 0.7835
  held_m: 1.2871
  held_s: 0.0543
  ahead_m: 6.146
  strength: 39.02
  caution: 1.699
yaw_damping: 0.9676
steady_pedals: true
rules:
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
