# The sun shines into the camera for eight seconds: no colours, and many misses.
format: 1
events:
  - at: {along_m: 30}
    for_s: 8
    set: {sensors.cones.colour_range_m: 0, sensors.cones.miss_rate: 0.4, sensors.camera.pixel_noise: 40}
