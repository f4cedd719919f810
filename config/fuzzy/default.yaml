# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 1
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.259], [30, 0.5], [75, 0.184]], unit: [0.149, 0.07148, 0.0], far: 13.8}
front: {rays: [[-15, 0.256], [0, 0.5], [15, 0.256]], unit: [0.0158, 0.03201, 0.009274], far: 13.8}
right: {rays: [[-15, 0.259], [-30, 0.5], [-75, 0.184]], unit: [0.149, 0.07148, 0.0], far: 13.8}
steer_gain: 6.365
drive_gain: 2.0319
steer_halved_at_mps: 4.35
dead_end_m: 1.2
sight_m: 18
cornering_share: 0.59
braking_share: 0.79
yaw_damping: 1.63
steady_pedals: true
rules:
  #  left    front   right    steer  drive
  - [red,    red,    red,     0.00, -1.00]
  - [red,    red,    yellow, -0.40, -0.35]
  - [red,    red,    green,  -0.80, -0.95]
  - [red,    yellow, red,     0.00, -1.00]
  - [red,    yellow, yellow, -0.40,  0.55]
  - [red,    yellow, green,  -1.00,  0.45]
  - [red,    green,  red,     0.00,  0.30]
  - [red,    green,  yellow, -0.20,  1.00]
  - [red,    green,  green,  -0.05,  0.45]
  - [yellow, red,    red,     0.40, -0.35]
  - [yellow, red,    yellow,  0.00, -0.35]
  - [yellow, red,    green,  -0.10, -1.00]
  - [yellow, yellow, red,     0.40,  0.55]
  - [yellow, yellow, yellow,  0.00, -1.00]
  - [yellow, yellow, green,  -0.85, -0.55]
  - [yellow, green,  red,     0.20,  1.00]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.35,  1.00]
  - [green,  red,    red,     0.80, -0.95]
  - [green,  red,    yellow,  0.10, -1.00]
  - [green,  red,    green,   0.00, -1.00]
  - [green,  yellow, red,     1.00,  0.45]
  - [green,  yellow, yellow,  0.85, -0.55]
  - [green,  yellow, green,   0.00,  0.05]
  - [green,  green,  red,     0.05,  0.45]
  - [green,  green,  yellow,  0.35,  1.00]
  - [green,  green,  green,   0.00,  1.00]
