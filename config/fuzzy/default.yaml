# The default fuzzy driver. docs/fuzzy.md explains each key.
format: 1
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.04], [30, 0.63], [75, 0.33]], unit: [0.266, 0.029, 0], far: 12.1}
front: {rays: [[-15, 0.27], [0, 0.46], [15, 0.27]], unit: [0.1, 0.032, 0.014], far: 17.3}
right: {rays: [[-15, 0.04], [-30, 0.63], [-75, 0.33]], unit: [0.266, 0.029, 0], far: 12.1}
steer_gain: 5.8
drive_gain: 1
steer_halved_at_mps: 3.7
dead_end_m: 1.2
rules:
  #  left    front   right   steer  drive
  - [red,    red,    red,     0.00, -0.60]
  - [red,    red,    yellow, -0.25, -1.00]
  - [red,    red,    green,  -1.00, -1.00]
  - [red,    yellow, red,     0.00,  0.40]
  - [red,    yellow, yellow, -0.55,  0.10]
  - [red,    yellow, green,  -0.90,  0.30]
  - [red,    green,  red,     0.00,  0.50]
  - [red,    green,  yellow, -0.30,  0.45]
  - [red,    green,  green,  -0.40,  0.35]
  - [yellow, red,    red,     0.25, -1.00]
  - [yellow, red,    yellow,  0.00, -0.40]
  - [yellow, red,    green,  -0.55, -0.80]
  - [yellow, yellow, red,     0.55,  0.10]
  - [yellow, yellow, yellow,  0.00, -0.30]
  - [yellow, yellow, green,  -0.55, -0.30]
  - [yellow, green,  red,     0.30,  0.45]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.25,  1.00]
  - [green,  red,    red,     1.00, -1.00]
  - [green,  red,    yellow,  0.55, -0.80]
  - [green,  red,    green,   0.00, -0.75]
  - [green,  yellow, red,     0.90,  0.30]
  - [green,  yellow, yellow,  0.55, -0.30]
  - [green,  yellow, green,   0.00, -0.30]
  - [green,  green,  red,     0.40,  0.35]
  - [green,  green,  yellow,  0.25,  1.00]
  - [green,  green,  green,   0.00,  0.75]
