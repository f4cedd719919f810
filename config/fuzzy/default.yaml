# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 1
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.33], [30, 0.5], [75, 0.12]], unit: [0.185, 0.081, 0], far: 12.5}
front: {rays: [[-15, 0.16], [0, 0.5], [15, 0.16]], unit: [0.035, 0.03, 0.0097], far: 15}
right: {rays: [[-15, 0.33], [-30, 0.5], [-75, 0.12]], unit: [0.185, 0.081, 0], far: 12.5}
steer_gain: 7.5
drive_gain: 2.6
steer_halved_at_mps: 4.1
dead_end_m: 1.2
sight_m: 18
cornering_share: 0.73
braking_share: 0.7
yaw_damping: 0.88
steady_pedals: true
rules:
  #  left    front   right    steer  drive
  - [red,    red,    red,     0.00, -1.00]
  - [red,    red,    yellow, -0.95, -0.35]
  - [red,    red,    green,  -1.00, -0.50]
  - [red,    yellow, red,     0.00, -0.40]
  - [red,    yellow, yellow, -0.30,  0.55]
  - [red,    yellow, green,  -0.90,  0.60]
  - [red,    green,  red,     0.00,  0.10]
  - [red,    green,  yellow, -0.45,  1.00]
  - [red,    green,  green,  -0.05,  0.20]
  - [yellow, red,    red,     0.95, -0.35]
  - [yellow, red,    yellow,  0.00, -0.10]
  - [yellow, red,    green,  -0.25, -1.00]
  - [yellow, yellow, red,     0.30,  0.55]
  - [yellow, yellow, yellow,  0.00, -1.00]
  - [yellow, yellow, green,  -0.85, -0.55]
  - [yellow, green,  red,     0.45,  1.00]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.30,  1.00]
  - [green,  red,    red,     1.00, -0.50]
  - [green,  red,    yellow,  0.25, -1.00]
  - [green,  red,    green,   0.00, -0.65]
  - [green,  yellow, red,     0.90,  0.60]
  - [green,  yellow, yellow,  0.85, -0.55]
  - [green,  yellow, green,   0.00, -0.25]
  - [green,  green,  red,     0.05,  0.20]
  - [green,  green,  yellow,  0.30,  1.00]
  - [green,  green,  green,   0.00,  0.70]
