# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 1
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.232], [30, 0.5], [75, 0.102]], unit: [0.187, 0.0771, 0], far: 11.2}
front: {rays: [[-15, 0.118], [0, 0.5], [15, 0.118]], unit: [0.0262, 0.0332, 0.00964], far: 16.2}
right: {rays: [[-15, 0.232], [-30, 0.5], [-75, 0.102]], unit: [0.187, 0.0771, 0], far: 11.2}
steer_gain: 8.31
drive_gain: 2.52
steer_halved_at_mps: 4.34
dead_end_m: 1.2
sight_m: 18
cornering_share: 0.699
braking_share: 0.77
yaw_damping: 0.761
steady_pedals: true
rules:
  #  left    front   right    steer  drive
  - [red,    red,    red,     0.00, -1.00]
  - [red,    red,    yellow, -0.75, -0.25]
  - [red,    red,    green,  -1.00, -0.65]
  - [red,    yellow, red,     0.00, -0.50]
  - [red,    yellow, yellow, -0.30,  0.35]
  - [red,    yellow, green,  -1.00,  0.60]
  - [red,    green,  red,     0.00,  0.15]
  - [red,    green,  yellow, -0.30,  0.80]
  - [red,    green,  green,  -0.20,  0.20]
  - [yellow, red,    red,     0.75, -0.25]
  - [yellow, red,    yellow,  0.00, -0.60]
  - [yellow, red,    green,  -0.25, -1.00]
  - [yellow, yellow, red,     0.30,  0.35]
  - [yellow, yellow, yellow,  0.00, -1.00]
  - [yellow, yellow, green,  -0.90, -0.35]
  - [yellow, green,  red,     0.30,  0.80]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.15,  1.00]
  - [green,  red,    red,     1.00, -0.65]
  - [green,  red,    yellow,  0.25, -1.00]
  - [green,  red,    green,   0.00, -1.00]
  - [green,  yellow, red,     1.00,  0.60]
  - [green,  yellow, yellow,  0.90, -0.35]
  - [green,  yellow, green,   0.00, -0.65]
  - [green,  green,  red,     0.20,  0.20]
  - [green,  green,  yellow,  0.15,  1.00]
  - [green,  green,  green,   0.00,  0.80]
