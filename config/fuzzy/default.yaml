# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 1
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.39], [30, 0.5], [75, 0.11]], unit: [0.12, 0.085, 0], far: 12.5}
front: {rays: [[-15, 0.22], [0, 0.5], [15, 0.22]], unit: [0.067, 0.028, 0.0072], far: 14}
right: {rays: [[-15, 0.39], [-30, 0.5], [-75, 0.11]], unit: [0.12, 0.085, 0], far: 12.5}
steer_gain: 8.9
drive_gain: 2.5
steer_halved_at_mps: 4.1
dead_end_m: 1.2
sight_m: 18
cornering_share: 0.87
braking_share: 0.7
yaw_damping: 0.76
steady_pedals: true
rules:
  #  left    front   right    steer  drive
  - [red,    red,    red,     0.00, -1.00]
  - [red,    red,    yellow, -1.00, -0.85]
  - [red,    red,    green,  -1.00, -0.55]
  - [red,    yellow, red,     0.00, -0.50]
  - [red,    yellow, yellow, -0.35,  0.40]
  - [red,    yellow, green,  -0.90,  0.50]
  - [red,    green,  red,     0.00,  0.15]
  - [red,    green,  yellow, -0.30,  1.00]
  - [red,    green,  green,  -0.15,  0.35]
  - [yellow, red,    red,     1.00, -0.85]
  - [yellow, red,    yellow,  0.00, -0.25]
  - [yellow, red,    green,  -0.55, -1.00]
  - [yellow, yellow, red,     0.35,  0.40]
  - [yellow, yellow, yellow,  0.00, -0.95]
  - [yellow, yellow, green,  -0.85, -0.70]
  - [yellow, green,  red,     0.30,  1.00]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.25,  1.00]
  - [green,  red,    red,     1.00, -0.55]
  - [green,  red,    yellow,  0.55, -1.00]
  - [green,  red,    green,   0.00, -0.40]
  - [green,  yellow, red,     0.90,  0.50]
  - [green,  yellow, yellow,  0.85, -0.70]
  - [green,  yellow, green,   0.00, -0.75]
  - [green,  green,  red,     0.15,  0.35]
  - [green,  green,  yellow,  0.25,  1.00]
  - [green,  green,  green,   0.00,  0.50]
