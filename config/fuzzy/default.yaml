# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 2
made_for: {grip_mps2: 7.85, turning_radius_m: 3.99, throttle_mps2: 5.15, brake_mps2: 9.2, overhang_m: 0.72}
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.08], [30, 0.5], [75, 0.04]], unit: [0.3, 0.03, 0.009], far: 10}
front: {rays: [[-15, 0.27], [0, 0.5], [15, 0.27]], unit: [0.11, 0.017, 0.011], far: 12.5}
right: {rays: [[-15, 0.08], [-30, 0.5], [-75, 0.04]], unit: [0.3, 0.03, 0.009], far: 10}
steer_gain: 9.0
drive_gain: 1.8
steer_halved_at_mps: 3.3
dead_end_m: 1.2
sight_m: 19.4
opening_mps: 4.0
cornering_share: 0.7
braking_share: 0.9
edge_guard: {clearance_m: 1.3, strength: 0}
body_guard:
  clearance_m: 0.45
  lead_s: 0.04
  lock_share: 0.74
  held_m: 1.3
  held_s: 0.05
  ahead_m: 7.0
  strength: 90.0
  caution: 2.5
yaw_damping: 1.0
steady_pedals: true
rules:
  #  left    front   right    steer  drive
  - [red,    red,    red,     0.000, -1.000]
  - [red,    red,    yellow,  0.000, -0.500]
  - [red,    red,    green,  -0.500, -0.500]
  - [red,    yellow, red,     0.000, -0.800]
  - [red,    yellow, yellow, -0.900,  0.000]
  - [red,    yellow, green,  -0.900,  0.000]
  - [red,    green,  red,     0.000,  1.000]
  - [red,    green,  yellow, -0.400,  0.900]
  - [red,    green,  green,   0.000,  0.900]
  - [yellow, red,    red,     0.000, -0.500]
  - [yellow, red,    yellow,  0.000, -1.000]
  - [yellow, red,    green,  -0.900, -0.500]
  - [yellow, yellow, red,     0.900,  0.000]
  - [yellow, yellow, yellow,  0.000, -0.800]
  - [yellow, yellow, green,  -0.900,  0.000]
  - [yellow, green,  red,     0.400,  0.900]
  - [yellow, green,  yellow,  0.000,  1.000]
  - [yellow, green,  green,   0.000,  0.900]
  - [green,  red,    red,     0.500, -0.500]
  - [green,  red,    yellow,  0.900, -0.500]
  - [green,  red,    green,   0.000, -1.000]
  - [green,  yellow, red,     0.900,  0.000]
  - [green,  yellow, yellow,  0.900,  0.000]
  - [green,  yellow, green,   0.000, -0.800]
  - [green,  green,  red,     0.000,  0.900]
  - [green,  green,  yellow,  0.000,  0.900]
  - [green,  green,  green,   0.000,  1.000]
