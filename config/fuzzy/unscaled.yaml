# Rules for the ADS-DV alone. A rule file of format 1 takes from here what it leaves out.
format: 2
made_for: null
inference: blend
sets:
  red: [0, 0, 6]
  yellow: [0, 6, 12]
  green: [6, 12, 100, 100]
# rays: pairs of angle in degrees and weight. unit: a + b v + c v² metres at v m/s.
left: {rays: [[15, 0.078], [30, 0.5], [75, 0.02]], unit: [0.11, 0.08086, 0.00613], far: 9.66}
front: {rays: [[-15, 0.269], [0, 0.5], [15, 0.269]], unit: [0.1134, 0.0168, 0.011803], far: 12.7}
right: {rays: [[-15, 0.078], [-30, 0.5], [-75, 0.02]], unit: [0.11, 0.08086, 0.00613], far: 9.66}
steer_gain: 9.053
drive_gain: 1.84
steer_halved_at_mps: 3.3
dead_end_m: 1.2
sight_m: 19.4
opening_mps: 4.0
cornering_share: 0.6448
braking_share: 0.891
edge_guard: {clearance_m: 1.321, strength: 0.2377}
body_guard: null
yaw_damping: 1.0637
steady_pedals: true
rules:
  #  left    front   right    steer  drive
  - [red,    red,    red,     0.00, -1.00]
  - [red,    red,    yellow,  0.18, -0.67]
  - [red,    red,    green,  -0.29, -0.97]
  - [red,    yellow, red,     0.00, -0.61]
  - [red,    yellow, yellow, -0.87,  0.21]
  - [red,    yellow, green,  -0.82, -0.52]
  - [red,    green,  red,     0.00, -0.06]
  - [red,    green,  yellow, -0.39,  1.00]
  - [red,    green,  green,   0.19,  0.83]
  - [yellow, red,    red,    -0.18, -0.67]
  - [yellow, red,    yellow,  0.00, -0.31]
  - [yellow, red,    green,  -0.88, -0.43]
  - [yellow, yellow, red,     0.87,  0.21]
  - [yellow, yellow, yellow,  0.00, -1.00]
  - [yellow, yellow, green,  -0.98,  0.16]
  - [yellow, green,  red,     0.39,  1.00]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.01,  0.43]
  - [green,  red,    red,     0.29, -0.97]
  - [green,  red,    yellow,  0.88, -0.43]
  - [green,  red,    green,   0.00, -0.50]
  - [green,  yellow, red,     0.82, -0.52]
  - [green,  yellow, yellow,  0.98,  0.16]
  - [green,  yellow, green,   0.00, -1.00]
  - [green,  green,  red,    -0.19,  0.83]
  - [green,  green,  yellow,  0.01,  0.43]
  - [green,  green,  green,   0.00,  1.00]
