# A road with no junction.
#   ┌─┐
#   └─┘
format: 1
pieces:
  - {kind: bend, at: [0, 0], arms: NE}
  - {kind: straight, at: [1, 0], arms: EW}
  - {kind: bend, at: [2, 0], arms: NW}
  - {kind: bend, at: [0, 1], arms: ES}
  - {kind: straight, at: [1, 1], arms: EW}
  - {kind: bend, at: [2, 1], arms: WS}
