# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 1
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.27], [30, 0.62], [75, 0.11]], unit: [0.240, 0.037, 0], far: 23.2}
front: {rays: [[-15, 0.24], [0, 0.52], [15, 0.24]], unit: [0.1, 0.0098, 0.0097], far: 33.3}
right: {rays: [[-15, 0.27], [-30, 0.62], [-75, 0.11]], unit: [0.240, 0.037, 0], far: 23.2}
steer_gain: 5.4
drive_gain: 1
steer_halved_at_mps: 5.7
dead_end_m: 1.5
rules:
  #  left    front   right   steer  drive
  - [red,    red,    red,     0.00, -1.00]
  - [red,    red,    yellow, -0.30, -0.60]
  - [red,    red,    green,  -0.75, -1.00]
  - [red,    yellow, red,     0.00, -0.20]
  - [red,    yellow, yellow, -0.15, -0.05]
  - [red,    yellow, green,  -0.65, -0.05]
  - [red,    green,  red,     0.00,  0.95]
  - [red,    green,  yellow, -0.05,  0.10]
  - [red,    green,  green,  -0.30,  0.30]
  - [yellow, red,    red,     0.30, -0.60]
  - [yellow, red,    yellow,  0.00, -1.00]
  - [yellow, red,    green,  -0.65, -0.90]
  - [yellow, yellow, red,     0.15, -0.05]
  - [yellow, yellow, yellow,  0.00, -0.55]
  - [yellow, yellow, green,  -0.35, -0.55]
  - [yellow, green,  red,     0.05,  0.10]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.15,  1.00]
  - [green,  red,    red,     0.75, -1.00]
  - [green,  red,    yellow,  0.65, -0.90]
  - [green,  red,    green,   0.00, -0.85]
  - [green,  yellow, red,     0.65, -0.05]
  - [green,  yellow, yellow,  0.35, -0.55]
  - [green,  yellow, green,   0.00, -0.50]
  - [green,  green,  red,     0.30,  0.30]
  - [green,  green,  yellow,  0.15,  1.00]
  - [green,  green,  green,   0.00,  0.90]
