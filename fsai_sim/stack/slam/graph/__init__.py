"""Graph SLAM, which calibrates the sensors as it maps."""
