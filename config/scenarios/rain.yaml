# It starts to rain: less grip, a shorter view, and spray that passes for cones.
format: 1
events:
  - at: {along_m: 30}
    set:
      grip: 0.7
      sensors.cones.range_m: 14
      sensors.cones.miss_rate: 0.15
      sensors.cones.false_per_frame: 1.5
      sensors.lidar3d.dropout: 0.15
      sensors.camera.pixel_noise: 10
