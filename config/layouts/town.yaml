# Every kind of piece.
#   ┌─┬─┬─┐
#   │ │ │ │
#   ├─┼─o─┤
#   │ │ │ │
#   └─┴─┴─┘
format: 1
pieces:
  - {kind: bend, at: [0, 0], arms: NE}
  - {kind: straight, at: [1, 0], arms: EW}
  - {kind: three_way, at: [2, 0], arms: NEW}
  - {kind: straight, at: [3, 0], arms: EW}
  - {kind: three_way, at: [4, 0], arms: NEW}
  - {kind: straight, at: [5, 0], arms: EW}
  - {kind: bend, at: [6, 0], arms: NW}
  - {kind: straight, at: [0, 1], arms: NS}
  - {kind: straight, at: [2, 1], arms: NS}
  - {kind: straight, at: [4, 1], arms: NS}
  - {kind: straight, at: [6, 1], arms: NS}
  - {kind: three_way, at: [0, 2], arms: NES}
  - {kind: straight, at: [1, 2], arms: EW}
  - {kind: four_way, at: [2, 2]}
  - {kind: straight, at: [3, 2], arms: EW}
  - {kind: roundabout, at: [4, 2]}
  - {kind: straight, at: [5, 2], arms: EW}
  - {kind: three_way, at: [6, 2], arms: NWS}
  - {kind: straight, at: [0, 3], arms: NS}
  - {kind: straight, at: [2, 3], arms: NS}
  - {kind: straight, at: [4, 3], arms: NS}
  - {kind: straight, at: [6, 3], arms: NS}
  - {kind: bend, at: [0, 4], arms: ES}
  - {kind: straight, at: [1, 4], arms: EW}
  - {kind: three_way, at: [2, 4], arms: EWS}
  - {kind: straight, at: [3, 4], arms: EW}
  - {kind: three_way, at: [4, 4], arms: EWS}
  - {kind: straight, at: [5, 4], arms: EW}
  - {kind: bend, at: [6, 4], arms: WS}
