# Waypoints, and no kerbs.
#   ┌┐
#   └┘
format: 1
kerbs: false
pieces:
  - {kind: bend, at: [0, 0], arms: NE}
  - {kind: bend, at: [1, 0], arms: NW}
  - {kind: bend, at: [0, 1], arms: ES}
  - {kind: bend, at: [1, 1], arms: WS}
