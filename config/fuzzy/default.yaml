# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 1
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.02], [30, 0.5], [75, 0.48]], unit: [0.202, 0.056, 0], far: 9.9}
front: {rays: [[-15, 0.28], [0, 0.45], [15, 0.28]], unit: [0.120, 0.051, 0.008], far: 15.8}
right: {rays: [[-15, 0.02], [-30, 0.5], [-75, 0.48]], unit: [0.202, 0.056, 0], far: 9.9}
steer_gain: 5.8
drive_gain: 1
steer_halved_at_mps: 4.9
dead_end_m: 1.2
rules:
  #  left    front   right   steer  drive
  - [red,    red,    red,    0.00, -1.00]
  - [red,    red,    yellow,-0.65, -0.70]
  - [red,    red,    green, -1.00, -0.70]
  - [red,    yellow, red,    0.00,  0.15]
  - [red,    yellow, yellow,-0.35, -0.35]
  - [red,    yellow, green, -0.95,  0.40]
  - [red,    green,  red,    0.00,  0.50]
  - [red,    green,  yellow,-0.25,  0.65]
  - [red,    green,  green, -0.30,  0.70]
  - [yellow, red,    red,    0.65, -0.70]
  - [yellow, red,    yellow, 0.00, -0.75]
  - [yellow, red,    green, -0.45, -0.55]
  - [yellow, yellow, red,    0.35, -0.35]
  - [yellow, yellow, yellow, 0.00, -0.80]
  - [yellow, yellow, green, -0.80, -0.85]
  - [yellow, green,  red,    0.25,  0.65]
  - [yellow, green,  yellow, 0.00,  1.00]
  - [yellow, green,  green, -0.15,  1.00]
  - [green,  red,    red,    1.00, -0.70]
  - [green,  red,    yellow, 0.45, -0.55]
  - [green,  red,    green,  0.00, -0.70]
  - [green,  yellow, red,    0.95,  0.40]
  - [green,  yellow, yellow, 0.80, -0.85]
  - [green,  yellow, green,  0.00, -0.45]
  - [green,  green,  red,    0.30,  0.70]
  - [green,  green,  yellow, 0.15,  1.00]
  - [green,  green,  green,  0.00,  0.55]
