# The method of Walotek and others (2021): their sets, product strength, and the strongest rule
# wins. The ray weights, units, gains and table are our reconstruction.
format: 2
made_for: null
inference: strongest
sets:
  red: [0, 0, 5]
  yellow: [3, 6, 10]
  green: [8, 12, 100]
left: {rays: [[15, 0.2], [30, 0.4], [75, 0.4]], unit: [0.5, 0, 0], far: 20}
front: {rays: [[-15, 0.25], [0, 0.5], [15, 0.25]], unit: [0.8, 0, 0], far: 20}
right: {rays: [[-15, 0.2], [-30, 0.4], [-75, 0.4]], unit: [0.5, 0, 0], far: 20}
steer_gain: 3
drive_gain: 0.3
steer_halved_at_mps: null
dead_end_m: null
sight_m: null
opening_mps: null
cornering_share: null
braking_share: null
edge_guard: null
body_guard: null
yaw_damping: 0
steady_pedals: false
rules:
  #  left    front   right   steer  drive
  - [red,    red,    red,     0.00, -1.00]
  - [red,    red,    yellow, -1.00, -0.25]
  - [red,    red,    green,  -1.00,  0.10]
  - [red,    yellow, red,     0.00,  0.10]
  - [red,    yellow, yellow, -0.75,  0.25]
  - [red,    yellow, green,  -1.00,  0.25]
  - [red,    green,  red,     0.00,  0.50]
  - [red,    green,  yellow, -0.25,  1.00]
  - [red,    green,  green,  -0.50,  1.00]
  - [yellow, red,    red,     1.00, -0.25]
  - [yellow, red,    yellow,  0.00, -1.00]
  - [yellow, red,    green,  -1.00,  0.10]
  - [yellow, yellow, red,     0.75,  0.25]
  - [yellow, yellow, yellow,  0.00,  0.25]
  - [yellow, yellow, green,  -0.75,  0.25]
  - [yellow, green,  red,     0.25,  1.00]
  - [yellow, green,  yellow,  0.00,  1.00]
  - [yellow, green,  green,  -0.25,  1.00]
  - [green,  red,    red,     1.00,  0.10]
  - [green,  red,    yellow,  1.00,  0.10]
  - [green,  red,    green,   0.00, -1.00]
  - [green,  yellow, red,     1.00,  0.25]
  - [green,  yellow, yellow,  0.75,  0.25]
  - [green,  yellow, green,   0.00,  0.25]
  - [green,  green,  red,     0.50,  1.00]
  - [green,  green,  yellow,  0.25,  1.00]
  - [green,  green,  green,   0.00,  1.00]
