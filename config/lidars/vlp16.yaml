# Velodyne VLP-16. Its figures are the defaults of Lidar3dSettings.
format: 1
rate_hz: 10
