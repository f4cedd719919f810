format: 1
pieces:
- kind: bend
  at: [0, 0]
  arms: NE
- kind: bend
  at: [1, 0]
  arms: NW
- kind: bend
  at: [0, 1]
  arms: ES
- kind: four_way
  at: [1, 1]
  arms: ENWS
- kind: bend
  at: [2, 1]
  arms: NW
- kind: bend
  at: [1, 2]
  arms: ES
- kind: bend
  at: [2, 2]
  arms: WS
kerbs: true
