# The IMU repeats one reading for a second, on the way into the first corner.
format: 1
events:
  - {at: {corner: 1, along_m: -8}, for_s: 1.0, freeze: imu}
