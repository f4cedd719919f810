"""Detectors: the cones in sight, from the sensors."""
